"""`unconfirmed`: `place --write` guessed the picture's step, and nobody has settled it."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.rules.rule import Example, Rule, Sample


def find(exam: Examination) -> Iterator[Finding]:
    for use in exam.uses:
        if use.photo.unconfirmed:
            message = f"{name_of(use.photo)} was put here on a guess, which nobody has confirmed."
            repair = "If it is at the right step, delete the comment, or settle it in `stepsight serve`."
            yield finding_at(use, RULE.name, 1, message, repair)


RULE = Rule(
    name="unconfirmed",
    summary="The picture was placed on a guess that nobody has settled.",
    details="`place --write` marks it with a comment. Until that goes, it is not compared with the steps.",
    is_default=True,
    is_certain=True,
    find=find,
    failing=[Example({"p.md": "1. Sand it.\n\n   ![](a.png) <!-- stepsight: unconfirmed -->", "a.png": Sample()})],
    passing=[Example({"p.md": "1. Sand it.\n\n   ![](a.png)", "a.png": Sample()})],
)
