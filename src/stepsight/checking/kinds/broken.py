"""`missing` and `unreadable`: the page's readers get no picture."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.messages import name_of
from stepsight.errors import MissingPhotoError
from stepsight.guide import Photo


def find(exam: Examination) -> Iterator[Suspicion]:
    for placed in exam.guide.placed_photos:
        if error := exam.inventory.broken.get(photo := placed[1]):
            kind, words = ("missing", _missing) if isinstance(error, MissingPhotoError) else ("unreadable", _unreadable)
            yield Suspicion(exam.say.finding(placed, kind, 1, *words(photo, exam.inventory.cause(photo))), [photo])


def _missing(photo: Photo, cause: str) -> tuple[str, str]:
    if photo.flaw:
        repair = "Correct the spelling." if photo.path else "Move the photo into the site, and correct the path."
        return f"{photo.name} {photo.flaw}.", repair
    message = f"{photo.name} does not exist." if photo.path else f"{photo.name} is gone: {cause}."
    return message, "Add the photo, or correct its path."


def _unreadable(photo: Photo, cause: str) -> tuple[str, str]:
    cause, _, advice = cause.partition("; ")
    repair = f"{advice[0].upper()}{advice[1:]}." if advice else "Replace the file with a good copy of the photo."
    return f"{name_of(photo)} cannot be opened: {cause}.", repair
