"""`foreign`: a picture shows no step of its page."""

import re
from collections.abc import Iterator

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import name_of
from stepsight.checking.rules.rule import Rule, painting
from stepsight.checking.wrong_step import wrong_steps

_MOSTLY_A_JOKE_OR_A_FILM = re.compile(r"\.gif(?:$|[?#])", re.I)


def find(exam: Examination) -> Iterator[Finding]:
    for wrong in wrong_steps(exam, RULE.name):
        if not _MOSTLY_A_JOKE_OR_A_FILM.search(wrong.use.photo.name):
            message = f"{name_of(wrong.use.photo)} fits no step, and seems to come from another guide."
            yield wrong.finding(exam, message, "Replace it with a photo of this step.")


RULE = Rule(
    name="foreign",
    summary="The picture fits no step, and seems to come from another guide.",
    details="A GIF is never called foreign, since only its first frame is seen.",
    is_default=True,
    needs="model",
    find=find,
    failing=[painting("red", "green", "black", "yellow", "purple")],
    passing=[painting("red", "green", "blue", "yellow", "purple")],
)
