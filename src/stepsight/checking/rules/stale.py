"""`stale`: the step was rewritten after its picture last changed."""

from collections.abc import Iterator
from datetime import UTC, datetime

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.names import words_of
from stepsight.checking.past import Past
from stepsight.checking.rules.rule import Example, Files, Rule, Sample, steps
from stepsight.guide import Step

_CONFIDENCE = 0.6  # by rule: the words may have changed and the thing not
_SHARE_KEPT = 0.5
_WORDS_OF_A_STEP = 3


def find(exam: Examination) -> Iterator[Finding]:
    past = exam.shared(Past.of)
    for use in (use for use in exam.readable if not use.step.aside):
        change, before = past.last_change(use), past.steps_when_taken(use)
        if change and before and all(_is_rewritten(old, use.step) for old in before):
            day = datetime.fromtimestamp(change.time, UTC).date()
            message = f"{name_of(use.photo)} last changed on {day}, and its step has been rewritten since."
            evidence = [f'In commit {change.commit[:8]} the step read "{" ".join(_text(before[0]).split())[:200]}".']
            repair = "See whether it still shows what the step says."
            yield finding_at(use, RULE.name, _CONFIDENCE, message, repair, None, evidence)


def _is_rewritten(old: Step, new: Step) -> bool:
    """A step that only grew, shrank or was split keeps most words of the shorter version."""
    before, after = words_of(_text(old)), words_of(_text(new))
    fewer = min(len(before), len(after))
    return fewer >= _WORDS_OF_A_STEP and len(before & after) < _SHARE_KEPT * fewer


def _text(step: Step) -> str:
    return f"{step.title} {step.text}"


_BEFORE: Files = {"p.md": steps(("Glue the green dowel.", "a.png")), "a.png": Sample()}
_REWRITTEN = steps(("Weld two steel brackets together.", "a.png"))

RULE = Rule(
    name="stale",
    summary="The step was rewritten after its picture last changed.",
    details="It lost more than half of its words to others.",
    needs="history",
    find=find,
    failing=[Example({"p.md": _REWRITTEN}, earlier=_BEFORE)],
    passing=[Example({"p.md": _REWRITTEN, "a.png": Sample(colour="grey")}, earlier=_BEFORE)],
)
