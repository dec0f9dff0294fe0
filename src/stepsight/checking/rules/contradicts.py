"""`contradicts`: a judge finds that a picture and the words of its own step disagree."""

from collections.abc import Iterator
from dataclasses import replace

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import as_sentence, finding_at, name_of
from stepsight.checking.rules.rule import Rule, painting
from stepsight.checking.scores import scores_of


def find(exam: Examination) -> Iterator[Finding]:
    """In a guides file, where the judge speaks of the step that it would choose. A page's are `judged_findings`."""
    if (scores := exam.shared(scores_of)) is None or (shown := exam.comparison) is None:
        return
    for opinion, step, use in zip(scores.evidence.opinions, shown.at, shown.uses, strict=False):
        if opinion and opinion.contradiction and opinion.step == step:
            message = f"{name_of(use.photo)} contradicts its step, the judge says: {as_sentence(opinion.contradiction)}"
            repair = "Correct the text, or replace the picture."
            yield replace(finding_at(use, RULE.name, opinion.contradiction_chance, message, repair), judged=True)


RULE = Rule(
    name="contradicts",
    summary="A judge finds that the picture shows something else than its step says.",
    details="Such as another colour, count, side or state of a box. See [the judge](judge.md).",
    is_default=True,
    needs="judge",
    find=find,
    failing=[replace(painting("red", "green", "blue"), judge_says="The step says matt, and the paint is glossy")],
    passing=[painting("red", "green", "blue")],
)
