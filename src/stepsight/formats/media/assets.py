"""Copies of photos that are ready for the web."""

import io
import re
from collections.abc import Sequence

from PIL import Image, ImageCms, ImageDraw

from stepsight.formats.media.photos import load_photo, opened
from stepsight.guide import PhotoSource

LONGEST_SIDE = 1600
BROWSER_SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".avif", ".bmp"})
_MARK = re.compile(r"^\d{2,}-(?:.*-)?([0-9a-f]{8})\.(?:jpg|png)$")
_DRAWINGS = frozenset({"PNG", "GIF", "BMP"})
_MARGIN = 0.2  # of a line's height: its box may miss the tips of its letters


def asset_name(step_number: int, words: str, digest: str, suffix: str, tags: Sequence[str] = ()) -> str:
    """Such as `03-fit-the-roof-1a2b3c4d.jpg`. The end of the name tells a later run which file it was made from."""
    slug = "-".join(re.findall(r"[^\W_]+", words.lower())[:5])[:40].strip("-")
    return "-".join(part for part in (f"{step_number:02}", slug, *tags, mark(digest)) if part) + suffix


def copy_suffix(original: PhotoSource) -> str:
    """PNG for the formats that programs write and cameras do not."""
    with opened(original) as image:
        return ".png" if image.format in _DRAWINGS else ".jpg"


def mark(digest: str) -> str:
    return digest[:8]


def mark_in(name: str) -> str | None:
    """The mark of the photo that an asset was made from."""
    found = _MARK.search(name)
    return found[1] if found else None


def web_copy(
    original: PhotoSource,
    suffix: str = ".jpg",
    longest_side: int | None = LONGEST_SIDE,
    covered: Sequence[tuple[float, float, float, float]] = (),
) -> bytes:
    """Upright and in sRGB. Only pixels are carried over, so no metadata can be.

    With no `longest_side`, it keeps its size and quality. `covered` are boxes to paint black, as shares of its sides.
    """
    image = load_photo(original, longest_side)
    if longest_side:
        image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    pixels = Image.frombytes("RGB", image.size, _in_srgb(image).tobytes())
    for box in covered:
        left, top, right, bottom = (share * side for share, side in zip(box, pixels.size * 2, strict=True))
        margin = _MARGIN * (bottom - top) + 1
        ImageDraw.Draw(pixels).rectangle((left - margin, top - margin, right + margin, bottom + margin), "black")
    return encoded(pixels, suffix, full_quality=not longest_side)


def encoded(pixels: Image.Image, suffix: str, full_quality: bool) -> bytes:
    stream = io.BytesIO()
    if suffix == ".png":
        pixels.save(stream, "PNG")
    elif full_quality:
        pixels.save(stream, "JPEG", quality=95, subsampling=0, progressive=True)
    else:
        pixels.save(stream, "JPEG", quality=85, progressive=True)
    return stream.getvalue()


def _in_srgb(image: Image.Image) -> Image.Image:
    """Phones shoot in Display P3, which looks dull once its profile is stripped."""
    if not (profile := image.info.get("icc_profile")):
        return image
    try:
        return ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB")) or image
    except ImageCms.PyCMSError:  # a damaged profile, or one for the grey or CMYK that the loader has converted
        return image
