"""A Word file's pictures as it shows them. The file keeps each one whole, with what its author cropped away."""

import io
import posixpath
import re
from xml.etree.ElementTree import Element

from PIL import Image

from stepsight import limits
from stepsight.errors import UnreadablePhotoError
from stepsight.formats.media.colour_modes import rgb_on_white
from stepsight.formats.media.photos import opened
from stepsight.formats.word.content import Picture
from stepsight.formats.word.package import Package, Part, whole_number
from stepsight.guide import PhotoBytes

_EMU_PER_PIXEL = 9525
_QUARTER_TURN = 5_400_000
_SHARE = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+)(%|f|)")
# Word ends its own guess with such a line, in the language of its menus. Older ones put the file's path there.
_NO_DESCRIPTION = re.compile(
    r"\n.{0,40}(automati[sc]|automáti|automaty|автоматическ|自動|自动|자동|(?<![a-z])(AI|KI|IA|ИИ)(?![a-z])).{0,80}\Z"
    r"|Description automatically generated|AI-generated content may be incorrect|^([a-z]:\\|file:|/Users/)",
    re.IGNORECASE,
)
_NO_CROP = (0.0, 0.0, 0.0, 0.0)

_Edit = tuple[tuple[float, ...], tuple[Image.Transpose, ...]]
"""The shares cut off at the left, top, right and bottom; then the flips and turns."""


class Pictures:
    def __init__(self, package: Package) -> None:
        self._package, self._bytes = package, 0
        self._made: dict[tuple[str, _Edit], tuple[bytes, bool]] = {}

    def picture(self, image: Element, around: list[Element], part: Part) -> Picture | None:
        """`image` is a `blip`, or the `imagedata` of older files. `around` are its ancestors, the nearest last."""
        key = image.get("embed") or image.get("id") or image.get("link")
        if not key and "embed" not in image.attrib:  # an empty one is a picture that was lost
            return None
        attributes, relation = _attributes(around), part.relations.get(key or "")
        if relation is None:
            return Picture("a picture that the file has lost", b"", attributes)
        if relation.is_external:
            return Picture(relation.target, None, attributes)
        made = (relation.target, _edit(image, around))
        if made not in self._made:
            self._made[made] = _edited(self._package.read(relation.target), made[1])
            self._bytes += len(self._made[made][0])
            limits.enforce(self._package.file, len(self._made), limits.PHOTOS_PER_GUIDE, "photos")
            limits.enforce(self._package.file, self._bytes, limits.PAGE_WITH_PICTURES_BYTES, "bytes of pictures")
        data, shows_more = self._made[made]
        return Picture(posixpath.basename(relation.target), data, attributes, shows_more)


def _attributes(around: list[Element]) -> dict[str, str]:
    frame = next((element for element in reversed(around) if element.tag in ("inline", "anchor", "shape")), around[-1])
    found = {"alt": frame.get("alt", "")}
    for own in frame.iterfind("docPr"):
        found = {"alt": own.get("descr", ""), "title": own.get("title", "")}
    found = {name: " ".join(text.split()) for name, text in found.items() if not _NO_DESCRIPTION.search(text.strip())}
    for own in frame.iterfind("extent"):
        sizes = {"width": whole_number(own.get("cx")), "height": whole_number(own.get("cy"))}
        found |= {side: str(emu // _EMU_PER_PIXEL) for side, emu in sizes.items() if emu}
    return {name: text for name, text in found.items() if text}


def _edit(image: Element, around: list[Element]) -> _Edit:
    if image.tag == "imagedata":
        return tuple(_share(image.get(f"crop{side}"), 1) for side in ("left", "top", "right", "bottom")), ()
    crop = next((own.attrib for own in around[-1].iterfind("srcRect")), {})
    pose = next((own.attrib for shape in around[-2:-1] for own in shape.iterfind("spPr/xfrm")), {})
    flips = {"flipH": Image.Transpose.FLIP_LEFT_RIGHT, "flipV": Image.Transpose.FLIP_TOP_BOTTOM}
    angle = pose.get("rot", "")
    quarters = round(whole_number(angle.removeprefix("-")) / _QUARTER_TURN) * (-1 if angle.startswith("-") else 1)
    moves = [move for name, move in flips.items() if pose.get(name) in ("1", "true")]
    moves += [Image.Transpose.ROTATE_270] * (quarters % 4)
    return tuple(_share(crop.get(side), 100_000) for side in "ltrb"), tuple(moves)


def _share(text: str | None, whole: int) -> float:
    """A negative one adds a margin, and so cuts nothing."""
    found = _SHARE.fullmatch(text or "")
    return min(float(found[1]) / {"%": 100, "f": 65_536, "": whole}[found[2]], 1) if found else 0


def _edited(data: bytes, edit: _Edit) -> tuple[bytes, bool]:
    """Word goes by the pixels as they are stored, and itself records the turn that a camera asks for."""
    (left, top, right, bottom), moves = edit
    if edit == (_NO_CROP, ()):
        return data, False
    try:
        with opened(PhotoBytes("", data)) as image:
            x, y = round(left * image.width), round(top * image.height)
            box = (x, y, max(round((1 - right) * image.width), x + 1), max(round((1 - bottom) * image.height), y + 1))
            shown, is_photo = rgb_on_white(image.crop(box)), image.format in ("JPEG", "MPO")
            profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA") else None
    except UnreadablePhotoError:  # a drawing, or damage that `check` will report
        return data, edit[0] != _NO_CROP
    for move in moves:
        shown = shown.transpose(move)
    shown.save(stream := io.BytesIO(), "JPEG" if is_photo else "PNG", quality=95, compress_level=1, icc_profile=profile)
    return stream.getvalue(), False
