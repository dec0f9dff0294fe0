"""Finds bursts of near-identical shots, and the sharpest of each."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cached_property

import numpy as np
from PIL import Image, ImageFilter

from stepsight.features.encoder import Array, Arrays, Encoder, Runtime
from stepsight.features.store import Features, Picture

_SIDE = 48  # of the thumbnails that are compared
_CELL = 6
_SHAKE = 3  # how far a hand may move the frame between two shots, in thumbnail pixels
_EXPOSURE = 1.15  # how far its brightness may change
_DETAIL_SIDE = 720
_BURST_SECONDS = 5.0
# The largest mean difference in any cell, of 255. Two steps shot from a tripod differ by one screw, so without
# a clock to say that they were taken together, only what is all but the same picture counts. benchmarks/bursts.py
# measures both kinds of mistake.
IN_A_BURST = 10.0
AT_ANY_TIME = 5.0


class Looks(Encoder[Image.Image]):
    """A photo's thumbnail and its sharpness. It is an encoder so that the cache spares decoding them again."""

    decode_at_least = _DETAIL_SIDE

    def __init__(self) -> None:
        super().__init__("thumbnails", Runtime())

    @cached_property
    def key(self) -> str:
        return f"thumbnails {_SIDE} blur-0.8 laplacian-{_DETAIL_SIDE}"

    def preprocess(self, given: Image.Image) -> Arrays:
        grey = np.asarray(given.convert("L").resize((_DETAIL_SIDE, _DETAIL_SIDE)), np.float32)
        laplacian = 4 * grey[1:-1, 1:-1] - grey[2:, 1:-1] - grey[:-2, 1:-1] - grey[1:-1, 2:] - grey[1:-1, :-2]
        return {"thumbnail": self.thumbnail(given), "sharpness": np.array([laplacian.var()])}

    def thumbnail(self, photo: Image.Image) -> Array:
        return np.asarray(photo.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR).filter(ImageFilter.GaussianBlur(0.8)))

    def encode(self, batch: Sequence[Arrays]) -> list[Arrays]:
        return list(batch)


LOOKS = Looks()


def find_bursts(
    pictures: Sequence[Picture], times: Sequence[datetime | None], features: Features, exact: Collection[int] = ()
) -> list[list[int]]:
    """Every index in one group, each group with its sharpest shot first. Those in `exact` join only their copies."""
    if not pictures:
        return []
    looks = [features.get(LOOKS, picture) for picture in pictures]
    thumbnails = [look["thumbnail"] for look in looks]
    cells = _SIDE // _CELL
    rough = np.array([t.reshape(cells, _CELL, cells, _CELL, 3).mean((1, 3)).ravel() for t in thumbnails], np.float32)

    def joins(group: list[int], index: int) -> bool:
        if index in exact or group[0] in exact:
            return pictures[index] == pictures[group[0]]
        before, now = times[group[-1]], times[index]
        together = before and now and (now - before).total_seconds() <= _BURST_SECONDS
        return difference(thumbnails[group[0]], thumbnails[index]) <= (IN_A_BURST if together else AT_ANY_TIME)

    groups: list[list[int]] = []
    for index in sorted(range(len(pictures)), key=lambda index: times[index] or datetime.min):
        distances = np.abs(rough[[group[0] for group in groups]] - rough[index]).sum(1)
        likely = [groups[at] for at in distances.argsort()[:2]]
        if group := next((group for group in likely if joins(group, index)), None):
            group.append(index)
        else:
            groups.append([index])
    return sorted((sorted(group, key=lambda index: -looks[index]["sharpness"][0]) for group in groups), key=min)


def difference(one: Array, other: Array) -> float:
    """Of two thumbnails, in the cell where they differ most, less what shake, focus and exposure can explain."""
    inner = _SIDE - 2 * _SHAKE
    centre = one[_SHAKE:-_SHAKE, _SHAKE:-_SHAKE].astype(np.float32)
    shifts = range(2 * _SHAKE + 1)
    shifted = np.array([other[y : y + inner, x : x + inner] for y in shifts for x in shifts], np.float32)
    nearest = shifted[np.abs(shifted - centre).sum((1, 2, 3)).argmin()]
    nearest *= np.clip((centre.mean() + 1) / (nearest.mean() + 1), 1 / _EXPOSURE, _EXPOSURE)

    # What is left of each cause is small, so it is linear in the picture's derivatives (as in Lucas-Kanade).
    mean = (centre + nearest) / 2
    down, across = np.gradient(mean, axis=(0, 1))
    y, x = np.indices(mean.shape)[:2] - inner / 2
    blurs = [np.gradient(down, axis=0), np.gradient(across, axis=1), np.gradient(down, axis=1)]
    causes = [down, across, y * down + x * across, x * down - y * across, *blurs]
    design, change = np.stack(causes, -1).reshape(-1, len(causes)), (nearest - centre).ravel()
    rest = np.abs(change - design @ np.linalg.lstsq(design, change)[0])
    return float(rest.reshape(inner // _CELL, _CELL, inner // _CELL, _CELL * 3).mean((1, 3)).max())
