"""`outdated`: the step gives a version, a value, a name or a label, and its picture shows another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from stepsight.checking.decision import chances, log_odds
from stepsight.checking.examination import NOWHERE, Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.mismatches import Mismatch, SideBySide
from stepsight.checking.passages import Passages
from stepsight.checking.past import Past
from stepsight.checking.phrases import Text
from stepsight.checking.rules.rule import Example, Rule, Sample, steps
from stepsight.checking.uses import Use
from stepsight.features.private import LOCAL_ADDRESS, private_data


def find(exam: Examination) -> Iterator[Finding]:
    for use, ways in mismatches(exam, exam.uses):
        likely = chances(np.array([log_odds(RULE.name, way.numbers.items()) for way in ways]))
        if likely.sum() >= exam.least:
            yield _finding(exam, use, ways[likely.argmax()], float(likely.sum()))


def mismatches(
    exam: Examination, uses: Sequence[Use], with_history: bool = True
) -> Iterator[tuple[Use, list[Mismatch]]]:
    """Of each picture that stands by a text."""
    uses = [use for use in uses if (use.step.text or use.step.title) and not use.photo.unconfirmed]
    uses = [use for use in uses if RULE.name not in exam.silenced(use.photo)]
    exam.read(uses)
    passages, read = Passages(exam), ["\n".join(line.text for line in exam.lines(use)) for use in uses]
    for index, use in enumerate(uses):
        if lines := exam.lines(use):
            near = Text("\n".join(read[max(index - 1, 0) : index] + read[index + 1 : index + 2]))
            if ways := list(SideBySide(passages.of(use, with_history), lines, near).mismatches()):
                yield use, ways


def _finding(exam: Examination, use: Use, way: Mismatch, confidence: float) -> Finding:
    private = {found.box for found in private_data(exam.lines(use)) if found.kind != LOCAL_ADDRESS}
    shown = "another value, which may be private" if way.line.box in private else f'"{way.shown.text}"'
    message = f'The step says "{way.given.text}", and {name_of(use.photo)} shows {shown}.'
    evidence = []
    if way.numbers["once_given"] and (change := exam.shared(Past.of).last_change(use)):
        evidence.append(f"The page said so too in commit {change.commit[:8]}, when the picture last changed.")
    repair = "Take the picture again, or correct the text."
    boxes = () if way.line.box == NOWHERE else (tuple(round(edge, 4) for edge in way.line.box_of(*way.shown.span)),)
    found = finding_at(use, RULE.name, confidence, message, repair, None, evidence)
    return replace(found, says=way.given.text, shows=None if way.line.box in private else way.shown.text, boxes=boxes)


def _example(step: str, *shown: str) -> Example:
    return Example({"p.md": steps((step, "a.png")), "a.png": Sample(shown)})


RULE = Rule(
    name="outdated",
    summary="The step gives a version, a value, a name or a label, and its picture shows another.",
    details="The finding quotes both. See [pictures that are out of date](#pictures-that-are-out-of-date).",
    is_default=True,
    needs="words",
    find=find,
    failing=[
        _example("Select **Driver 5.1** in the list.", "Pick a package", "Driver 3.8", "Driver 3.6"),
        _example("Open the **build_output** folder.", "Projects", "assets", "build_results", "notes"),
    ],
    passing=[
        _example("Select **Driver 5.1** in the list.", "Pick a package", "Driver 5.1", "Driver 3.8"),
        _example("Type any name, such as `shelf-1`.", "New project", "shelf-4"),
    ],
)
