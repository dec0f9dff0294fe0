"""Runs a model on the fixed tasks of a corpus split, and keeps each single outcome."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from stepsight.checking.checker import Checker
from stepsight.checking.decision import DEFAULT_THRESHOLD
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.formats.guides_file import read_guides_file
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide
from stepsight.models.base import AffinityModel
from stepsight.models.puzzle import instructions
from stepsight.placing.placer import Placer
from stepsight.research.answering import answer_questions

SURE = 0.9
FIGURES = "cloze coherence ordering within shuffled in_order sure sure_right swapped foreign quiet".split()  # noqa: SIM905


@dataclass(frozen=True)
class Outcome:
    figure: str
    guide: str
    right: bool
    confidence: float = 1.0


class Tasks:
    """With `only`, the tasks of the guides of those ids."""

    def __init__(self, split: Path, model: AffinityModel, features: Features, only: Collection[str] = ()) -> None:
        self.split, self.model, self.features, self.only = split, model, features, only

    def outcomes(self) -> list[Outcome]:
        needs = (
            need
            for guide in self._guides("guides")
            for need in self.model.affinity_needs(
                instructions(guide.steps), [self.features.picture(photo) for _, photo in guide.placed_photos]
            )
        )
        self.features.prepare(needs)
        return [*self.questions(), *self.placements(), *self.checks()]

    def questions(self) -> Iterator[Outcome]:
        for file in ("questions", "within"):
            asked = [q for q in read_questions(self.split / f"{file}.json") if not self.only or q.guide_id in self.only]
            for question, said in zip(asked, answer_questions(asked, self.model, self.features), strict=True):
                figure = "within" if file == "within" else question.task.removeprefix("visual_")
                yield Outcome(figure, question.guide_id, said is not None and said.answer == question.answer)

    def placements(self) -> Iterator[Outcome]:
        truth = {(g.id, photo.name): step for g in self._guides("guides") for step, photo in g.placed_photos}
        for figure, file in {"shuffled": "shuffled", "in_order": "in-order"}.items():
            for guide in self._guides(file):
                pictures = list(map(self.features.picture, guide.loose_photos))
                in_order = figure == "in_order"
                placer = Placer(instructions(guide.steps), pictures, self.model, self.features, in_order=in_order)
                for photo, said in zip(guide.loose_photos, placer.solve(), strict=True):
                    right = said.step == truth[guide.id, photo.name]
                    yield Outcome(figure, guide.id, right, said.confidence)
                    if in_order:
                        yield Outcome("sure", guide.id, said.confidence >= SURE)
                    if in_order and said.confidence >= SURE:
                        yield Outcome("sure_right", guide.id, right)

    def checks(self, threshold: float = DEFAULT_THRESHOLD) -> Iterator[Outcome]:
        for figure in ("swapped", "foreign"):
            lines = (self.split / f"{figure}-truth.jsonl").read_text().splitlines()
            planted = {fault["guide"]: fault["photos"] for fault in map(json.loads, lines)}
            for guide in self._guides(figure):
                yield Outcome(figure, guide.id, not self._flagged(guide, threshold).isdisjoint(planted[guide.id]))
        for guide in self._guides("guides"):
            yield Outcome("quiet", guide.id, not self._flagged(guide, threshold))

    def _flagged(self, guide: Guide, threshold: float) -> set[str]:
        result = Checker(self.model, threshold, SiteSettings()).check(guide, self.features)
        return {finding.photo for finding in result.findings}

    def _guides(self, name: str) -> list[Guide]:
        guides = read_guides_file(self.split / f"{name}.jsonl")
        return [guide for guide in guides if not self.only or guide.id in self.only]


def percent(outcomes: list[Outcome], figure: str) -> float:
    rights = [outcome.right for outcome in outcomes if outcome.figure == figure]
    return 100 * sum(rights) / max(len(rights), 1)
