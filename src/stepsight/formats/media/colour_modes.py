"""Any of Pillow's modes as 8-bit RGB, with transparency on white."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

_STRIP_PIXELS = 1_000_000
_USUAL_WHITES = (1, 2**8 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1)
_UNSIGNED = (1,)  # TIFF's sample format, and its default


def rgb_on_white(image: Image.Image, shrink: int = 1) -> Image.Image:
    """A new image, `shrink` times smaller, with no metadata but its colour profile.

    It is made strip by strip, because each conversion copies its input.
    """
    result = Image.new("RGB", (-(-image.width // shrink), -(-image.height // shrink)))
    black, white = _range(image) if image.mode in ("I", "F") else (0, 0)
    for top, strip in _strips(image, shrink):
        if image.mode in ("I", "F"):
            levels = np.nan_to_num((_samples(strip, image) - black) / (white - black)).clip(0, 1)
            strip = Image.fromarray(np.rint(levels * 255).astype(np.uint8))
        elif image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
            strip = Image.fromarray((np.asarray(strip) >> 8).astype(np.uint8))
        elif strip.has_transparency_data:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        result.paste(strip.convert("RGB").reduce(shrink), (0, top // shrink))
    if profile := image.info.get("icc_profile"):
        result.info["icc_profile"] = profile
    return result


def _strips(image: Image.Image, multiple: int = 1) -> Iterator[tuple[int, Image.Image]]:
    height = max(1, _STRIP_PIXELS // image.width // multiple) * multiple
    for top in range(0, image.height, height):
        yield top, image.crop((0, top, image.width, min(top + height, image.height)))


def _samples(strip: Image.Image, image: Image.Image) -> NDArray[np.float64]:
    samples = np.asarray(strip)
    if image.mode == "I" and getattr(image, "tag_v2", {}).get(ExifTags.Base.SampleFormat, _UNSIGNED) == _UNSIGNED:
        samples = samples.view(np.uint32)  # Pillow reads them as signed
    with np.errstate(invalid="ignore"):
        return samples.astype(np.float64)


def _range(image: Image.Image) -> tuple[float, float]:
    """Black and white, which a float or 32-bit file does not state: a usual range that it fills, else its own."""
    low, high = np.inf, -np.inf
    for _, strip in _strips(image):
        samples = _samples(strip, image)
        finite = samples[np.isfinite(samples)]
        low, high = finite.min(initial=low), finite.max(initial=high)
    for white in _USUAL_WHITES:
        if low >= 0 and white / 4 < high <= white:
            return 0, white
    return (low, high) if low < high else (0, 1 if high <= 1 else 255)
