"""`outdated`: the step gives a version, a value, a name or a label, and its picture shows another."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stepsight.checking.decision import chances, log_odds
from stepsight.checking.examination import NOWHERE, Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.mismatches import Mismatch, SideBySide
from stepsight.checking.passages import Passages
from stepsight.checking.past import Past
from stepsight.checking.rewording import Rewording
from stepsight.checking.rules.rule import Example, Rule, Sample, steps
from stepsight.checking.screens import Screen
from stepsight.checking.uses import Use
from stepsight.features.ocr.scripts import unread_script, warn_if_unread
from stepsight.features.private import sensitive_data


def find(exam: Examination) -> Iterator[Finding]:
    for use, ways in mismatches(exam):
        likely = chances(np.array([log_odds(RULE.name, way.numbers.items()) for way in ways]))
        if likely.sum() >= exam.least:
            yield _finding(exam, use, ways[likely.argmax()], float(likely.sum()))


def mismatches(exam: Examination) -> Iterator[tuple[Use, list[Mismatch]]]:
    """Of each picture that stands by a text."""
    uses = [use for use in exam.uses if (use.step.text or use.step.title) and not use.photo.unconfirmed]
    uses = [use for use in uses if RULE.name not in exam.silenced(use.photo)]
    exam.read(uses)
    passages, screens = Passages(exam), [Screen(exam.lines(use)) for use in uses]
    for index, (use, screen) in enumerate(zip(uses, screens, strict=True)):
        if not screen.lines:
            continue
        passage, neighbours = passages.of(use), screens[max(index - 1, 0) : index] + screens[index + 1 : index + 2]
        ways = list(SideBySide(passage, screen, neighbours).mismatches())
        if (source := passages.source(use)) and use.photo.line and (old := exam.shared(Past.of).source_when_taken(use)):
            ways += Rewording(passage, screen, old, source, use.photo.line).mismatches()
        if use.photo not in exam.inventory.drawings and unread_script(passage.text.text):
            warn_if_unread(passage.text.text)  # its letters are read as Latin ones that look alike
            ways = [way for way in ways if way.given.text.isascii() and way.given.is_literal]
        if ways:
            yield use, ways


def _finding(exam: Examination, use: Use, way: Mismatch, confidence: float) -> Finding:
    private = {found.box for found in sensitive_data(exam.lines(use))}
    shown = "another value, which may be private" if way.line.box in private else f'"{way.shown.text}"'
    message = f'The step says "{way.given.text}", and {name_of(use.photo)} shows {shown}.'
    evidence = [f"The page said so too in commit {way.commit[:8]}, and changed without the picture."] * bool(way.commit)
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
        _example("Install Toolkit 22 on the server.", "Downloads", "Toolkit 18"),
        _example("Name the group **ContosoGroup**.", "New group", "LitwareGroup"),
    ],
    passing=[
        _example("Select **Driver 5.1** in the list.", "Pick a package", "Driver 5.1", "Driver 3.8"),
        _example("Type any name, such as `shelf-1`.", "New project", "shelf-4"),
        _example("Install **Toolkit 22** or later.", "Downloads", "Toolkit 24"),
        _example("Type `orders_<year>`.", "New table", "orders_2021"),
    ],
)
