"""What the decision is fitted to: for each picture, the ways in which it may be wrong, and which of them is true."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepsight.checking.checker import Checker
from stepsight.checking.context import Context, Sites
from stepsight.checking.examination import Examination
from stepsight.checking.page_repairs import PageRepairs
from stepsight.checking.parts import WholePage
from stepsight.checking.rules.duplicate import repeats
from stepsight.checking.rules.outdated import mismatches
from stepsight.checking.uses import Use
from stepsight.features.encoder import Array
from stepsight.features.store import Features, Picture
from stepsight.formats.reading import Reader
from stepsight.formats.sites.settings import SiteSettings
from stepsight.models.base import AffinityModel, Evidence, Reading
from stepsight.models.ordered.model import Ordered
from stepsight.models.puzzle import Instruction


class Ways(NamedTuple):
    kind: str
    names: tuple[str, ...]
    numbers: Array
    """[ways, names]"""
    is_true: Array
    """[ways]"""


@dataclass(frozen=True)
class Case:
    page: str
    lines: tuple[int, ...]
    """Of the pictures that it may blame."""
    ways: tuple[Ways, ...]
    about: tuple[str, ...] = ()
    """A few words for each way, for whoever looks through the findings."""
    is_planted: bool = False
    is_example: bool = False
    publisher: str = ""

    @property
    def family(self) -> str:
        """Its first kind. A swap, a move and a removal are ways of one case."""
        return self.ways[0].kind

    @property
    def truth(self) -> str:
        return next((ways.kind for ways in self.ways if ways.is_true.any()), "")

    def blaming(self, kind: str) -> "Case":
        """Every way of that kind is true."""
        return replace(self, ways=tuple(w._replace(is_true=np.full(len(w.numbers), w.kind == kind)) for w in self.ways))


class Remembering(Ordered):
    """It is blind to where pictures stand, so a planted swap or move needs no new scores."""

    @lru_cache(maxsize=4)  # noqa: B019 - one lives as long as the program
    def _remembered(
        self, steps: tuple[Instruction, ...], pictures: tuple[Picture, ...], features: Features
    ) -> Evidence:
        return super().evidence(steps, pictures, features, Reading.PUBLISHED)

    def evidence(
        self, steps: Sequence[Instruction], pictures: Sequence[Picture], features: Features, reading: Reading
    ) -> Evidence:
        ranked = tuple(sorted(pictures, key=lambda picture: picture.digest))
        said, rows = self._remembered(tuple(steps), ranked, features), list(map(ranked.index, pictures))
        return replace(said, fit=said.fit[rows], links=said.links[:, rows][..., rows])


class Examiner:
    def __init__(self) -> None:
        self.features, self.reader, self.sites = Features(), Reader(), Sites()

    def context(self, page: Path) -> Context:
        return Context(self.reader.page(str(page), lambda error: None), self.reader.site_of(str(page)), self.sites)

    def examine(self, context: Context, model: AffinityModel | None, reads: bool = False) -> Examination:
        checker = Checker(model, 0, SiteSettings(select=frozenset(["outdated"] * reads)))
        return checker.examination(WholePage.of(context), self.features)


def wrong_step_cases(exam: Examination, only: Use | None = None) -> Iterator[Case]:
    if not (shown := exam.comparison):
        return
    page = PageRepairs.of(exam)
    tables = {kind: (possible, dict(numbers)) for kind, (possible, numbers) in page.ways().items()}
    for row, use in enumerate(shown.uses):
        if page.is_open[row] and only in (None, use):
            ways = []
            for kind, (possible, numbers) in tables.items():
                own = np.stack([np.broadcast_to(table, possible.shape)[row] for table in numbers.values()], -1)
                ways.append(
                    Ways(kind, tuple(numbers), own[possible[row]].astype("f4"), np.zeros(possible[row].sum(), bool))
                )
            yield Case(str(use.guide.file), (use.photo.line or 0,), tuple(ways))


def duplicate_cases(exam: Examination) -> Iterator[Case]:
    for ways in repeats(exam):
        lines = tuple(way.use.photo.line or 0 for way in ways)
        about = tuple(f"{way.use.photo.name} on {way.use.photo.line}, as on {way.other.photo.line}" for way in ways)
        yield Case(str(ways[0].use.guide.file), lines, (_ways("duplicate", [way.numbers for way in ways]),), about)


def outdated_cases(exam: Examination) -> Iterator[Case]:
    for use, ways in mismatches(exam):
        about = tuple("\t".join(" ".join(words.text.split()) for words in (way.given, way.shown)) for way in ways)
        yield Case(str(use.guide.file), (use.photo.line or 0,), (_ways("outdated", [w.numbers for w in ways]),), about)


def _ways(kind: str, rows: Sequence[Mapping[str, float]]) -> Ways:
    names = tuple(sorted({name for row in rows for name in row}))
    numbers = np.array([[row.get(name, 0) for name in names] for row in rows], "f4")
    return Ways(kind, names, numbers, np.zeros(len(rows), bool))
