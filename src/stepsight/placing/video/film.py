"""A guide and its footage, scored once and then solved as often as wanted."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise, starmap
from pathlib import Path

import numpy as np

from stepsight import limits
from stepsight.features.encoder import Array
from stepsight.features.store import Features
from stepsight.formats.media.assets import mark, mark_in
from stepsight.formats.media.video_names import tagged_time
from stepsight.guide import Guide
from stepsight.models.base import AffinityModel
from stepsight.models.puzzle import instructions
from stepsight.placing.assets import Addition
from stepsight.placing.roll import SURE, Placement, summary
from stepsight.placing.video.alignment import best_scenes, chances_of, confidences, shown_steps, stretches
from stepsight.placing.video.evidence import cues_of, looks_of, seconds_of
from stepsight.placing.video.footage import Footage
from stepsight.placing.video.loops import is_a_movement, loop_of
from stepsight.placing.video.narration import Narration
from stepsight.placing.video.scenes import Cutter
from stepsight.placing.video.shots import best_sample

log = logging.getLogger(__name__)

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
        self.scenes = Cutter(footage, model, features).scenes(len(texts), Narration(footage, texts).turns())
        self._shown, self._judged = list(range(len(texts))), None
        """The steps of the procedures that it shows."""
        if self.scenes:
            cues = cues_of(self.scenes, texts, footage, model, features)
            if len(guides) > 1:
                edges = accumulate((len(guide.steps) for guide in guides), initial=0)
                self._shown = shown_steps(*cues.without_the_clock().weighed(), list(starmap(range, pairwise(edges))))
            if len(self._shown) < len(texts):
                cues = cues_of(self.scenes, [texts[step] for step in self._shown], footage, model, features)
            (self._fit, self._gaps), self._judged = cues.weighed(), cues.judged
            self._looks = looks_of(self.scenes, footage)
        found = list(self._find_in_guide())
        self.in_guide = {step: sample for step, sample, _ in found}
        """The sample of each step that has a still of this footage already."""
        self._settled = {step: sample for step, sample, is_a_guess in found if not is_a_guess}

    def _find_in_guide(self) -> Iterator[tuple[int, int, bool]]:
        reels = {mark(reel.clip.digest): reel for reel in self.footage.reels}
        for index, step in enumerate(self.steps):
            for photo in step.photos:
                name = photo.path.name if photo.path else ""
                if (reel := reels.get(mark_in(name) or "")) and (time := tagged_time(name)) is not None:
                    yield index, self.footage.sample_at(reel, time), photo.unconfirmed

    def solve(self, picks: Picks | None = None) -> dict[int, Still]:
        """The still of each step that has one, in the steps' order."""
        picks = {**self._settled, **(picks or {})}
        chosen = {step: sample for step, sample in picks.items() if sample is not None}
        stills, chances = self._stills({})
        # Only a pick that disagrees moves the rest. So a second run on a page as it was written adds nothing.
        at_odds = {step: at for step, at in chosen.items() if step not in stills or at not in stills[step].stretch}
        if at_odds:
            stills, chances = self._stills({at: step for step, at in [*chosen.items(), *at_odds.items()]})
        for step, sample in {**self.in_guide, **picks}.items():
            proposed = stills.pop(step, None)
            if sample is not None:
                within = proposed.stretch if proposed and sample in proposed.stretch else range(sample, sample + 1)
                scene = self._scene_of(sample)
                chance = 0.0 if scene is None else float(chances[scene, step])
                stills[step] = Still(sample, within, 1.0 if step in picks else chance)
        return dict(sorted(stills.items()))

    def _scene_of(self, sample: int) -> int | None:
        return next((index for index, scene in enumerate(self.scenes) if sample in scene.samples), None)

    def _stills(self, steps_of_samples: Mapping[int, int]) -> tuple[dict[int, Still], Array]:
        """With each scene's confidences for all the steps of the page."""
        chances = np.zeros((len(self.scenes), len(self.steps) + 1))
        if not self.scenes:
            return {}, chances
        pins = {
            scene: self._shown.index(step)
            for sample, step in steps_of_samples.items()
            if step in self._shown and (scene := self._scene_of(sample)) is not None
        }
        chances[:, [*self._shown, -1]] = chances_of(self._fit, self._gaps, pins)
        best = best_scenes(chances, self._looks, seconds_of(self.scenes, self.footage))
        own, chances = stretches(chances, best), confidences(chances)
        return {step: self._still(step, scene, own[step], chances[scene]) for step, scene in best.items()}, chances

    def _still(self, step: int, chosen: int, own: list[int], chances: Array) -> Still:
        sample, others = self.scenes[chosen].best, np.where(np.arange(len(chances)) == step, -1, chances)
        in_clip = [self.scenes[n].samples for n in own if self.scenes[n].best in self.footage.reel(sample).samples]
        second, stretch = int(others.argmax()), range(in_clip[0].start, in_clip[-1].stop)
        runner_up = second if second < len(self.steps) else None
        return Still(sample, stretch, float(chances[step]), runner_up, float(others[second]))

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
        for guide, own in groupby(range(len(self.steps)), key=lambda step: self.numbers[step][0]):
            steps, name = list(own), Path(guide).name
            unseen = [str(self.numbers[step][1]) for step in steps if step not in stills]
            if steps[0] not in self._shown and len(unseen) == len(steps):
                log.info("%s: the video seems to show another procedure; to insist, name this one as the guide", name)
            elif unseen:
                log.info("%s: steps not found in the video: %s", name, ", ".join(unseen))

    def additions(self, stills: Mapping[int, Still], loops: bool = False) -> list[Addition]:
        """With `loops`, a step that is a movement gets a few seconds of it."""
        samples = {step: still.sample for step, still in stills.items() if still.sample != self.in_guide.get(step)}
        made = []
        for new in self.footage.additions(samples, {self.footage.reel(s.best) for s in self.scenes if s.is_screen}):
            still, moves = stills[new.step], loops and is_a_movement(self.steps[new.step])
            loop = loop_of(self.footage, still.stretch, still.sample, new.screenshot) if moves else None
            made.append(replace(new, photo=loop or new.photo, doubtful=still.confidence < SURE))
        return made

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
                judged=self._judged,
                time=float(footage.times[still.sample]),
                start=footage.start(still.stretch),
                end=round(float(footage.ends[still.stretch[-1]]), 3),
            )
            for step, still in stills.items()
        ]
