"""`location`: a published photo says where it was taken."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.rules.rule import Example, Rule, Sample
from stepsight.formats.media.photos import holds_position


def find(exam: Examination) -> Iterator[Finding]:
    for use in exam.readable:
        if holds_position(exam.inventory.sources[photo := use.photo]):
            message = f"{name_of(photo)} holds the GPS position at which it was taken."  # a log must not repeat it
            repair = (
                "Remove it, for example with `exiftool -gps:all= FILE`. The repository's history keeps the old file."
            )
            yield finding_at(use, RULE.name, 1, message, repair)


RULE = Rule(
    name="location",
    summary="The photo holds the GPS position at which it was taken.",
    details="In EXIF or XMP. The position is never printed.",
    is_certain=True,
    find=find,
    failing=[Example({"p.md": "![](board.jpg)", "board.jpg": Sample(has_position=True)})],
    passing=[Example({"p.md": "![](board.jpg)", "board.jpg": Sample()})],
)
