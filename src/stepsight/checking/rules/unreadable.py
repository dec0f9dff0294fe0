"""`unreadable`: the file is there, but holds no picture."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.rules.rule import Example, Rule, Sample
from stepsight.errors import MissingPhotoError


def find(exam: Examination) -> Iterator[Finding]:
    for use in exam.uses:
        if (error := exam.inventory.broken.get(use.photo)) and not isinstance(error, MissingPhotoError):
            cause, _, advice = exam.inventory.cause(use.photo).partition("; ")
            repair = (
                f"{advice[0].upper()}{advice[1:]}." if advice else "Replace the file with a good copy of the photo."
            )
            yield finding_at(use, RULE.name, 1, f"{name_of(use.photo)} cannot be opened: {cause}.", repair)


def is_pointer(finding: Finding) -> bool:
    return finding.kind == RULE.name and "git lfs pull" in finding.repair


RULE = Rule(
    name="unreadable",
    summary="The file cannot be opened as a picture.",
    details="It is empty, damaged, no picture, or a Git LFS pointer. "
    "Of more than ten pointers, only the first is listed.",
    is_default=True,
    level="error",
    is_certain=True,
    find=find,
    failing=[Example({"p.md": "![](board.png)", "board.png": "404: Not Found"})],
    passing=[Example({"p.md": "![](board.png)", "board.png": Sample()})],
)
