"""Cuts a clip into shots by its pixels alone, and finds the best sample of each."""

import math
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np

from stepsight.features.encoder import Array
from stepsight.features.ocr.reader import Box
from stepsight.placing.video.activity import changed, last_activity
from stepsight.placing.video.footage import Footage
from stepsight.placing.video.merging import merged, spanning

# Costs are Ward's: the seconds of two stretches times the mean square difference of their thumbnails.
_SAME_SHOT = 250.0
_NOISE = 4.0
_BLANK = 4.0  # standard deviation of a thumbnail, of 255
_CALM = 1.5  # of 255: less motion than this is noise

_SCREEN = (160, 90)
_POINTER = 0.0015  # of the screen: the pointer, where it was and where it is, covers less
_ALWAYS_MOVING = 0.35  # of the samples: a presenter's camera or a spinner
_LARGEST_INSET = 0.2
_SAME_STATE = 0.006  # the root of the share that changed, times seconds
_TRANSITION = 0.2  # seconds: what is briefer is mostly a frame of a fade or a slide
_FILLED_IN = 0.15  # in favour of a state's late samples, since a form is filled just before it goes
_LOOK_BACK = 12  # samples


@dataclass(frozen=True)
class Shot:
    samples: range
    best: int
    activity: Box | None = None
    """On a screen: where the user last did something."""


@dataclass(frozen=True)
class _Stretch:
    samples: range
    seconds: float
    mean: Array

    def followed_by(self, other: "_Stretch") -> "_Stretch":
        seconds = self.seconds + other.seconds
        mean = (self.mean.astype(np.float32) * self.seconds + other.mean.astype(np.float32) * other.seconds) / seconds
        return _Stretch(spanning(self.samples, other.samples), seconds, mean)


def camera_shots(footage: Footage, samples: range, fewest: int, most: int) -> list[Shot]:
    """Blank frames, as of a covered lens, are in none."""

    def cost(one: _Stretch, other: _Stretch) -> float:
        return float(
            np.square(one.mean - other.mean).mean() * one.seconds * other.seconds / (one.seconds + other.seconds)
        )

    def goes_on(lowest: float, count: int) -> bool:  # from a tripod, a whole step may change very little
        return count > most or lowest < (_SAME_SHOT if count > fewest else _NOISE)

    singles = [range(sample, sample + 1) for sample in samples]
    parts = [_Stretch(own, footage.seconds(own), footage.thumbnails[own.start].astype(np.float32)) for own in singles]
    joined = merged(parts, cost, _Stretch.followed_by, goes_on)
    shots = [Shot(own.samples, best_sample(footage, own.samples)) for own in joined]
    return [shot for shot in shots if footage.thumbnails[shot.best].std() > _BLANK]


def motion(footage: Footage, sample: int) -> float:
    """How far it differs from the samples on either side. A frame that stays for long has none."""
    own = footage.reel(sample).samples
    beside = [other for other in (sample - 1, sample + 1) if other in own]
    if not beside or footage.ends[sample] - footage.times[sample] > 2.5 * footage.interval:
        return 0.0
    return float(np.abs(footage.thumbnails[beside].astype(np.int16) - footage.thumbnails[sample]).mean())


def merits(footage: Footage, samples: range, of: list[int]) -> Array:
    """How good a still some of the samples of one view would make: sharp, settled, unobstructed and late."""
    usual = np.median(footage.thumbnails[samples[:: len(samples) // 40 + 1]], 0)
    covered = np.array([np.abs(footage.thumbnails[sample] - usual).mean() for sample in of])
    # Only so much above the usual counts, since whatever gets in the way brings edges of its own.
    sharp = np.minimum(footage.sharpness[of], np.percentile(footage.sharpness[samples], 75))
    moving = np.array([motion(footage, sample) for sample in of])
    late = (np.array(of) - samples.start) / len(samples)
    return np.log(sharp + 1) - np.log(moving + _CALM) - 0.5 * np.log(covered + 2 * _CALM) + 0.25 * late


def best_sample(footage: Footage, samples: range) -> int:
    return samples[int(merits(footage, samples, list(samples)).argmax())]


def screens(footage: Footage, samples: range, most: int) -> list[Shot]:
    """The states of a screen. No sample is left out, so a dialog beside a busy bar, or in a slow zoom, is one too."""
    greys = np.stack([footage.grey(sample, _SCREEN) for sample in samples])
    watched = _all_but_insets(greys)

    def change(one: Array, other: Array) -> float:
        return math.sqrt(max(float((changed(one, other) & watched).mean()) - _POINTER, 0))

    def cost(one: _Stretch, other: _Stretch) -> float:
        seconds = one.seconds * other.seconds / (one.seconds + other.seconds)
        return change(one.mean, other.mean) * seconds**2 / (seconds + _TRANSITION)

    def shot(state: _Stretch) -> Shot:
        own = greys[state.samples.start - samples.start :][: len(state.samples)]
        moves = [1.0, *starmap(change, pairwise(own)), 1.0]
        unrest = [change(grey, state.mean) + min(moves[n : n + 2]) / 2 for n, grey in enumerate(own)]
        first = last = int((np.linspace(0, _FILLED_IN, len(own)) - unrest).argmax())
        while first and not change(own[first - 1], own[last]):
            first -= 1
        # The very last frame may hold the start of a fade, too faint to count as a change.
        best = state.samples[last - (last - first) // 3]
        so_far = range(samples.start, state.samples.stop)
        latest = np.stack([footage.grey(n, (2 * _SCREEN[0], 2 * _SCREEN[1])) for n in so_far[-_LOOK_BACK:]])
        return Shot(state.samples, best, last_activity(latest, watched.repeat(2, 0).repeat(2, 1)))

    starts = [0]
    for index in range(len(greys)):
        starts += [index] * (change(greys[starts[-1]], greys[index]) > 0)
    runs = [samples[start:stop] for start, stop in pairwise([*starts, len(greys)])]
    parts = [_Stretch(own, footage.seconds(own), greys[own[-1] - samples.start]) for own in runs]
    states = merged(parts, cost, _Stretch.followed_by, lambda lowest, count: count > most or lowest < _SAME_STATE)
    return list(map(shot, states))


def _all_but_insets(greys: Array) -> Array:
    tried = range(0, len(greys) - 1, len(greys) // 100 + 1)
    changes = sum(changed(greys[sample], greys[sample + 1]) for sample in tried)
    moving = np.broadcast_to(changes > max(_ALWAYS_MOVING * len(tried), 3), _SCREEN[::-1])
    # In blocks, since the rim of a face moves less often than its middle.
    moving = moving.reshape(9, 10, 16, 10).any((1, 3)).repeat(10, 0).repeat(10, 1)
    return ~moving if moving.mean() <= _LARGEST_INSET else np.ones_like(moving)
