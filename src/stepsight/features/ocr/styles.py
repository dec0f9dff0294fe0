"""How each line of a screenshot is drawn: its colours, how bold it is, and the author's strokes around it."""

import numpy as np

from stepsight.features.encoder import Array

GROUND, INK, BOLDNESS, APART, STROKES = slice(0, 3), slice(3, 6), 6, 7, slice(8, 12)
"""The parts of a style, each from 0 to 1. `APART` is how far the line's ground is from the picture's usual one.
`STROKES` is how near a pen's stroke runs above, below, before and after the line.
"""
PLAIN = (1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.2, 0.0, 0.0, 0.0, 0.0, 0.0)

_SAMPLE = 8  # line heights: the start of a line stands for all of it
_PUREST = 25  # one pixel in so many is pure ink; the others are blended with the ground
_UNBROKEN = 0.7  # of a stroke's length
_REACH = 2048  # pixels above and below, so that the time does not grow with the square of a page's length


def styles(pixels: Array, pen: Array, boxes: Array) -> Array:
    """[lines, 12]. `pen` is where the pixels have a pen's colour."""
    usual = np.median(pixels[::16, ::16].reshape(-1, 3), 0)
    found = np.zeros((len(boxes), len(PLAIN)), np.float32)
    for row, (left, top, right, bottom) in zip(found, boxes, strict=True):
        sample = pixels[top:bottom, left : min(right, left + _SAMPLE * (bottom - top))].reshape(-1, 3)
        ground = np.median(sample[::3], 0)
        inked = np.abs(sample - ground).max(1)
        pure = np.sort(inked)[-1 - len(inked) // _PUREST]
        row[GROUND], row[INK] = ground / 255, sample[inked >= pure].mean(0) / 255
        row[BOLDNESS], row[APART] = (inked / max(pure, 1)).clip(max=1).mean(), np.abs(ground - usual).max() / 255
        row[STROKES] = _strokes(pen, left, top, right, bottom)
    return found


def _strokes(pen: Array, left: int, top: int, right: int, bottom: int) -> list[float]:
    """The search starts inside the box, since a tight frame crosses its margins."""
    height, inset = bottom - top, (bottom - top) // 4
    first = max(top - _REACH, 0)
    rows = pen[first : bottom + _REACH, left:right:2].mean(1) > _UNBROKEN
    columns = pen[top + inset : bottom - inset + 1].mean(0) > _UNBROKEN
    up, down = rows[: top - first + inset + 1][::-1], rows[bottom - first - inset - 1 :]
    before, after = columns[: left + inset + 1][::-1], columns[max(right - inset - 1, 0) :]
    return [1 / (1 + ray.argmax() / height / 2) if ray.any() else 0 for ray in (up, down, before, after)]
