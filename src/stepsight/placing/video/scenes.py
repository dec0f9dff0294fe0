"""The scenes of a film: what the model is shown, one picture for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import pairwise, starmap

import numpy as np

from stepsight import progress
from stepsight.features.encoder import Array, unit
from stepsight.features.ocr.reader import Box
from stepsight.features.store import Features, Picture
from stepsight.models.base import AffinityModel
from stepsight.placing.screenshots import look_like_screenshots, photo_encoders
from stepsight.placing.video.footage import Footage, Reel
from stepsight.placing.video.merging import merged, spanning
from stepsight.placing.video.shots import Shot, best_sample, camera_shots, merits, screens

_SCENES_A_STEP, _SECONDS_A_SCENE = 4, 8
_MOST_SHOTS = 150
_MOST_SCREENS = 60  # their words are read too
# Of joining two shots: one less their cosine, times how far their pixels differ. Chosen on the training guides.
_SAME_SCENE = 0.03
_ANOTHER_PICTURE = 50  # the mean difference of two thumbnails, of 255
_OF_A_LARGE_CHANGE = 0.33
_BRIEF = 1.1  # seconds: a fade, or a swing of the camera
_SAME_PICTURE = 0.001
_PROBES = 5
_READ_SIDE = 1920
_SHORTEST_PART = 4.0  # seconds: words run ahead of the work, or behind it, by less


@dataclass(frozen=True)
class Scene:
    samples: range
    best: int
    picture: Picture
    is_screen: bool
    activity: Box | None = None
    """On a screen: where the user last did something."""


@dataclass(frozen=True)
class _View:
    shots: list[Shot]
    looks: Array
    """The sum of their vectors."""

    @property
    def samples(self) -> range:
        return spanning(self.shots[0].samples, self.shots[-1].samples)

    def followed_by(self, other: "_View") -> "_View":
        return _View(self.shots + other.shots, self.looks + other.looks)


def vectors_of(
    pictures: Sequence[Picture], samples: Sequence[int], footage: Footage, model: AffinityModel, features: Features
) -> Array:
    """What each sample's picture looks like. By the model's own encoder if it has one: those are needed anyway."""
    for encoder in photo_encoders(model, pictures)[:1]:
        features.prepare((encoder, picture) for picture in pictures)
        return np.array([features.get(encoder, picture)["vector"] for picture in pictures], np.float32)
    pixels = (footage.thumbnails[sample].ravel().astype(np.float32) for sample in samples)
    return np.array([unit(own - own.mean()) for own in pixels])


class Cutter:
    def __init__(self, footage: Footage, model: AffinityModel, features: Features) -> None:
        self._footage, self._model, self._features = footage, model, features

    def scenes(self, steps: int, turns: Sequence[int] = ()) -> list[Scene]:
        """Several for each step. `turns` are the samples at which the narration goes on to another step."""
        found = []
        for reel, share in self._shares():
            many = math.ceil(max(_SCENES_A_STEP * (steps + 1) * share, reel.clip.length / _SECONDS_A_SCENE))
            is_screen = self._shows_a_screen(reel)
            most = min(many, math.ceil(max(_MOST_SCREENS if is_screen else _MOST_SHOTS, 2 * steps) * share))
            if is_screen:
                shots = screens(self._footage, reel.samples, most)
            else:
                shots = camera_shots(self._footage, reel.samples, most, most)
            found += self._seen([part for shot in shots for part in self._parted(shot, turns)], is_screen)
        return found

    def views(self, fewest: int, most: int) -> list[Scene]:
        """Those that could each be a step of its own. If the two numbers are equal, as near to that as can be."""
        footage, found = self._footage, []
        for reel, share in self._shares():
            few, many = math.ceil(fewest * share), math.ceil(most * share)
            if is_screen := self._shows_a_screen(reel):
                shots = screens(footage, reel.samples, many)
                brief = min(_BRIEF / 2, reel.clip.length / (4 * many))
                shots = [shot for shot in shots if footage.seconds(shot.samples) >= brief] or shots
            else:
                shots = camera_shots(footage, reel.samples, 2 * few, max(round(_MOST_SHOTS * share), many))
                shots = self._views(shots, few, many)
            found += self._seen(shots, is_screen)
        return found

    def _shares(self) -> list[tuple[Reel, float]]:
        length = sum(reel.clip.length for reel in self._footage.reels)
        return [(reel, reel.clip.length / length) for reel in self._footage.reels]

    def _shows_a_screen(self, reel: Reel) -> bool:
        if reel.is_named_a_screen_recording:
            return True
        times = (np.arange(_PROBES) + 0.5) * reel.clip.length / _PROBES
        probes = [self._preview(self._footage.sample_at(reel, time)) for time in times]
        votes = look_like_screenshots(probes[1::2], self._model, self._features)
        if len(set(votes)) > 1:
            votes += look_like_screenshots(probes[::2], self._model, self._features)
        return sum(votes) > len(votes) / 2

    def _preview(self, sample: int) -> Picture:
        return self._features.picture(self._footage.preview(sample))

    def _seen(self, shots: Sequence[Shot], is_screen: bool) -> list[Scene]:
        """The words on a screen are too small to read in a preview."""
        if is_screen:
            frames = self._footage.frames([shot.best for shot in shots], ".jpg", _READ_SIDE)
            pictures = list(map(self._features.picture, progress.track(frames, "Fetching screens", len(shots))))
        else:
            pictures = [self._preview(shot.best) for shot in shots]
        return [Scene(s.samples, s.best, p, is_screen, s.activity) for s, p in zip(shots, pictures, strict=True)]

    def _views(self, shots: Sequence[Shot], steps: int, most: int) -> list[Shot]:
        """Joins the shots that show the same thing, as when the camera wanders or a hand comes and goes."""
        if not shots:
            return []
        footage = self._footage

        def cost(one: _View, other: _View) -> float:
            unlike = 1 - unit(one.looks) @ unit(other.looks)
            before, after = footage.thumbnails[[one.shots[-1].best, other.shots[0].best]].astype(np.int16)
            return float(unlike * min(np.abs(before - after).mean() / _ANOTHER_PICTURE, 1))

        def joined(views: list[_View], most: int) -> list[_View]:
            return merged(views, cost, _View.followed_by, lambda lowest, count: count > most or lowest < alike)

        samples = [shot.best for shot in shots]
        vectors = vectors_of(list(map(self._preview, samples)), samples, footage, self._model, self._features)
        views = [_View([shot], looks) for shot, looks in zip(shots, vectors, strict=True)]
        # From a tripod, all steps look alike. So the measure is this film's own larger changes.
        large = min(nlargest(steps // 2 + 1, starmap(cost, pairwise(views))), default=0)
        alike = _SAME_PICTURE if steps == most else min(max(_OF_A_LARGE_CHANGE * large, _SAME_PICTURE), _SAME_SCENE)
        views = joined(views, len(views))
        brief = min(_BRIEF, footage.seconds(spanning(shots[0].samples, shots[-1].samples)) / (4 * steps))
        lasting = [view for view in views if footage.seconds(view.samples) >= brief]
        found = []
        for view in joined(lasting if 3 * len(lasting) >= min(len(views), steps) else views, most):
            bests = [shot.best for shot in view.shots]
            found.append(Shot(view.samples, bests[int(merits(footage, view.samples, bests).argmax())]))
        return found

    def _parted(self, view: Shot, turns: Sequence[int]) -> list[Shot]:
        """Where the picture hardly changes, the words may be all that tells two steps apart."""
        footage, edges = self._footage, [view.samples.start]
        for turn in (turn for turn in turns if turn in view.samples[1:]):
            parts = (range(edges[-1], turn), range(turn, view.samples.stop))
            if all(parts) and min(map(footage.seconds, parts)) >= _SHORTEST_PART:
                edges.append(turn)
        cut = [range(start, stop) for start, stop in pairwise([*edges, view.samples.stop])]
        return [
            replace(view, samples=own, best=view.best if view.best in own else best_sample(footage, own)) for own in cut
        ]
