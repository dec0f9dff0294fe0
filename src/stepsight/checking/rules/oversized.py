"""`oversized`: a picture that makes its page slow to load."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.rules.rule import Example, Files, Rule, Sample
from stepsight.formats.media.photos import opened

_WIDE_ENOUGH = 2000  # pixels: a column of text on a dense screen


def find(exam: Examination) -> Iterator[Finding]:
    limit = exam.settings.max_kilobytes
    for use in exam.readable:
        photo = use.photo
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
            yield finding_at(use, RULE.name, 1, message, repair)


_SITE: Files = {"p.md": "![](board.png)", "board.png": Sample()}

RULE = Rule(
    name="oversized",
    summary="The picture's file is larger than the site allows.",
    is_certain=True,
    options={"max-kilobytes": "the limit, 1,000 by default"},
    find=find,
    failing=[Example({**_SITE, "stepsight.toml": "max-kilobytes = 1"})],
    passing=[Example(_SITE)],
)
