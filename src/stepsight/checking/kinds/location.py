"""`location`: a published photo says where it was taken."""

from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.messages import name_of
from stepsight.errors import InputError
from stepsight.formats.media.photos import opened
from stepsight.guide import PhotoSource


def find(exam: Examination) -> Iterator[Suspicion]:
    for placed in exam.readable:
        if _has_position(exam.inventory.sources[photo := placed[1]]):
            message = f"{name_of(photo)} holds the GPS position at which it was taken."  # a log must not repeat it
            repair = (
                "Remove it, for example with `exiftool -gps:all= FILE`. The repository's history keeps the old file."
            )
            yield Suspicion(exam.say.finding(placed, "location", 1, message, repair), [photo])


def _has_position(source: PhotoSource) -> bool:
    """A camera with no fix writes the tags too, with zeros."""
    with suppress(InputError), opened(source) as image:  # damaged EXIF data tells nobody anything
        tags = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        position = (*tags.get(ExifTags.GPS.GPSLatitude, ()), *tags.get(ExifTags.GPS.GPSLongitude, ()))
        return any(float(part) > 0 for part in position) or b"GPSLatitude" in image.info.get("xmp", b"")
    return False
