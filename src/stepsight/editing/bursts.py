"""Finds bursts of near-identical shots, and the sharpest of each."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

import numpy as np
from PIL import Image

from stepsight.features.encoder import Array, Arrays, Encoder, Runtime
from stepsight.features.store import Features, Picture

_SIDE = 48  # of the thumbnails that are compared
_CELL = 6
_SHAKE = 2  # how far a hand may move the frame between two shots, in thumbnail pixels
_DETAIL_SIDE = 720
_BURST_SECONDS = 5.0
# The largest mean difference in any cell, of 255. Two steps shot from a tripod differ by one screw, so without
# a clock to say that they were taken together, only what is all but the same picture counts.
_DIFFERENCE_IN_A_BURST = 20.0
_DIFFERENCE_OTHERWISE = 3.0


class Looks(Encoder[Image.Image]):
    """A photo's thumbnail and its sharpness. It is an encoder so that the cache spares decoding them again."""

    decode_at_least = _DETAIL_SIDE

    def __init__(self) -> None:
        super().__init__("thumbnails", Runtime())

    @cached_property
    def key(self) -> str:
        return f"thumbnails {_SIDE} laplacian-{_DETAIL_SIDE}"

    def preprocess(self, given: Image.Image) -> Arrays:
        grey = np.asarray(given.convert("L").resize((_DETAIL_SIDE, _DETAIL_SIDE)), np.float32)
        laplacian = 4 * grey[1:-1, 1:-1] - grey[2:, 1:-1] - grey[:-2, 1:-1] - grey[1:-1, 2:] - grey[1:-1, :-2]
        thumbnail = given.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
        return {"thumbnail": np.asarray(thumbnail), "sharpness": np.array([laplacian.var()])}

    def encode(self, batch: Sequence[Arrays]) -> list[Arrays]:
        return list(batch)


LOOKS = Looks()


def find_bursts(pictures: Sequence[Picture], times: Sequence[datetime | None], features: Features) -> list[list[int]]:
    """Every index in one group, each group with its sharpest shot first. A burst is a run of neighbours."""
    looks = [features.get(LOOKS, picture) for picture in pictures]

    def same_shot(first: int, previous: int, index: int) -> bool:
        before, now = times[previous], times[index]
        together = before and now and abs((now - before).total_seconds()) <= _BURST_SECONDS
        allowed = _DIFFERENCE_IN_A_BURST if together else _DIFFERENCE_OTHERWISE
        return difference(looks[first]["thumbnail"], looks[index]["thumbnail"]) <= allowed

    groups: list[list[int]] = []
    for index in sorted(range(len(pictures)), key=lambda index: times[index] or datetime.min):
        if groups and same_shot(groups[-1][0], groups[-1][-1], index):
            groups[-1].append(index)
        else:
            groups.append([index])
    return sorted((sorted(group, key=lambda index: -looks[index]["sharpness"][0]) for group in groups), key=min)


def difference(one: Array, other: Array) -> float:
    """Of two thumbnails, in the cell where they differ most, at the shift where that is least."""
    inner = (_SIDE - 2 * _SHAKE) // _CELL * _CELL
    centre = one[_SHAKE : _SHAKE + inner, _SHAKE : _SHAKE + inner].astype(np.float32)
    shifts = range(2 * _SHAKE + 1)
    shifted = np.array([other[y : y + inner, x : x + inner] for y in shifts for x in shifts])
    cells = np.abs(shifted - centre).reshape(len(shifted), -1, _CELL, inner // _CELL, _CELL * 3).mean(axis=(2, 4))
    return float(cells.max(axis=(1, 2)).min())
