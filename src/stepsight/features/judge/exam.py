"""The short exam by which a judge earns its say. `tools/draw_exam.py` makes its two guides and its page."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stepsight import progress
from stepsight.errors import JudgeError
from stepsight.features.judge.matching import Matching
from stepsight.features.judge.proofreading import proofread
from stepsight.features.judge.session import Grade, Session
from stepsight.features.judge.splitting import Heard, ask_in_parts
from stepsight.features.store import Content, Features, Picture
from stepsight.guide import Photo

log = logging.getLogger(__name__)

PAPER = Path(__file__).with_name("exam_paper") / "exam.json"
_PIXELS = 512
_QUESTIONS, _FAILS_UP_TO, _FULLY_TRUSTED_FROM = 24, 12, 22  # guessing gets about 6

_Marked = tuple[Heard[Any, Any], list[bool]]


def grade_of(session: Session, features: Features) -> Grade:
    """The exam is taken when first needed. Its answers are cached like any others, so a model takes it once."""
    if session.grade is None:
        about_guides = session.counts["from the cache"]
        with session.in_earnest():
            session.grade = _take(session, Features(features.cache))
        session.counts["from the cache"] = about_guides
    return session.grade


def _take(session: Session, features: Features) -> Grade:
    paper, pixels = json.loads(PAPER.read_bytes()), min(_PIXELS, session.judge.pixels)
    parts = [(_match, guide) for guide in paper["guides"]] + [(_proofread, paper["page"])]
    marks, complete = list[bool](), True
    with progress.task("The judge's exam", len(parts)) as advance:
        for ask, part in parts:
            heard, right = ask(session, part, pixels, features)
            if heard.failure:
                return Grade(failure=JudgeError(f"in its exam: {heard.failure}"))
            marks, complete = marks + right, complete and heard.complete
            if complete and _QUESTIONS - marks.count(False) <= _FAILS_UP_TO:
                break
            advance(1)
    if not complete:
        return Grade(is_pending=True)
    trust = min(max((sum(marks) - _FAILS_UP_TO) / (_FULLY_TRUSTED_FROM - _FAILS_UP_TO), 0), 1)
    result = f"{session.judge.model or 'The judge'} got {sum(marks)} of {len(marks)} right in its exam"
    if trust:
        log.info("%s, so it is trusted %s.", result, "fully" if trust == 1 else f"to {trust:.0%}")
    else:
        log.warning("%s and failed. It is asked nothing more, and the results are the local model's", result)
    return Grade(trust)


def _match(session: Session, guide: Any, pixels: int, features: Features) -> _Marked:
    steps = dict(enumerate(guide["steps"]))
    truth: dict[Content, int | None] = {_picture(name, features): step for name, step in guide["pictures"].items()}

    def request(group: Sequence[Content], halvings: int) -> Matching:
        return Matching(steps, len(steps), frozenset(group), pixels=pixels)

    heard = ask_in_parts(session, sorted(truth, key=ascii), request, features)
    return heard, [item in heard.said and heard.said[item].step == step for item, step in truth.items()]


def _proofread(session: Session, page: Any, pixels: int, features: Features) -> _Marked:
    content = [part for row in page for part in (row["text"], _picture(row["picture"], features))]
    heard = proofread(session, content, pixels, features)
    verdicts = map(heard.said.get, range(1, len(content), 2))
    return heard, [bool(v and (v.chance >= 0.5) == row["is_wrong"]) for v, row in zip(verdicts, page, strict=True)]


def _picture(name: str, features: Features) -> Picture:
    return features.picture(Photo(name, PAPER.with_name(name)))
