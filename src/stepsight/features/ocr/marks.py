"""What a screenshot draws the eye to: text that its author boxed or circled, and text on a coloured ground."""

import numpy as np

from stepsight.features.encoder import Array

_VIVID = 90  # of 255, between a colour's strongest and weakest channel
_ABOVE = 3  # line heights within which a frame is looked for above and below
_BESIDE = 25  # and to the sides, since a frame often takes in a whole row of a form


def marks(pixels: Array, pen: Array, boxes: Array) -> Array:
    """[lines, 2], from 0 to 1: how fully a pen's colour surrounds each box, and how coloured its own ground is."""
    found = np.zeros((len(boxes), 2), np.float32)
    for row, (left, top, right, bottom) in zip(found, boxes, strict=True):
        height, middle = bottom - top, (top + bottom) // 2
        ground = np.median(pixels[top:bottom:2, left:right:2].reshape(-1, 3), axis=0)
        row[1] = np.ptp(ground) / 255
        if pen[top + height // 4 : bottom - height // 4 + 1, left:right].mean() > 0.1:  # coloured text or ground
            continue
        above = pen[max(top - _ABOVE * height, 0) : middle + 1, left:right].any(0).mean()
        below = pen[middle : bottom + _ABOVE * height, left:right].any(0).mean()
        before = pen[middle, max(left - _BESIDE * height, 0) : left + height].any()
        after = pen[middle, max(right - height, 0) : right + _BESIDE * height].any()
        row[0] = min(above, below) * (int(before) + int(after)) / 2
    return found


def pen_pixels(pixels: Array) -> Array:
    """[height, width]: where the colour is a pen's. Blue is left out: programs draw their own frames in it."""
    red, green, blue = (pixels[..., channel].astype(np.int16) for channel in range(3))
    return (np.maximum(red, green) - np.minimum(green, blue) > _VIVID) & (np.maximum(red, green) + 30 > blue)
