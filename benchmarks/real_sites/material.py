"""The pages that the decision is fitted on, and the truth about their pictures.

The development part of the benchmark of real mistakes gives the mistakes. pages.tsv adds present pages, whose pictures
are presumed right unless looks.tsv says otherwise. The model sees those that have `lines`; the others are there for
their repeats.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from benchmarks.mistakes import listing
from benchmarks.real_sites.cases import Case, Examiner, Remembering, duplicate_cases, outdated_cases, wrong_step_cases
from benchmarks.real_sites.planting import Planter
from stepsight.checking.examination import Examination
from stepsight.formats.pages.page import Page
from stepsight.guide import Photo

PAGES, LOOKS = Path(__file__).with_name("pages.tsv"), Path(__file__).with_name("looks.tsv")
_PICTURES_A_ROUND = 6  # of planting, so that a page counts by its length
_AROUND = 3  # pictures on each side of a wrong one, which the model is shown
_CLOSED = re.compile("-NC|none")
_KINDS = {"swapped": ("swapped", "misplaced", "foreign"), "duplicate": ("repeat",), "outdated": ("outdated",)}


@dataclass(frozen=True)
class ListedPage:
    path: Path
    repository: str
    with_model: bool
    is_present: bool = True
    standings: dict[int, str] = field(default_factory=dict)
    """By line, where it is not "right": a kind of mistake, or anything else for a picture that is left out."""
    spans: tuple[range, ...] = ()
    """With these, only the steps that start on these lines are taken. Encoding a whole long page takes minutes."""
    read_around: frozenset[int] = frozenset()
    """Without the model, only the pictures on these lines and beside them are read."""


def listed_pages(clones: Path, mistakes: Path) -> list[ListedPage]:
    looks: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for row in listing.read_rows(LOOKS):
        looks[row["repository"], row["page"]][int(row["line"])] = row["standing"]
    pages = [
        ListedPage(
            clones / name / row["page"], name, bool(row["lines"]), True, looks[name, row["page"]], _spans(row["lines"])
        )
        for row in listing.read_rows(PAGES)
        if (name := row["repository"])
    ]
    return pages + list(_with_mistakes(mistakes))


def _with_mistakes(folder: Path) -> Iterator[ListedPage]:
    """Only those with an open licence, since the weights ship."""
    closed = {row["repository"] for row in listing.read_rows(listing.MISTAKES) if _CLOSED.search(row["licence"])}
    by_page, met = defaultdict(list), set[tuple[str, ...]]()
    for place in listing.read_places(folder, "develop"):
        by_page[listing.work_tree(folder, place) / place["page"]].append(place)
    for path, places in by_page.items():
        standings = {int(place["line"]): place["standing"] for place in places}
        if (repository := places[0]["repository"]) in closed or set(standings.values()).isdisjoint(listing.KINDS):
            continue
        for place in places:  # a picture that stands unchanged in several versions of a page counts once
            if place["standing"] == "right" and (repository, place["page"], place["same"]) in met:
                standings[int(place["line"])] = "met"
        met.update((repository, place["page"], place["same"]) for place in places)
        lines = [0] * _AROUND + sorted(standings) + [max(standings)] * _AROUND
        wrong = [n for n, line in enumerate(lines) if standings.get(line) in _KINDS["swapped"]]
        spans = tuple(range(lines[n - _AROUND] + 1, lines[n + _AROUND] + 1) for n in wrong)
        read = frozenset(line for line, standing in standings.items() if standing == "outdated")
        yield ListedPage(path, repository, bool(spans), False, standings, spans, read)


class Material:
    def __init__(self) -> None:
        self.examiner, self.model = Examiner(), Remembering()
        self._pictures: dict[str, list[Photo]] = defaultdict(list)

    def cases(self, page: ListedPage) -> Iterator[Case]:
        """As published, and not yet labelled; then planted."""
        context = self.examiner.context(page.path)
        context = replace(context, page=_cut(context.page, page.spans)) if page.spans else context
        exam = self.examiner.examine(context, self.model if page.with_model else None)
        found = [*duplicate_cases(exam), *self._outdated(page, exam)]
        if page.with_model:
            found += wrong_step_cases(exam)
        if page.with_model and page.is_present and exam.comparison:
            own = [use.photo for use in exam.comparison.uses if use.photo in exam.inventory.pictures]
            strangers = [photo for photo in self._pictures[page.repository] if photo.path not in {p.path for p in own}]
            planter = Planter(self.examiner, exam, random.Random(page.path.name + page.repository))
            for count in range(-(-len(own) // _PICTURES_A_ROUND)):
                found += planter.cases(strangers * (count == 0))  # a stranger takes a run of the model
            self._pictures[page.repository] += own
        return (replace(case, publisher=page.repository.partition("/")[0]) for case in found)

    def _outdated(self, page: ListedPage, exam: Examination) -> Iterator[Case]:
        uses = [use for use in exam.uses if not use.photo.ornament]
        if not page.with_model:
            near = {n + step for n, use in enumerate(uses) if use.photo.line in page.read_around for step in (-1, 0, 1)}
            uses = [use for n, use in enumerate(uses) if n in near]
            exam = replace(exam, settings=replace(exam.settings, select=frozenset({"outdated"})), _lines={})
        for has_history in (False, True):
            yield from (replace(case, has_history=has_history) for case in outdated_cases(exam, uses, has_history))


def _spans(lines: str) -> tuple[range, ...]:
    return tuple(range(int(first), int(last) + 1) for first, last in (span.split("-") for span in lines.split()))


def _cut(page: Page, spans: tuple[range, ...]) -> Page:
    """In its likeliest reading."""
    kept = (
        (title, tuple(step for step in ways[0] if any(step.line in span for span in spans)))
        for title, ways in page.procedures
    )
    procedures = [(title, [steps]) for title, steps in kept if steps]
    pictures = tuple(photo for _, [steps] in procedures for step in steps for photo in step.photos)
    return replace(page, procedures=procedures, pictures=pictures)


def labelled(case: Case, page: ListedPage) -> Case | None:
    """None where the picture's standing says nothing about this family of mistakes."""
    standings = [page.standings.get(line, "right") for line in case.lines]
    if case.is_planted or set(standings) == {"right"}:
        return case
    if not (kind := next((standing for standing in standings if standing in _KINDS[case.family]), "")):
        return None
    if case.family == "duplicate":
        return replace(case, ways=(case.ways[0]._replace(is_true=np.array(standings) == kind),))
    return blamed if (blamed := case.blaming(kind)).truth else None
