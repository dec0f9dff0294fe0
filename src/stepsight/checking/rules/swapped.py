"""`swapped`: two pictures of a page stand at each other's steps."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import name_of, quoted_step, where
from stepsight.checking.rules.rule import Rule, painting
from stepsight.checking.uses import Use
from stepsight.checking.wrong_step import wrong_steps


def find(exam: Examination) -> Iterator[Finding]:
    for wrong in wrong_steps(exam, RULE.name):
        other = wrong.other
        assert isinstance(other, Use)
        message = f"{name_of(wrong.use.photo)} seems to have changed places with {name_of(other.photo)} {where(other)}."
        yield wrong.finding(exam, message, f"Swap the two, so that this one stands at {quoted_step(other)}.")


RULE = Rule(
    name="swapped",
    summary="Two pictures seem to stand at each other's steps.",
    details="They may stand in different procedures of the page. Each gets a finding, and one swap mends both.",
    is_default=True,
    needs="model",
    find=find,
    failing=[painting("red", "yellow", "blue", "green", "purple")],
    passing=[painting("red", "green", "blue", "yellow", "purple")],
)
