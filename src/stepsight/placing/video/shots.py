"""Cuts a clip into shots by its pixels alone, and finds the best sample of each."""

from dataclasses import dataclass

import numpy as np

from stepsight.features.encoder import Array
from stepsight.placing.video.footage import Footage
from stepsight.placing.video.merging import merged, spanning

# Costs are Ward's: the seconds of two stretches times the mean square difference of their thumbnails.
_SAME_SHOT = 250.0
_NOISE = 4.0
_BLANK = 4.0  # standard deviation of a thumbnail, of 255
_CALM = 1.5  # of 255: less motion than this is noise

_SCREEN = (160, 90)
_CHANGED = 12  # of 255
_POINTER = 0.0015  # of the screen: the pointer, where it was and where it is, covers less
_ALWAYS_MOVING = 0.35  # of the samples: a presenter's camera or a spinner
_LARGEST_INSET = 0.2


@dataclass(frozen=True)
class Shot:
    samples: range
    best: int


@dataclass(frozen=True)
class _Stretch:
    samples: range
    seconds: float
    mean: Array


def camera_shots(footage: Footage, samples: range, fewest: int, most: int) -> list[Shot]:
    """Blank frames, as of a covered lens, are in none."""

    def cost(one: _Stretch, other: _Stretch) -> float:
        return float(
            np.square(one.mean - other.mean).mean() * one.seconds * other.seconds / (one.seconds + other.seconds)
        )

    def join(one: _Stretch, other: _Stretch) -> _Stretch:
        seconds = one.seconds + other.seconds
        mean = (one.mean * one.seconds + other.mean * other.seconds) / seconds
        return _Stretch(spanning(one.samples, other.samples), seconds, mean)

    def goes_on(lowest: float, count: int) -> bool:  # from a tripod, a whole step may change very little
        return count > most or lowest < (_SAME_SHOT if count > fewest else _NOISE)

    singles = [range(sample, sample + 1) for sample in samples]
    parts = [_Stretch(own, footage.seconds(own), footage.thumbnails[own.start].astype(np.float32)) for own in singles]
    shots = [Shot(own.samples, best_sample(footage, own.samples)) for own in merged(parts, cost, join, goes_on)]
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
    """Each state that stays for a while. Its best sample is the last, since a form is filled just before it goes."""
    watched = _all_but_insets(footage, samples)

    def change(one: Array, other: Array) -> float:
        return float((_changed(one, other) & watched).mean())

    starts: list[int] = []
    first = None
    for sample in samples:
        now = footage.grey(sample, _SCREEN)
        if first is None or change(first, now) > _POINTER:
            starts, first = [*starts, sample], now
    runs = [range(start, stop) for start, stop in zip(starts, [*starts[1:], samples.stop], strict=True)]
    lasting = [run for run in runs if footage.seconds(run) >= min(0.9, 1.8 * footage.interval)]
    return [
        Shot(own, own[-1])
        for own in merged(
            lasting if len(lasting) >= min(most / 8, len(runs) / 8) else runs,
            lambda one, other: change(footage.grey(one[-1], _SCREEN), footage.grey(other[-1], _SCREEN)),
            spanning,
            lambda lowest, count: count > most or lowest <= _POINTER,
        )
    ]


def _changed(one: Array, other: Array) -> Array:
    return np.abs(one.astype(np.int16) - other) > _CHANGED


def _all_but_insets(footage: Footage, samples: range) -> Array:
    tried = samples[: -1 : len(samples) // 100 + 1]
    changes = sum(_changed(footage.grey(sample, _SCREEN), footage.grey(sample + 1, _SCREEN)) for sample in tried)
    moving = np.broadcast_to(changes > _ALWAYS_MOVING * len(tried), _SCREEN[::-1])
    # In blocks, since the rim of a face moves less often than its middle.
    moving = moving.reshape(9, 10, 16, 10).any((1, 3)).repeat(10, 0).repeat(10, 1)
    return ~moving if moving.mean() <= _LARGEST_INSET else np.ones_like(moving)
