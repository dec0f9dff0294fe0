"""What the model makes of a page or a guide. It sees the pictures' pixels and nothing else."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from stepsight.align.arrays import log_normalised, logsumexp
from stepsight.checking.examination import Examination
from stepsight.features.encoder import Array
from stepsight.models.base import Evidence, Reading
from stepsight.models.judged.model import JudgedAffinityModel

_SHOWS_A_NEIGHBOUR = 0.15  # on each side: a picture between two steps may show either
_SAYS_NOTHING = 0.02  # the share of pictures on real pages that the default model is sure of, and wrong about


@dataclass(frozen=True)
class Scores:
    """Its rows and columns are those of the page's comparison. A row that the model did not see is all 0."""

    source: Literal["model", "own"]
    """Each has its own weights. "own" is a user's model."""
    evidence: Evidence
    seen: Array

    @cached_property
    def fit(self) -> Array:
        """[rows, columns]: how much likelier than by chance each step is, as a logarithm."""
        return self._over_chance(self._chances)

    @property
    def fit_nearby(self) -> Array:
        """The same, for the step or one beside it."""
        padded = np.pad(self._chances, ((0, 0), (1, 1)), "edge")
        sides = _SHOWS_A_NEIGHBOUR * (padded[:, :-2] + padded[:, 2:])
        return self._over_chance((1 - 2 * _SHOWS_A_NEIGHBOUR) * self._chances + sides)

    @property
    def foreign(self) -> Array:
        """[rows]: the log-odds that it shows no step."""
        fit = self.evidence.fit
        return self.seen * (fit[:, -1] - logsumexp(fit[:, :-1]))

    @property
    def _chances(self) -> Array:
        return np.exp(log_normalised(self.evidence.fit[:, :-1]))

    def _over_chance(self, chances: Array) -> Array:
        doubt = _SAYS_NOTHING if self.source == "model" else 1e-12
        return np.log((1 - doubt) * chances * chances.shape[1] + doubt)


def scores_of(exam: Examination) -> Scores | None:
    if (model := exam.model) is None or (shown := exam.comparison) is None:
        return None
    by_row = [exam.inventory.pictures.get(use.photo) for use in shown.uses]
    at = {picture: int(step) for picture, step in zip(by_row, shown.at, strict=True) if picture}
    if not (pictures := list(at)):
        return None
    exam.features.prepare(model.affinity_needs(shown.steps, pictures))
    if isinstance(model, JudgedAffinityModel):
        said = model.review(shown.steps, [(at[picture], picture) for picture in pictures], exam.features)
        model = model.local
    else:
        said = model.evidence(shown.steps, pictures, exam.features, Reading.PUBLISHED)
    index = {picture: row for row, picture in enumerate(pictures)}
    rows, seen = np.array([index[p] if p else 0 for p in by_row]), np.array([p is not None for p in by_row])
    apart = seen * seen[:, None] * (rows != rows[:, None])
    evidence = replace(
        said,
        fit=said.fit[rows].astype(float) * seen[:, None],
        links=said.links[:, rows][..., rows] * apart,
        opinions=tuple(said.opinions[index[p]] if p else None for p in by_row) if said.opinions else (),
    )
    is_ours = model.affinity.__module__.startswith("stepsight.")
    return Scores("model" if is_ours else "own", evidence, seen)
