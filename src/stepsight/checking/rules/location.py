"""`location`: a published photo says where it was taken."""

from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.rules.rule import Example, Rule, Sample
from stepsight.errors import InputError
from stepsight.formats.media.photos import opened
from stepsight.guide import PhotoSource


def find(exam: Examination) -> Iterator[Finding]:
    for use in exam.readable:
        if _has_position(exam.inventory.sources[photo := use.photo]):
            message = f"{name_of(photo)} holds the GPS position at which it was taken."  # a log must not repeat it
            repair = (
                "Remove it, for example with `exiftool -gps:all= FILE`. The repository's history keeps the old file."
            )
            yield finding_at(use, RULE.name, 1, message, repair)


def _has_position(source: PhotoSource) -> bool:
    """A camera with no fix writes the tags too, with zeros."""
    with suppress(InputError), opened(source) as image:  # damaged EXIF data tells nobody anything
        tags = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        position = (*tags.get(ExifTags.GPS.GPSLatitude, ()), *tags.get(ExifTags.GPS.GPSLongitude, ()))
        return any(float(part) > 0 for part in position) or b"GPSLatitude" in image.info.get("xmp", b"")
    return False


RULE = Rule(
    name="location",
    summary="The photo holds the GPS position at which it was taken.",
    details="In EXIF or XMP. The position is never printed.",
    is_certain=True,
    find=find,
    failing=[Example({"p.md": "![](board.jpg)", "board.jpg": Sample(has_position=True)})],
    passing=[Example({"p.md": "![](board.jpg)", "board.jpg": Sample()})],
)
