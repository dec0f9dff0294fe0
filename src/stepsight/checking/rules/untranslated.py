"""`untranslated`: the original page's picture changed, and the translation's own copy did not."""

from collections.abc import Iterator
from datetime import UTC, datetime

from stepsight.checking.context import absolute
from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.rules.rule import Example, Files, Rule, Sample
from stepsight.errors import InputError

_CONFIDENCE = 0.8  # by rule: the change may have been a mere compression


def find(exam: Examination) -> Iterator[Finding]:
    if not (context := exam.context) or not context.history or not exam.readable or not context.original:
        return
    for use in exam.readable:
        photo = use.photo
        namesakes = (other for other in context.original.pictures if name_of(other) == name_of(photo))
        twin = next(namesakes, None) or context.counterpart_in(context.original, photo)
        if not twin or not twin.path or not photo.path or absolute(twin.path) == absolute(photo.path):
            continue
        theirs, own = context.history.last_change(twin.path), context.history.last_change(photo.path)
        if not theirs or not own or theirs.time <= own.time:
            continue
        try:
            if exam.features.picture(twin) == exam.inventory.pictures[photo]:
                continue
        except InputError:  # the original page has its own finding
            continue
        days = [datetime.fromtimestamp(change.time, UTC).date() for change in (own, theirs)]
        message = f"{name_of(photo)} last changed on {days[0]}, and the original page's picture on {days[1]}."
        repair = f"Compare it with {twin.path.as_posix()}, and make it again if that shows something new."
        yield finding_at(use, RULE.name, _CONFIDENCE, message, repair)


_BEFORE: Files = {"en/p.md": "![](a.png)", "en/a.png": Sample(), "fi/p.md": "![](a.png)", "fi/a.png": Sample()}

RULE = Rule(
    name="untranslated",
    summary="The original page's picture changed, and this translation's own copy did not.",
    needs="history",
    find=find,
    failing=[Example({"en/a.png": Sample(colour="red")}, earlier=_BEFORE)],
    passing=[Example({"en/a.png": Sample(colour="red"), "fi/a.png": Sample(colour="blue")}, earlier=_BEFORE)],
)
