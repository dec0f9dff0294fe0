"""`misplaced`: a picture shows another step of its page."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import name_of, quoted_step
from stepsight.checking.rules.rule import Example, Rule, Sample, painting
from stepsight.checking.wrong_step import wrong_steps


def find(exam: Examination) -> Iterator[Finding]:
    for wrong in wrong_steps(exam, RULE.name):
        use, better = wrong.use, wrong.other
        assert better
        is_earlier = (better.step.line or 0, better.index) < (use.step.line or 0, use.index)
        message = f"{name_of(use.photo)} seems to show {'an earlier' if is_earlier else 'a later'} step."
        yield wrong.finding(exam, message, f"Move it to {quoted_step(better)}.")


_PAGE = "1. Paint it red.\n\n   ![](a.png)\n\n2. Paint it green.\n\n   ![](b.png)\n\n3. Dry it.\n4. Paint it blue.\n"

RULE = Rule(
    name="misplaced",
    summary="The picture seems to show another step of its page.",
    is_default=True,
    needs="model",
    find=find,
    failing=[Example({"p.md": _PAGE, "a.png": Sample(colour="red"), "b.png": Sample(colour="blue")})],
    passing=[painting("red", "green", "blue")],
)
