"""`oversized`: a picture that makes its page slow to load."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.messages import name_of
from stepsight.formats.media.photos import opened

_WIDE_ENOUGH = 2000  # pixels: a column of text on a dense screen


def find(exam: Examination) -> Iterator[Suspicion]:
    limit = exam.settings.max_kilobytes
    for placed in exam.readable:
        photo = placed[1]
        source = exam.inventory.sources[photo]
        size = len(photo.data) if photo.data is not None else source.stat().st_size  # type: ignore[union-attr]
        if size > 1000 * limit:
            with opened(source) as image:
                width, height = image.size
            needed = 2 * photo.width if photo.width else _WIDE_ENOUGH
            message = (
                f"{name_of(photo)} takes {-(-size // 1000):,} kB ({width} x {height}), over the limit of {limit:,}."
            )
            repair = f"Scale it down to {needed} pixels across." if width > needed else "Compress it, as WebP or JPEG."
            yield Suspicion(exam.say.finding(placed, "oversized", 1, message, repair), [photo])
