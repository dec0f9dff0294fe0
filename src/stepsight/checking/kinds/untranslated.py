"""`untranslated`: the original page's picture changed, and the translation's own copy did not."""

from collections.abc import Iterator
from datetime import UTC, datetime

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.messages import name_of
from stepsight.checking.surroundings import absolute
from stepsight.errors import InputError

_CONFIDENCE = 0.8  # by rule: the change may have been a mere compression


def find(exam: Examination) -> Iterator[Suspicion]:
    if not (around := exam.around) or not around.history or not exam.readable or not around.original:
        return
    for placed in exam.readable:
        photo = placed[1]
        namesakes = (other for other in around.original.pictures if name_of(other) == name_of(photo))
        twin = next(namesakes, None) or around.counterpart_in(around.original, photo)
        if not twin or not twin.path or not photo.path or absolute(twin.path) == absolute(photo.path):
            continue
        theirs, own = around.history.last_change(twin.path), around.history.last_change(photo.path)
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
        yield Suspicion(exam.say.finding(placed, "untranslated", _CONFIDENCE, message, repair), [photo])
