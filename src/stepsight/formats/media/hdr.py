"""HDR frames, as phones film them, in sRGB. FFmpeg's own mapping takes seconds to set up, and leaves white grey."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PQ, _HLG = HDR_TRANSFERS = (16, 18)  # as ITU-T H.273 numbers them
_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32)
_WHITE_NITS = 203  # ITU-R BT.2408
_KNEE = 0.6  # of white: darker light is kept as it is, and all that is brighter shares the rest
_LEVELS = 4096
_ROWS_AT_ONCE = 128


def tone_mapped(pixels: NDArray[np.uint16], transfer: int) -> NDArray[np.uint8]:
    """From 16-bit RGB with BT.2020's primaries."""
    result = np.empty(pixels.shape, np.uint8)
    for top in range(0, len(pixels), _ROWS_AT_ONCE):
        light = (_light(transfer)[pixels[top : top + _ROWS_AT_ONCE]] @ _TO_BT709.T).clip(1e-6)
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2])[..., None]
        over = (peak - _KNEE).clip(0)
        light *= (peak - over + over / (1 + over / (1 - _KNEE))) / peak  # all three alike, which keeps the hue
        result[top : top + _ROWS_AT_ONCE] = _srgb()[(light * (_LEVELS - 1)).astype(np.uint16)]
    return result


@cache
def _light(transfer: int) -> NDArray[Any]:
    """For each 16-bit level, with white at 1. The curves are those of ITU-R BT.2100."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    return (nits / _WHITE_NITS).astype(np.float32)


@cache
def _srgb() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, _LEVELS)
    return np.rint(255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)).astype(
        np.uint8
    )
