"""`stale`: the step was rewritten after its picture last changed."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.messages import name_of
from stepsight.checking.names import stem_of, words_of
from stepsight.checking.surroundings import Surroundings
from stepsight.errors import InputError
from stepsight.formats.pages.page import read_page
from stepsight.guide import Step

_CONFIDENCE = 0.6  # by rule: the words may have changed and the thing not
_SHARE_KEPT = 0.5
_WORDS_OF_A_STEP = 3


def find(exam: Examination) -> Iterator[Suspicion]:
    if not (around := exam.around) or not around.history or not exam.is_procedure:
        return
    steps_at = cache(lambda commit: _steps_by_picture(around, commit))
    for placed in exam.readable:
        step, photo = exam.guide.steps[placed[0]], placed[1]
        change = around.history.last_change(photo.path) if photo.path and not step.aside else None
        before = steps_at(change.commit).get(stem_of(photo), []) if change else []
        if change and before and all(_is_rewritten(old, step) for old in before):
            day = datetime.fromtimestamp(change.time, UTC).date()
            message = f"{name_of(photo)} last changed on {day}, and its step has been rewritten since."
            evidence = [f'In commit {change.commit[:8]} the step read "{" ".join(_text(before[0]).split())[:200]}".']
            repair = "See whether it still shows what the step says."
            yield Suspicion(exam.say.finding(placed, "stale", _CONFIDENCE, message, repair, None, evidence), [photo])


def _steps_by_picture(around: Surroundings, commit: str) -> dict[str, list[Step]]:
    """By the picture's name alone, since its folder may have moved."""
    text = around.history and around.history.text_at(around.file, commit)
    try:
        guides = read_page(around.page.name, lambda error: None, around.site, text=text).guides if text else []
    except InputError:
        return {}
    steps: dict[str, list[Step]] = {}
    for guide in (reading for first in guides for reading in (first, *first.other_readings)):
        for index, photo in guide.placed_photos:
            steps.setdefault(stem_of(photo), []).append(guide.steps[index])
    return steps


def _is_rewritten(old: Step, new: Step) -> bool:
    """A step that only grew, shrank or was split keeps most words of the shorter version."""
    before, after = words_of(_text(old)), words_of(_text(new))
    fewer = min(len(before), len(after))
    return fewer >= _WORDS_OF_A_STEP and len(before & after) < _SHARE_KEPT * fewer


def _text(step: Step) -> str:
    return f"{step.title} {step.text}"
