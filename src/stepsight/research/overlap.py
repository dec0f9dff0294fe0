"""What two sets of questions have in common."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from stepsight.guide import Photo, Step
from stepsight.question import Question


def text_digest(steps: Iterable[Step]) -> str | None:
    """The same for two copies of a guide, with or without their headings. None if its steps have no text."""
    text = "".join("".join(step.text for step in steps).casefold().split())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest() if text else None


def shared_guides(seen: Sequence[Question], asked: Sequence[Question]) -> list[str]:
    """The ids of the guides in `asked` that have the text of one in `seen`, or in the same data set its id."""

    def marks(question: Question) -> set[Any]:
        named = question.guide_id != question.qid  # the reader falls back on the qid
        folder = question.file and question.file.parent
        return {text_digest(question.steps), (folder, question.guide_id) if named else None} - {None}

    known = {mark for question in seen for mark in marks(question)}
    return sorted({question.guide_id for question in asked if marks(question) & known})


def asked_photos(question: Question) -> set[Photo]:
    """Those of the question and its choices, without the steps' own."""
    return {item for group in (question.items, *question.choices) for item in group if isinstance(item, Photo)}
