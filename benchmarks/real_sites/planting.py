"""Plants one fault at a time in the procedures of real sites."""

import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stepsight.checking.calibration import ON_A_SITE, Weights, repair_shares, weighed
from stepsight.checking.checker import WORTH_A_LOOK, Checker
from stepsight.checking.clues import Clues
from stepsight.checking.faults import DEFAULT_THRESHOLD, faults_in
from stepsight.checking.inventory import Comparison
from stepsight.checking.parts import WholePage
from stepsight.checking.surroundings import Sites, Surroundings
from stepsight.errors import InputError
from stepsight.features.store import Features, Picture
from stepsight.formats.reading import Reader, is_page
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Photo
from stepsight.models.base import AffinityModel, Evidence, Reading
from stepsight.models.ordered.model import Ordered

PICTURES_A_ROUND = 4  # so that a procedure counts by its length


@dataclass(frozen=True)
class Case:
    site: str
    repair: str
    """What it needs: "swap", "move" or "remove"; or empty, for a procedure as it was published."""
    where: tuple[int, ...]
    """The index of that repair among its `Gains`."""
    shown: Comparison
    seen: Evidence
    clues: Clues

    def confidences(self, weights: Weights) -> list[float]:
        """Of the findings and doubts about a planted picture or, where there is none, about any."""
        shares, planted = repair_shares(len(self.shown.placed)), self.where[: 1 + (self.repair == "swap")]
        faults = faults_in(weighed(self.seen, self.clues, weights), self.shown.at, WORTH_A_LOOK, shares)
        return [fault.confidence for fault in faults if not self.repair or fault.photo in planted]


def main(sites: list[Path]) -> None:
    cases = [case for site in sites for case in cases_of(site)]
    blind = replace(ON_A_SITE, name=0, description=0, name_and_description=0, numbering=0)
    for name, weights in {"with the page's clues": ON_A_SITE, "the model alone": blind}.items():
        print(name)
        report(cases, [case.confidences(weights) for case in cases])


def report(cases: list[Case], confidences: list[list[float]]) -> None:
    by_repair = defaultdict(list)
    for case, own in zip(cases, confidences, strict=True):
        by_repair[case.repair].append(own)
    untouched, pictures = by_repair.pop(""), sum(len(case.shown.placed) for case in cases if not case.repair)
    for threshold in (DEFAULT_THRESHOLD, WORTH_A_LOOK):
        caught = (
            f"{repair} {100 * np.mean([max(own, default=0) >= threshold for own in planted]):.0f}% of {len(planted)}"
            for repair, planted in sorted(by_repair.items())
        )
        flagged = sum(confidence >= threshold for own in untouched for confidence in own)
        print(f"  at {threshold}: {', '.join(caught)}; {flagged} of {pictures} untouched pictures flagged")


def cases_of(site: Path) -> Iterator[Case]:
    model, features, chance = Ordered(), Features(), random.Random(site.name)
    procedures = list(_procedures(site, model, features))
    everything = [
        (photo, placed[1]) for own in procedures for (_, photo), placed in zip(own.photos, own.placed, strict=True)
    ]

    def seen_in(shown: Comparison) -> Evidence:
        return model.evidence(shown.steps, [picture for _, picture in shown.placed], features, Reading.PUBLISHED)

    for shown in procedures:
        features.prepare(model.affinity_needs(shown.steps, [picture for _, picture in shown.placed]))
        yield Case(site.name, "", (), shown, seen_in(shown), Clues.of(shown, None))
        own = {picture for _, picture in shown.placed}
        others = [other for other in everything if other[1] not in own]
        for _ in range(-(-len(own) // PICTURES_A_ROUND)):
            for repair, where, changed in _planted(shown, others, chance):
                yield Case(site.name, repair, where, changed, seen_in(changed), Clues.of(changed, None))


def _procedures(site: Path, model: AffinityModel, features: Features) -> Iterator[Comparison]:
    """Each once, however many versions or languages of the site have it."""
    reader, sites, met = Reader(), Sites(), set[frozenset[Picture]]()
    checker = Checker(model, DEFAULT_THRESHOLD, SiteSettings())
    for file in filter(is_page, reader.files([str(site)], lambda error: None)):
        with suppress(InputError):
            around = Surroundings(reader.page(file, lambda error: None), reader.site_of(file), sites)
            for exam in [] if around.original else checker.examinations(WholePage.of(around), features):
                if exam.shown and (pictures := frozenset(picture for _, picture in exam.shown.placed)) not in met:
                    met.add(pictures)
                    yield exam.shown


def _planted(
    shown: Comparison, others: list[tuple[Photo, Picture]], chance: random.Random
) -> Iterator[tuple[str, tuple[int, ...], Comparison]]:
    """Half of the time only a path is wrong, and the alt text stays where it was."""
    rows = [(step, photo, picture) for (step, picture), (_, photo) in zip(shown.placed, shown.photos, strict=True)]
    first, keeps_alt = chance.randrange(len(rows)), chance.random() < 0.5

    def put(at: int, photo: Photo, picture: Picture) -> tuple[int, Photo, Picture]:
        step, before, _ = rows[at]
        return step, replace(photo, caption=before.caption, alt=(before if keeps_alt else photo).alt), picture

    def comparison(changed: list[tuple[int, Photo, Picture]]) -> Comparison:
        photos = [(shown.step_indices[step], photo) for step, photo, _ in changed]
        return replace(shown, photos=photos, placed=[(step, picture) for step, _, picture in changed])

    if partners := [n for n, row in enumerate(rows) if row[0] != rows[first][0]]:
        second, swapped = chance.choice(partners), list(rows)
        swapped[first], swapped[second] = put(first, *rows[second][1:]), put(second, *rows[first][1:])
        yield "swap", (first, second), comparison(swapped)
    home, photo, picture = rows[first]
    if far := [step for step in range(len(shown.steps)) if abs(step - home) > 1]:
        row = (chance.choice(far), replace(photo, caption=""), picture)
        moved = sorted([*rows[:first], *rows[first + 1 :], row], key=lambda row: row[0])
        yield "move", (moved.index(row), home), comparison(moved)
    if others:
        yield "remove", (first,), comparison([*rows[:first], put(first, *chance.choice(others)), *rows[first + 1 :]])
