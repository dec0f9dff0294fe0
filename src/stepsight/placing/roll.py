"""A guide and its loose photos, encoded once and then solved as often as wanted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from stepsight import limits
from stepsight.errors import InputError, OnError, fail
from stepsight.features.store import Features, Need, Picture
from stepsight.formats.media.assets import copy_suffix, mark, mark_in
from stepsight.formats.media.camera_roll import taken_at
from stepsight.formats.writers.revising import Shown
from stepsight.guide import Guide, Photo, Step
from stepsight.models.base import AffinityModel
from stepsight.models.puzzle import instructions
from stepsight.placing.assets import Addition
from stepsight.placing.bursts import LOOKS, find_bursts
from stepsight.placing.placer import Placer, Proposal
from stepsight.placing.retakes import matched, old_pictures, retake_chances
from stepsight.placing.screenshots import is_named_a_screenshot, look_like_screenshots

SURE = 0.7
"""Below this confidence a proposal is marked as doubtful."""

_SUMMARY_LENGTH = 100
_STEP_NUMBER = re.compile(r"^(step\s*\d+\b\s*[-.:)\u2013\u2014]?|\d+[.:)](?!\d))\s*", re.IGNORECASE)

Pins = Mapping[int, int | None]
"""By a photo's index, the index of the step where it must be, or None for no step."""


@dataclass(frozen=True)
class Placement:
    guide: str
    photo: str
    step: int | None
    """From 1. None where the photo fits no step."""
    confidence: float
    step_title: str
    """The step's title, or the start of its text."""
    runner_up: int | None
    runner_up_confidence: float
    in_guide: bool = False
    """Whether the guide already shows this photo, at `step`."""
    repeats: str | None = None
    """The shot of the same burst that is proposed in place of this one."""
    judged: bool | None = None
    """None without a judge. False where it gave no answer, and this is the local model's proposal."""
    time: float | None = None
    """Where `photo` is a video: the second at which the step's still is shown."""
    start: float | None = None
    end: float | None = None
    """The step's stretch of that video, in seconds."""
    replaces: str | None = None
    """With `replace`: the picture that this one retakes, as the page spelled it."""


@dataclass(frozen=True)
class Solution:
    proposals: list[Proposal]
    """One for each photo."""
    repeats: dict[int, int]
    """For each spare shot of a burst, the shot that stands for it."""

    @property
    def placed(self) -> dict[int, int]:
        """The step of each photo that is to be in the guide."""
        steps = {index: said.step for index, said in enumerate(self.proposals) if index not in self.repeats}
        return {index: step for index, step in steps.items() if step is not None}


class Roll:
    """`guides` are the procedures of one page. Their steps are counted through, from 0."""

    def __init__(
        self,
        guides: Sequence[Guide],
        photos: Sequence[Photo],
        model: AffinityModel,
        features: Features,
        *,
        in_order: bool = False,
        bursts: bool = False,
        retaking: bool = False,
        on_error: OnError = fail,
    ) -> None:
        self.guides, self.in_order = tuple(guides), in_order
        self.steps = [step for guide in guides for step in guide.steps]
        self.numbers = [(guide.id, number) for guide in guides for number in range(1, len(guide.steps) + 1)]
        limits.enforce(guides[0].where, len(self.steps), limits.STEPS_PER_GUIDE, "steps")
        texts = instructions(self.steps)

        loose = _without_copies(list(pictures_of(photos, features, on_error)))
        # What is wrong with the guide's own photos is for `check` to say. Here they are only evidence.
        shown = [
            (index, picture)
            for index, step in enumerate(self.steps)
            for _, picture in pictures_of(step.photos, features, lambda error: None)
        ]
        needs = list(model.affinity_needs(texts, [picture for _, picture in loose + shown])) if loose else []
        failures = features.prepare(needs + [(LOOKS, picture) for _, picture in loose if bursts])
        for photo, picture in loose:
            if failure := failures.get(picture):
                cause = str(failure).rpartition(f"{photo.source}: ")[2]  # files with equal content share one failure
                on_error(type(failure)(f"{photo.source}: {cause}"))
        self.photos = [photo for photo, picture in loose if picture not in failures]
        self.pictures = [picture for _, picture in loose if picture not in failures]

        self.shown_as, anchors = self._find_in_guide(features)
        """For each loose photo that the guide shows already: its step, and its index among that step's photos."""
        self.in_guide = {index: step for index, (step, _) in self.shown_as.items()}
        self.unconfirmed = {index for index, (at, n) in self.shown_as.items() if self.steps[at].photos[n].unconfirmed}
        """Those of them whose step was a guess. They stay there, and say nothing of where the others go."""
        groups = [[index] for index in range(len(self.photos))]
        self._screenshots: set[int] = set()
        if bursts:
            groups, self._screenshots = bursts_and_screenshots(self.photos, self.pictures, model, features)
        self._groups = groups
        self._model, self._features = model, features
        self._anchors = [(step, picture) for step, picture in anchors if picture not in failures]
        if not retaking:  # else there may be nothing left to place, and no screenshot need be read
            _ = self._placer

    @cached_property
    def _placer(self) -> Placer:
        loose, texts = [self.pictures[group[0]] for group in self._groups], instructions(self.steps)
        return Placer(texts, loose, self._model, self._features, in_order=self.in_order, anchors=self._anchors)

    def retakes(self) -> dict[int, tuple[Shown, float]]:
        """For each loose photo that retakes one of the guide's pictures: which, and with what confidence."""
        current = set(self.shown_as.values())
        new = [group[0] for group in self._groups if self.shown_as.keys().isdisjoint(group)]
        old = [one for one in old_pictures(self.steps, self._features) if current.isdisjoint(one.places)]
        chances = retake_chances([self.pictures[index] for index in new], old, self.steps, self._model, self._features)
        return {new[row]: (old[at].places[0], float(chances[row, at])) for row, at in matched(chances).items()}

    def _find_in_guide(self, features: Features) -> tuple[dict[int, Shown], list[tuple[int, Picture]]]:
        """Where the guide shows each loose photo, itself or as an asset; and its other photos that are no guess."""
        marks = {mark(picture.digest): picture for picture in self.pictures}
        loose = set(self.pictures)
        places: dict[Picture, Shown] = {}
        anchors = []
        for index, step in enumerate(self.steps):
            for number, shown in enumerate(step.photos):
                for photo, picture in pictures_of([shown], features, lambda error: None):
                    found = [one for one in (marks.get(_mark_of(photo)), picture) if one in loose]
                    places = dict.fromkeys(filter(None, found), (index, number)) | places
                    if not found and not photo.unconfirmed:
                        anchors.append((index, picture))
        return {index: places[picture] for index, picture in enumerate(self.pictures) if picture in places}, anchors

    def solve(self, pins: Pins | None = None) -> Solution:
        """A pin outranks the place that the guide gives a photo."""
        return self._solve(pins or {}, {index: self.in_guide[index] for index in self.unconfirmed})

    def _solve(self, given: Pins, guessed: Mapping[int, int]) -> Solution:
        """The `guessed` photos are solved for like any other, and then told how likely their own step is."""
        pins = {**{index: step for index, step in self.in_guide.items() if index not in guessed}, **given}
        held = {**guessed, **pins}
        # A burst is solved as one photo: the shot that was put at a step, else the sharpest that was not set aside.
        chosen = [min(group, key=lambda n: (held.get(n) is None, n in held)) for group in self._groups]
        fixed = {at: pins[index] for at, index in enumerate(chosen) if index in pins}
        is_open = len(fixed) < len(chosen)
        solved = self._placer.solve(fixed) if is_open else [Proposal(step, 1.0, None, 0.0) for step in fixed.values()]
        proposals, repeats = {}, {}
        for group, best, proposal in zip(self._groups, chosen, solved, strict=True):
            for index in group:
                if index in pins:
                    proposals[index] = Proposal(pins[index], 1.0, None, 0.0)
                else:
                    proposals[index] = proposal.at(guessed[index]) if index in guessed else proposal
                if index != best and index not in held:
                    repeats[index] = best
        return Solution([proposals[index] for index in range(len(self.photos))], repeats)

    def settle(self, pins: Pins | None = None) -> Solution:
        """Like `solve`, but such that a second run on the page as written would find nothing to add."""
        pins = pins or {}
        solution = self.solve(pins)
        while True:
            placed = solution.placed
            guessed = {index: step for index, step in placed.items() if self._is_guess(index, solution, pins)}
            again = self._solve({**pins, **{i: step for i, step in placed.items() if i not in guessed}}, guessed)
            if len(again.placed) == len(placed):
                return solution
            both = zip(solution.proposals, again.proposals, strict=True)
            solution = Solution([late if first.step is None else first for first, late in both], solution.repeats)

    def _is_guess(self, index: int, solution: Solution, pins: Pins) -> bool:
        return index not in pins and (index in self.unconfirmed or solution.proposals[index].confidence < SURE)

    def addition(self, index: int, step: int) -> Addition:
        return Addition(step, self.photos[index], self.pictures[index].digest, index in self._screenshots)

    def additions(self, solution: Solution) -> list[Addition]:
        return [
            replace(self.addition(index, step), doubtful=solution.proposals[index].confidence < SURE)
            for index, step in solution.placed.items()
            if index not in self.in_guide
        ]

    def left_out(self, solution: Solution) -> Iterator[str]:
        """Each photo that the page will not show, and why."""
        for index, (photo, said) in enumerate(zip(self.photos, solution.proposals, strict=True)):
            if (kept := solution.repeats.get(index)) is not None:
                same = self.pictures[kept] == self.pictures[index]
                why = "the same picture as" if same else "a spare shot of the same burst as"
                yield f"{photo.label}: left out, {why} {self.photos[kept].label}"
            elif said.step is None:
                yield f"{photo.label}: left out, it fits no step"

    def placements(self, solution: Solution) -> list[Placement]:
        def number(step: int | None) -> int | None:
            return None if step is None else self.numbers[step][1]

        return [
            Placement(
                guide=self.numbers[said.step or 0][0],
                photo=photo.name,
                step=number(said.step),
                confidence=round(said.confidence, 4),
                step_title="" if said.step is None else summary(self.steps[said.step]),
                runner_up=number(said.runner_up),
                runner_up_confidence=round(said.runner_up_confidence, 4),
                in_guide=index in self.in_guide,
                repeats=self.photos[solution.repeats[index]].name if index in solution.repeats else None,
                judged=self._placer.judged if "_placer" in vars(self) else None,
            )
            for index, (photo, said) in enumerate(zip(self.photos, solution.proposals, strict=True))
        ]


def _mark_of(photo: Photo) -> str:
    return mark_in(photo.path.name if photo.path else "") or ""


def _without_copies(loose: list[tuple[Photo, Picture]]) -> list[tuple[Photo, Picture]]:
    """A copy that an earlier run put beside its original is no further photo."""
    marks = {mark(picture.digest) for photo, picture in loose if _mark_of(photo) != mark(picture.digest)}
    return [(photo, picture) for photo, picture in loose if _mark_of(photo) not in marks]


def bursts_and_screenshots(
    photos: Sequence[Photo], pictures: Sequence[Picture], model: AffinityModel, features: Features
) -> tuple[list[list[int]], set[int]]:
    """Every index in one group, with its sharpest shot first; and the indices of the screenshots."""
    looks = look_like_screenshots(pictures, model, features)
    screenshots = {index for index, photo in enumerate(photos) if looks[index] or is_named_a_screenshot(photo)}
    drawn = {index for index, photo in enumerate(photos) if photo.source and copy_suffix(photo.source) != ".jpg"}
    return find_bursts(pictures, list(map(taken_at, photos)), features, exact=screenshots | drawn), screenshots


def summary(step: Step) -> str:
    """A step's title, or else its first sentence, short enough for an alt text. "Step 3:" says nothing, and goes."""
    title = _STEP_NUMBER.sub("", step.title.strip())
    sentence = re.split(r"(?<=[.!?])\s|[。\n]", step.text.strip(), maxsplit=1)[0]
    words = " ".join((title or sentence or step.title).split()).rstrip(".:")
    return words if len(words) <= _SUMMARY_LENGTH else words[:_SUMMARY_LENGTH].rsplit(" ", 1)[0] + "…"


def guide_needs(guide: Guide, model: AffinityModel, features: Features) -> list[Need]:
    photos = [*guide.loose_photos, *(photo for _, photo in guide.placed_photos)]
    pictures = [picture for _, picture in pictures_of(photos, features, lambda error: None)]
    return list(model.affinity_needs(instructions(guide.steps), pictures)) if pictures else []


def pictures_of(photos: Sequence[Photo], features: Features, on_error: OnError) -> Iterator[tuple[Photo, Picture]]:
    for photo in photos:
        try:
            yield photo, features.picture(photo)
        except InputError as error:
            on_error(error)
