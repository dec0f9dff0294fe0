"""Copies of photos that are ready for the web."""

import io
import re

from PIL import Image, ImageCms

from stepsight.formats.media.photos import load_photo, opened
from stepsight.guide import PhotoSource

LONGEST_SIDE = 1600
BROWSER_SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".avif", ".bmp"})
_MARK = re.compile(r"^\d{2,}-(?:.*-)?([0-9a-f]{8})\.(?:jpg|png)$")
_DRAWINGS = frozenset({"PNG", "GIF", "BMP"})


def asset_name(step_number: int, words: str, original: PhotoSource, digest: str) -> str:
    """Such as `03-fit-the-roof-1a2b3c4d.jpg`. The end of the name tells a later run which photo it is a copy of."""
    slug = "-".join(re.findall(r"[^\W_]+", words.lower())[:5])[:40].strip("-")
    with opened(original) as image:
        suffix = ".png" if image.format in _DRAWINGS else ".jpg"
    return "-".join(part for part in (f"{step_number:02}", slug, mark(digest)) if part) + suffix


def mark(digest: str) -> str:
    return digest[:8]


def mark_in(name: str) -> str | None:
    """The mark of the photo that an asset was made from."""
    found = _MARK.search(name)
    return found[1] if found else None


def web_copy(original: PhotoSource, suffix: str = ".jpg", longest_side: int = LONGEST_SIDE) -> bytes:
    """Upright, in sRGB and no larger than needed. Only pixels are carried over, so no metadata can be."""
    image = load_photo(original, longest_side)
    image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    pixels = Image.frombytes("RGB", image.size, _in_srgb(image).tobytes())
    stream = io.BytesIO()
    if suffix == ".png":
        pixels.save(stream, "PNG")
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
