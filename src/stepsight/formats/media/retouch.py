"""What is done to a picture before it is published: a crop, frames around controls, and covers over private data."""

import hashlib
import math
import re
from dataclasses import dataclass

from PIL import Image, ImageDraw

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the sides of the whole upright picture."""

_FRAME_COLOUR = "#e5322d"
_SIDE_PER_FRAME_PIXEL = 320
_TAG = re.compile(r"-(r[0-9a-f]{6})-(?:[^-]+-)*[0-9a-f]{8}\.\w+$")


@dataclass(frozen=True)
class Retouch:
    crop: Box | None = None
    boxes: tuple[Box, ...] = ()
    covers: tuple[Box, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.crop or self.boxes or self.covers)

    @property
    def tag(self) -> str:
        """For a copy's name, so that one that was retouched in another way is never taken for it."""
        numbers = [[f"{share:.4f}" for box in part for share in box] for part in (self.boxes, self.covers)]
        spelled = repr([*numbers, [f"{share:.4f}" for share in self.crop or ()]])
        return "r" + hashlib.sha256(spelled.encode()).hexdigest()[:6] if self else ""

    def applied(self, picture: Image.Image) -> Image.Image:
        """A frame lies around its box, and a cover takes every pixel that its box touches."""
        result = picture.copy()
        draw, width = ImageDraw.Draw(result), max(2, round(max(picture.size) / _SIDE_PER_FRAME_PIXEL))
        for left, top, right, bottom in (_in_pixels(box, picture.size) for box in self.covers):
            draw.rectangle((left, top, right - 1, bottom - 1), "black")
        for left, top, right, bottom in (_in_pixels(box, picture.size) for box in self.boxes):
            corner = min(right + width, picture.width) - 1, min(bottom + width, picture.height) - 1
            around = (max(left - width, 0), max(top - width, 0), *corner)
            draw.rounded_rectangle(around, radius=2 * width, outline=_FRAME_COLOUR, width=width)
        return result.crop(_in_pixels(self.crop, picture.size)) if self.crop else result


def retouch_tag_in(name: str) -> str:
    """How the copy of that name was retouched; empty if it was not."""
    found = _TAG.search(name)
    return found[1] if found else ""


def _in_pixels(box: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """At least one pixel, inside the picture. The right and bottom edges are not part of it."""
    left, top = (min(max(math.floor(share * side), 0), side - 1) for share, side in zip(box[:2], size, strict=True))
    right, bottom = (min(math.ceil(share * side), side) for share, side in zip(box[2:], size, strict=True))
    return left, top, max(right, left + 1), max(bottom, top + 1)
