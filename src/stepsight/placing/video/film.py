"""A guide and its footage, scored once and then solved as often as wanted."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from stepsight import limits
from stepsight.align.chain import best_alignment
from stepsight.features.encoder import Array
from stepsight.features.store import Features
from stepsight.formats.media.assets import mark, mark_in
from stepsight.formats.media.video_names import tagged_time
from stepsight.guide import Guide
from stepsight.models.base import AffinityModel
from stepsight.models.puzzle import instructions
from stepsight.placing.assets import Addition
from stepsight.placing.placer import Placer
from stepsight.placing.roll import Placement, summary
from stepsight.placing.video.footage import Footage
from stepsight.placing.video.merging import spanning
from stepsight.placing.video.narration import Narration
from stepsight.placing.video.scenes import Cutter
from stepsight.placing.video.shots import best_sample, merits

log = logging.getLogger(__name__)

_SCENES_A_STEP = 3  # the model learned from rolls with no more
_SPARE_SCENES = 4
# How a film differs from a roll, in log-weights. These and the least chance were chosen on the training guides.
_IDLE = 2.5  # far more of it shows no step
_STAYING = 0.7  # a step has more scenes than photos
_FLEETING, _FLEETING_SECONDS = 2.0, 2.2  # for each second by which a scene is shorter, it is likelier to be idle
_LEAST_CHANCE = 0.45

# Among a step's scenes, these weigh against the chance that a scene is the step's at all.
_LOOKS = 0.1
_LATER = 0.1  # the last shows the result
_ALTERNATIVE_SECONDS = 2
_MOST_ALTERNATIVES = 6  # of one scene

Picks = Mapping[int, int | None]
"""By a step's index, the sample that the user chose for it, or None for no still."""


@dataclass(frozen=True)
class Still:
    sample: int
    stretch: range
    """The step's samples, within the clip of this one."""
    confidence: float
    runner_up: int | None = None
    """The step that it may show instead."""
    runner_up_confidence: float = 0.0


class Film:
    """`guides` are the procedures of one page. Their steps are counted through, from 0."""

    def __init__(self, guides: Sequence[Guide], footage: Footage, model: AffinityModel, features: Features) -> None:
        self.footage, self.steps = footage, [step for guide in guides for step in guide.steps]
        self.numbers = [(guide.id, number) for guide in guides for number in range(1, len(guide.steps) + 1)]
        limits.enforce(guides[0].where, len(self.steps), limits.STEPS_PER_GUIDE, "steps")
        texts = instructions(self.steps)
        narration = Narration(footage, texts)
        most = _SCENES_A_STEP * len(texts) + _SPARE_SCENES
        self.scenes = Cutter(footage, model, features).scenes(len(texts), most, narration.turns())
        pictures = [scene.picture for scene in self.scenes]
        if pictures:
            features.prepare(model.affinity_needs(texts, pictures))
        further = narration.log_weights([scene.samples for scene in self.scenes])
        further[:, -1] += _idle(np.array([footage.seconds(scene.samples) for scene in self.scenes]))
        self._placer = Placer(texts, pictures, model, features, in_order=True, further=further, staying=_STAYING)
        self.in_guide = dict(self._find_in_guide())
        """The sample of each step that has a still of this footage already."""

    def _find_in_guide(self) -> Iterator[tuple[int, int]]:
        reels = {mark(reel.clip.digest): reel for reel in self.footage.reels}
        for index, step in enumerate(self.steps):
            for name in (photo.path.name for photo in step.photos if photo.path):
                if (reel := reels.get(mark_in(name) or "")) and (time := tagged_time(name)) is not None:
                    yield index, self.footage.sample_at(reel, time)

    def solve(self, picks: Picks | None = None) -> dict[int, Still]:
        """The still of each step that has one, in the steps' order."""
        picks = {**self.in_guide, **(picks or {})}
        stills = self._stills({})
        # Only a pick that disagrees moves the rest. So a second run on a page as it was written adds nothing.
        at_odds = {
            scene: step
            for step, sample in picks.items()
            if sample is not None and (step not in stills or sample not in stills[step].stretch)
            if (scene := self._scene_of(sample)) is not None
        }
        if at_odds:
            agreeing = {self._scene_of(sample): step for step, sample in picks.items() if sample is not None}
            stills = self._stills({scene: step for scene, step in agreeing.items() if scene is not None} | at_odds)
        for step, sample in picks.items():
            proposed = stills.pop(step, None)
            if sample is not None:
                within = proposed.stretch if proposed and sample in proposed.stretch else range(sample, sample + 1)
                stills[step] = Still(sample, within, 1.0)
        return dict(sorted(stills.items()))

    def _scene_of(self, sample: int) -> int | None:
        return next((index for index, scene in enumerate(self.scenes) if sample in scene.samples), None)

    def _stills(self, pins: Mapping[int, int]) -> dict[int, Still]:
        if not self.scenes:
            return {}
        chances = self._placer.chances(pins)
        # Each scene's likeliest step need not be in order, so the order with the most right scenes is taken.
        steps = best_alignment(chances, np.zeros((len(chances) + 1, 1)))
        own = {step: np.flatnonzero(steps == step).tolist() for step in steps.tolist() if step < len(self.steps)}
        stills = {step: self._still(step, scenes, chances) for step, scenes in own.items()}
        return {step: still for step, still in stills.items() if still.confidence >= _LEAST_CHANCE}

    def _still(self, step: int, own: list[int], chances: Array) -> Still:
        span = spanning(self.scenes[own[0]].samples, self.scenes[own[-1]].samples)
        looks = merits(self.footage, span, [self.scenes[scene].best for scene in own])
        chosen = own[int((chances[own, step] + _LOOKS * looks + _LATER * np.linspace(0, 1, len(own))).argmax())]
        sample, others = self.scenes[chosen].best, np.where(np.arange(chances.shape[1]) == step, -1, chances[chosen])
        in_clip = [self.scenes[n].samples for n in own if self.scenes[n].best in self.footage.reel(sample).samples]
        still = Still(sample, range(in_clip[0].start, in_clip[-1].stop), min(float(chances[chosen, step]), 1.0))
        second = int(others.argmax())
        return replace(
            still, runner_up=second if second < len(self.steps) else None, runner_up_confidence=others[second]
        )

    def alternatives(self) -> list[int]:
        """Good frames from all over the film, for a user to choose among."""
        found = []
        for scene in self.scenes:
            count = 1 if scene.is_screen else math.ceil(self.footage.seconds(scene.samples) / _ALTERNATIVE_SECONDS)
            for part in np.array_split(scene.samples, min(count, _MOST_ALTERNATIVES, len(scene.samples))):
                own = range(part[0], part[-1] + 1)
                found.append(scene.best if scene.best in own else best_sample(self.footage, own))
        return found

    def tell_of_gaps(self, stills: Mapping[int, Still]) -> None:
        unseen = [self.numbers[step] for step in range(len(self.steps)) if step not in stills]
        for guide, own in groupby(unseen, key=lambda number: number[0]):
            log.info(
                "%s: steps not found in the video: %s", Path(guide).name, ", ".join(str(number) for _, number in own)
            )

    def additions(self, stills: Mapping[int, Still]) -> list[Addition]:
        new = {step: still.sample for step, still in stills.items() if still.sample != self.in_guide.get(step)}
        return self.footage.additions(new, {self.footage.reel(scene.best) for scene in self.scenes if scene.is_screen})

    def chapters(self, stills: Mapping[int, Still]) -> list[tuple[float, float, str]]:
        """Each lasts until the next begins. Times count through the clips, as if they were joined."""
        footage, starts = self.footage, []
        for step, still in stills.items():
            before = sum(reel.clip.length for reel in footage.reels if reel.samples.stop <= still.sample)
            title = f"{self.numbers[step][1]}. {summary(self.steps[step])}".strip()
            starts.append((before + footage.start(still.stretch), title))
        starts.sort()
        ends = [*(start for start, _ in starts[1:]), sum(reel.clip.length for reel in footage.reels)]
        return [(start, end, title) for (start, title), end in zip(starts, ends, strict=False) if end > start]

    def placements(self, stills: Mapping[int, Still]) -> list[Placement]:
        footage = self.footage
        return [
            Placement(
                guide=self.numbers[step][0],
                photo=footage.reel(still.sample).clip.name,
                step=self.numbers[step][1],
                confidence=round(still.confidence, 4),
                step_title=summary(self.steps[step]),
                runner_up=None if still.runner_up is None else self.numbers[still.runner_up][1],
                runner_up_confidence=round(float(still.runner_up_confidence), 4),
                in_guide=step in self.in_guide,
                judged=self._placer.judged,
                time=float(footage.times[still.sample]),
                start=footage.start(still.stretch),
                end=round(float(footage.ends[still.stretch[-1]]), 3),
            )
            for step, still in stills.items()
        ]


def _idle(seconds: Array) -> Array:
    """In a time-lapse every scene is brief, and none is the less for it."""
    enough = min(_FLEETING_SECONDS, np.median(seconds)) if len(seconds) else 0
    return _IDLE + _FLEETING * (enough - seconds).clip(0)
