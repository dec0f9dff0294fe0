"""Copies of photos that are ready for the web."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from PIL import Image, ImageCms, ImageSequence

from stepsight.errors import UnreadablePhotoError
from stepsight.formats.media.colour_modes import rgb_on_white
from stepsight.formats.media.photos import load_photo, opened
from stepsight.formats.media.retouch import Box, Retouch
from stepsight.guide import PhotoSource

LONGEST_SIDE = 1600
BROWSER_SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".avif", ".bmp"})
_MARK = re.compile(r"^\d{2,}-(?:.*-)?([0-9a-f]{8})\.(?:jpg|png|gif|webp)$")
_DRAWINGS = frozenset({"PNG", "GIF", "BMP"})
_MOVING = frozenset({"GIF", "PNG", "WEBP", "AVIF"})  # the further frames of other formats are depth maps or pages
ANIMATED_SUFFIXES = frozenset({".gif", ".webp"})
_ANIMATION_PIXELS = 1_000_000_000  # of all frames together; the encoders hold them all
_MARGIN = 0.2  # of a line's height: its box may miss the tips of its letters


def asset_name(step_number: int, words: str, digest: str, suffix: str, tags: Sequence[str] = ()) -> str:
    """Such as `03-fit-the-roof-1a2b3c4d.jpg`. The end of the name tells a later run which file it was made from."""
    slug = "-".join(re.findall(r"[^\W_]+", words.lower())[:5])[:40].strip("-")
    return "-".join(part for part in (f"{step_number:02}", slug, *tags, mark(digest)) if part) + suffix


def copy_suffix(original: PhotoSource) -> str:
    """PNG for the formats that programs write and cameras do not. What moves stays a GIF, or becomes WebP."""
    with opened(original) as image:
        if image.format in _MOVING and getattr(image, "is_animated", False):
            return ".gif" if image.format == "GIF" else ".webp"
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
    covered: Sequence[Box] = (),
    retouch: Retouch | None = None,
) -> bytes:
    """Upright and in sRGB. Only pixels are carried over, so no metadata can be.

    With no `longest_side`, it keeps its size and quality. `covered` are lines of text to paint black.
    """
    retouch = retouch or Retouch()

    def finished(image: Image.Image) -> Image.Image:
        pixels = Image.frombytes("RGB", image.size, _in_srgb(image).tobytes())
        covers = (*retouch.covers, *(_with_margin(box, pixels.size) for box in covered))
        pixels = replace(retouch, covers=covers).applied(pixels)
        if longest_side:
            pixels.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
        return pixels

    if suffix in ANIMATED_SUFFIXES:
        with opened(original) as image:
            frames = ((finished(frame), milliseconds) for frame, milliseconds in _frames(image, original))
            return encoded_loop(frames, suffix, image.info.get("loop"))
    image = load_photo(original, None if retouch.crop else longest_side)
    return encoded(finished(image), suffix, full_quality=not longest_side)


def frames_of(original: PhotoSource) -> Iterator[Image.Image]:
    with opened(original) as image:
        yield from (frame for frame, _ in _frames(image, original))


def _frames(image: Image.Image, original: PhotoSource) -> Iterator[tuple[Image.Image, int]]:
    if image.width * image.height * getattr(image, "n_frames", 1) > _ANIMATION_PIXELS:
        raise UnreadablePhotoError(f"{original}: its frames are over the limit of {_ANIMATION_PIXELS:,} pixels")
    for frame in ImageSequence.Iterator(image):
        yield rgb_on_white(frame.copy(), 1), round(frame.info.get("duration", 100))


def encoded_loop(frames: Iterable[tuple[Image.Image, int]], suffix: str = ".webp", repeats: int | None = 0) -> bytes:
    """An animation from each frame and its milliseconds. It repeats for ever with 0, and plays once with None."""
    is_gif, stream = suffix == ".gif", io.BytesIO()
    pictures, durations = zip(*((f.quantize() if is_gif else f, lasts) for f, lasts in frames), strict=True)
    looping = {"loop": repeats} if repeats is not None else {} if is_gif else {"loop": 1}
    more = {"save_all": True, "append_images": pictures[1:], "duration": list(durations), **looping}
    pictures[0].save(stream, "GIF" if is_gif else "WEBP", quality=85, **more)
    return stream.getvalue()


def _with_margin(box: Box, size: tuple[int, int]) -> Box:
    pixels = _MARGIN * (box[3] - box[1]) * size[1] + 1
    across, down = pixels / size[0], pixels / size[1]
    return box[0] - across, box[1] - down, box[2] + across, box[3] + down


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
