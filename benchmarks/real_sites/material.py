"""The pages that the decision is fitted on, and the truth about their pictures.

They are the openly licensed pages of the benchmark's development part, and those of pages.tsv, which are there for
their repeats. A picture is presumed right unless the benchmark or looks.tsv says otherwise.
"""

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.mistakes import checkout, listing
from benchmarks.mistakes.clones import Clone
from benchmarks.real_sites.cases import Case, Examiner, Remembering, duplicate_cases, outdated_cases, wrong_step_cases
from benchmarks.real_sites.planting import Planter
from stepsight.checking.phrases import FILLERS, parts_of
from stepsight.guide import Photo

PAGES, LOOKS = Path(__file__).with_name("pages.tsv"), Path(__file__).with_name("looks.tsv")
_PICTURES_A_ROUND = 8  # of planting, so that a page counts by its length
_MODEL_SEES_ONE_IN = 12  # of the pages whose only mistakes are outdated pictures, which spares most of the encoding
_CLOSED = re.compile("-NC|none")
_KINDS = {"swapped": ("swapped", "misplaced", "foreign"), "duplicate": ("repeat",), "outdated": ("outdated",)}


class Label(NamedTuple):
    standing: str = "right"
    """Else a kind of mistake, or anything else for a picture that is left out."""
    reason: str = ""


@dataclass(frozen=True)
class ListedPage:
    path: Path
    repository: str
    labels: dict[int, Label]
    """By line."""
    is_read: bool = False
    with_model: bool = False

    def label(self, line: int) -> Label:
        """A tag may span several lines."""
        nearest = min(self.labels, key=lambda own: abs(own - line))
        return self.labels[nearest] if abs(nearest - line) <= 3 else Label("unlisted")


def listed_pages(clones: Path, folder: Path) -> Iterator[ListedPage]:
    mistakes = [row for row in listing.read_rows(listing.MISTAKES) if row["part"] == "develop"]
    closed = {row["repository"] for row in mistakes if _CLOSED.search(row["licence"])}
    reasons = {listing.where(row): row["reason"] for row in mistakes}
    looks = {(row["repository"], row["picture"], row["same"]): row for row in listing.read_rows(LOOKS)}
    by_page, met = defaultdict(list), set[tuple[str, ...]]()
    for place in (*listing.read_places(folder, "develop"), *_further_places(clones, folder)):
        if place["repository"] not in closed:
            by_page[listing.work_tree(folder, place) / place["page"]].append(place)
    for path, places in by_page.items():
        labels, first = {}, places[0]
        for place in places:
            label = Label(place["standing"], reasons.get(listing.where(place), ""))
            if label.standing == "right" and look_at(place) in met:  # it counts once, in however many versions
                label = Label("met")
            elif label.standing == "right" and (look := looks.get(look_at(place))):
                label = Label(look["standing"], look["reason"])
            labels[int(place["line"])] = label
        met.update(map(look_at, places))
        is_drawn = zlib.crc32(first["page"].encode()) % _MODEL_SEES_ONE_IN == 0
        has_others = any(place["standing"] in (*_KINDS["swapped"], "repeat") for place in places)
        is_read = first["part"] == "develop"
        yield ListedPage(path, first["repository"], labels, is_read, is_read and (is_drawn or has_others))


def look_at(place: listing.Row) -> tuple[str, str, str]:
    """One picture under the same words."""
    return place["repository"], place["picture"], place["same"]


def _further_places(clones: Path, folder: Path) -> Iterator[listing.Row]:
    by_repository = defaultdict(list)
    for row in listing.read_rows(PAGES):
        by_repository[row["repository"]].append(row | {"part": "repeats"})
    for repository, rows in by_repository.items():
        with Clone(clones, repository) as clone:
            places = list(listing.places(clone, [], rows))
            checkout.write_tree(clone, places, listing.work_tree(folder, rows[0]), folder / ".blobs")
        yield from (place | {"standing": "right"} for place in places)


class Material:
    def __init__(self) -> None:
        self.examiner, self.model = Examiner(), Remembering()
        self._pictures: list[tuple[str, Photo]] = []

    def cases(self, page: ListedPage) -> Iterator[Case]:
        """As published, then planted."""
        context = self.examiner.context(page.path)
        exam = self.examiner.examine(context, self.model if page.with_model else None)
        found = [*duplicate_cases(exam), *wrong_step_cases(exam)]
        if page.is_read:
            found += outdated_cases(exam if page.with_model else self.examiner.examine(context, None, reads=True))
        cases = [labelled for case in found if (labelled := _labelled(case, page))]
        if exam.comparison:
            uses = [use for use in exam.comparison.uses if use.photo in exam.inventory.pictures]
            uses = [use for use in uses if page.label(use.photo.line or 0).standing == "right"]
            planter = Planter(self.examiner, exam, uses, random.Random(page.path.name + page.repository))
            for _ in range(-(-len(uses) // _PICTURES_A_ROUND)):
                cases += planter.cases()
            if page.with_model:
                own = {photo.path and photo.path.name for photo in exam.inventory.pictures}
                others = [(site, p) for site, p in self._pictures if p.path and p.path.name not in own]
                for is_near in (True, False, False):
                    cases += planter.foreign([p for site, p in others if (site == page.repository) == is_near])
                self._pictures += [(page.repository, use.photo) for use in uses]
        return (replace(case, publisher=page.repository.partition("/")[0].lower()) for case in cases)


def _labelled(case: Case, page: ListedPage) -> Case | None:
    """None where the picture's label says nothing about this family of mistakes."""
    labels = list(map(page.label, case.lines))
    if labels[0].standing == "right" and {label.standing for label in labels} <= {"right", "met"}:
        return case
    if not (wrong := next((label for label in labels if label.standing in _KINDS[case.family]), None)):
        return None
    if case.family == "duplicate":
        truth = [[label.standing == wrong.standing for label in labels]]
    elif case.family == "outdated":
        truth = [[_is_the_reason(*about.split("\t"), wrong.reason) for about in case.about]]
    else:  # the lists do not say which step a picture shows
        truth = [[True] * len(ways.numbers) for ways in case.ways]
    blamed = replace(
        case, ways=tuple(w._replace(is_true=np.array(t, bool)) for w, t in zip(case.ways, truth, strict=True))
    )
    return blamed if blamed.truth else None


def _is_the_reason(given: str, shown: str, reason: str) -> bool:
    """A way that blames the right picture for other words is right by luck."""
    said, read, named = (set(parts_of(text)) - FILLERS for text in (given, shown, reason))
    return bool(said & named and (read - said) & named)
