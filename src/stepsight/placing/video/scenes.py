"""The scenes of a film: what the model is shown, one picture for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stepsight import progress
from stepsight.features.encoder import Array, unit
from stepsight.features.store import Features, Picture
from stepsight.models.base import AffinityModel
from stepsight.placing.screenshots import look_like_screenshots, photo_encoders
from stepsight.placing.video.footage import Footage, Reel
from stepsight.placing.video.merging import merged, spanning
from stepsight.placing.video.shots import Shot, best_sample, camera_shots, merits, screens

_MOST_SHOTS = 150
_MOST_SCREENS = 60  # reading one takes five times as long as looking at a shot
_SAME_SCENE = 0.02
_SAME_PICTURE = 0.001
_PROBES = 7
_READ_SIDE = 1920
_SHORTEST_PART = 4.0  # seconds: words run ahead of the work, or behind it, by less


@dataclass(frozen=True)
class Scene:
    samples: range
    best: int
    picture: Picture
    is_screen: bool


@dataclass(frozen=True)
class _View:
    shots: list[Shot]
    looks: Array
    """The sum of their vectors."""


class Cutter:
    def __init__(self, footage: Footage, model: AffinityModel, features: Features) -> None:
        self._footage, self._model, self._features = footage, model, features

    def scenes(self, fewest: int, most: int, turns: Sequence[int] = ()) -> list[Scene]:
        """Short of `fewest`, only what is all but the same picture is joined.

        `turns` are the samples at which the narration goes on to another step.
        """
        footage, found = self._footage, []
        for reel in footage.reels:
            share = reel.clip.length / sum(reel.clip.length for reel in footage.reels)
            few, many = math.ceil(fewest * share), math.ceil(most * share)
            if is_screen := self._shows_a_screen(reel):
                shots = screens(footage, reel.samples, min(many, max(math.ceil(_MOST_SCREENS * share), 2 * few)))
            else:
                shots = camera_shots(footage, reel.samples, 2 * few, max(round(_MOST_SHOTS * share), many))
                shots = [part for view in self._views(shots, few, many) for part in self._parted(view, turns)]
            found += [
                Scene(s.samples, s.best, p, is_screen) for s, p in zip(shots, self._seen(shots, is_screen), strict=True)
            ]
        return found

    def _shows_a_screen(self, reel: Reel) -> bool:
        if reel.is_named_a_screen_recording:
            return True
        times = (np.arange(_PROBES) + 0.5) * reel.clip.length / _PROBES
        probes = [self._preview(self._footage.sample_at(reel, time)) for time in times]
        return sum(look_like_screenshots(probes, self._model, self._features)) > _PROBES / 2

    def _preview(self, sample: int) -> Picture:
        return self._features.picture(self._footage.preview(sample))

    def _seen(self, shots: Sequence[Shot], is_screen: bool) -> list[Picture]:
        """The words on a screen are too small to read in a preview."""
        if not is_screen:
            return [self._preview(shot.best) for shot in shots]
        frames = self._footage.frames([shot.best for shot in shots], ".jpg", _READ_SIDE)
        return [self._features.picture(frame) for frame in progress.track(frames, "Fetching screens", len(shots))]

    def _views(self, shots: Sequence[Shot], fewest: int, most: int) -> list[Shot]:
        """Joins the shots that show the same thing, as when the camera wanders or a hand comes and goes."""
        footage = self._footage

        def cost(one: _View, other: _View) -> float:
            unlike = 1 - unit(one.looks) @ unit(other.looks)
            return float(unlike * self._jump(one.shots[-1], other.shots[0]))

        def goes_on(lowest: float, count: int) -> bool:
            return count > most or lowest < (_SAME_SCENE if count > fewest else _SAME_PICTURE)

        singles = [_View([shot], looks) for shot, looks in zip(shots, self._looks(shots), strict=True)]
        views = []
        for view in merged(singles, cost, lambda a, b: _View(a.shots + b.shots, a.looks + b.looks), goes_on):
            samples, bests = spanning(view.shots[0].samples, view.shots[-1].samples), [s.best for s in view.shots]
            views.append(Shot(samples, bests[int(merits(footage, samples, bests).argmax())]))
        return views

    def _jump(self, one: Shot, other: Shot) -> float:
        """From 0 to 1: how far the picture changes from the end of a shot to the start of the next."""
        before, after = (self._footage.thumbnails[own] for own in (one.samples[-3:], other.samples[:3]))
        before, after = (own.reshape(len(own), -1).astype(np.float32) for own in (before, after))
        return float(min(np.abs(before[:, None] - after).mean(-1).min() / 40, 1))

    def _looks(self, shots: Sequence[Shot]) -> list[Array]:
        """By the model's own encoder if it has one, since those features are needed anyway."""
        pictures = [self._preview(shot.best) for shot in shots]
        for encoder in photo_encoders(self._model, pictures)[:1]:
            self._features.prepare((encoder, picture) for picture in pictures)
            return [self._features.get(encoder, picture)["vector"] for picture in pictures]
        pixels = (self._footage.thumbnails[shot.best].ravel().astype(np.float32) for shot in shots)
        return [unit(own - own.mean()) for own in pixels]

    def _parted(self, view: Shot, turns: Sequence[int]) -> list[Shot]:
        """Where the picture hardly changes, the words may be all that tells two steps apart."""
        footage, edges = self._footage, [view.samples.start]
        for turn in (turn for turn in turns if turn in view.samples[1:]):
            parts = (range(edges[-1], turn), range(turn, view.samples.stop))
            if all(parts) and min(map(footage.seconds, parts)) >= _SHORTEST_PART:
                edges.append(turn)
        cut = [range(start, stop) for start, stop in pairwise([*edges, view.samples.stop])]
        return [Shot(own, view.best if view.best in own else best_sample(footage, own)) for own in cut]
