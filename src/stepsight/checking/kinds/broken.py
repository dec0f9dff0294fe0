"""`missing` and `unreadable`: the page's readers get no picture."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.findings import Finding
from stepsight.checking.likely_file import for_broken_link
from stepsight.checking.messages import name_of
from stepsight.errors import MissingPhotoError
from stepsight.guide import Photo


def find(exam: Examination) -> Iterator[Suspicion]:
    for placed in exam.guide.placed_photos:
        if (error := exam.inventory.broken.get(photo := placed[1])) is None:
            continue
        cause = exam.inventory.cause(photo)
        if isinstance(error, MissingPhotoError):
            finding = exam.say.finding(placed, "missing", 1, *_missing(photo, cause))
            if exam.around and (likely := for_broken_link(photo, exam.around)):
                finding = likely.named_in(finding, photo, exam.around)
        else:
            finding = exam.say.finding(placed, "unreadable", 1, *_unreadable(photo, cause))
        yield Suspicion(finding, [photo])


def is_pointer(finding: Finding) -> bool:
    return finding.kind == "unreadable" and "git lfs pull" in finding.repair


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
