"""Each page as it was before a commit gets that commit's new pictures, under no name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.stats import binomtest

from benchmarks.retakes.history import Repository, Tree
from stepsight.features.encoder import Array
from stepsight.features.store import Features, Picture
from stepsight.guide import Photo, Step
from stepsight.models import load_model
from stepsight.models.base import AffinityModel
from stepsight.placing import retakes
from stepsight.placing.roll import SURE

_PENALTY = 0.03
_STRANGER = 0.25  # of a retake, for a picture that retakes none


@dataclass(frozen=True)
class Case:
    repository: str
    steps: list[Step]
    old: list[retakes.OldPicture]
    new: list[Picture]
    truth: list[int]
    features: Features
    model: AffinityModel

    def likenesses(self, old: Sequence[retakes.OldPicture]) -> Array:
        return retakes.likenesses(self.new, [one.picture for one in old], self.model, self.features)

    @property
    def others(self) -> list[retakes.OldPicture]:
        """Without the retaken ones, every new picture retakes none."""
        return [one for index, one in enumerate(self.old) if index not in self.truth]

    @property
    def trials(self) -> list[tuple[list[retakes.OldPicture], list[int], float]]:
        """The old pictures, the truth and its share: once with and once without the retaken ones."""
        both = [(self.old, self.truth, 1.0), (self.others, [-1] * len(self.new), _STRANGER)]
        return [trial for trial in both if trial[0]]


def cases(clones: Path, rows: list[dict[str, str]]) -> Iterator[Case]:
    model = load_model("ordered")
    assert isinstance(model, AffinityModel)
    for (name, commit, page), own in groupby(rows, lambda row: (row["repository"], row["commit"], row["page"])):
        before, after = (Tree(Repository(clones, name), at) for at in (f"{commit}^", commit))
        steps, features = [step for guide in before.guides(page) for step in guide.steps], Features()
        old = retakes.old_pictures(steps, features)
        index = {steps[at].photos[n].name: number for number, one in enumerate(old) for at, n in one.places}
        paths = [row["picture"] for row in own]
        if lost := [path for path in paths if path not in index]:
            print(f"{name} {page}: left out, since the page as it is read has them at no step: {lost}")
        if paths := [path for path in paths if path in index]:
            new = [features.picture(Photo("new", data=after.read(path))) for path in paths]
            yield Case(name, steps, old, new, [index[path] for path in paths], features, model)


def fit(given: Iterator[Case]) -> None:
    """First by looks, then by what is read in the pictures that looks leave unclear."""
    every, rows = list(given), []
    for case in every:
        for old, truth, share in case.trials:
            for kinds, true in zip(case.likenesses(old), truth, strict=True):
                rows.append((np.zeros(len(old) + 1), block_diag(kinds, 1), true, share))
    *weights, retakes.NO_RETAKE = _softmax_weights(rows)
    retakes.WEIGHTS, rows = dict(zip(retakes.WEIGHTS, weights, strict=True)), []
    for case in every:
        unclear = retakes.unclear_of(retakes.fit_of(case.likenesses(case.old)))
        for old, truth, share in case.trials if unclear else ():
            looks = retakes.fit_of(case.likenesses(old))
            read = retakes.readings([case.new[n] for n in unclear], old, case.steps, case.model, case.features)
            for n, kinds in zip(unclear, read, strict=True):
                rows.append((looks[n], np.pad(kinds, ((0, 1), (0, 0))), truth[n], share))
    retakes.READ_WEIGHTS = dict(zip(retakes.READ_WEIGHTS, _softmax_weights(rows), strict=True))
    print(f"WEIGHTS = {retakes.WEIGHTS}\nNO_RETAKE = {retakes.NO_RETAKE}\nREAD_WEIGHTS = {retakes.READ_WEIGHTS}")
    report(iter(every), strangers=False)


def _softmax_weights(rows: Sequence[tuple[Array, Array, int, float]]) -> list[float]:
    """A row has the scores so far and the cues, both for each old picture and last for none; the truth; its share."""

    def loss(weights: Array) -> float:
        scores = [(so_far + cues @ weights, true, share) for so_far, cues, true, share in rows]
        misses = sum(share * (np.logaddexp.reduce(own) - own[true]) for own, true, share in scores)
        return misses + _PENALTY * (weights[:-1] ** 2).sum()

    return minimize(loss, np.zeros(rows[0][1].shape[1]), method="L-BFGS-B").x.round(2).tolist()


def report(given: Iterator[Case], strangers: bool = True) -> None:
    found: dict[str, list[bool]] = {}

    def count(name: str, is_so: bool) -> None:
        found.setdefault(name, []).append(bool(is_so))

    for case in given:
        chances = retakes.retake_chances(case.new, case.old, case.steps, case.model, case.features)
        pairs, nearest = retakes.matched(chances), case.likenesses(case.old)[..., 0].argmax(1)
        for index, true in enumerate(case.truth):
            count("find their picture", pairs.get(index) == true)
            count("take another's", pairs.get(index) not in (true, None))
            count("find it by the nearest SigLIP vector alone", nearest[index] == true)
            count("are sure", is_sure := index in pairs and chances[index, pairs[index]] >= SURE)
            if is_sure:
                count("of the sure ones are right", pairs[index] == true)
        if strangers:
            chances = retakes.retake_chances(case.new, case.others, case.steps, case.model, case.features)
            pairs = retakes.matched(chances)
            for index in range(len(case.new)):
                count("replace nothing if their picture is not in the page", index not in pairs)
                count("then replace another, and are sure", index in pairs and chances[index, pairs[index]] >= SURE)
    for name, own in found.items():
        low, high = binomtest(sum(own), len(own)).proportion_ci(method="wilson")
        print(f"{sum(own):4} of {len(own):3}  {np.mean(own):4.0%} ({low:.0%} to {high:.0%})  {name}")
