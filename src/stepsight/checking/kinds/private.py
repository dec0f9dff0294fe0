"""`private`: a picture shows an e-mail address, a key or a public IP address."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.messages import name_of
from stepsight.features.ocr.reader import OCR, Box, text_lines
from stepsight.features.private import LOCAL_ADDRESS, private_data

_CONFIDENCE = 0.7  # by rule: it may be made up, or public anyway
_ROWS, _COLUMNS = ("top", "middle", "bottom"), ("left", "centre", "right")


def find(exam: Examination) -> Iterator[Suspicion]:
    """A finding says where the data stands and never what it is, since logs are kept and shared."""
    pictures = {p: exam.inventory.pictures[p[1]] for p in exam.readable if p[1] not in exam.inventory.icons}
    exam.features.prepare((OCR, picture) for picture in pictures.values())
    for placed, picture in pictures.items():
        found = [data for data in private_data(text_lines(picture, exam.features)) if data.kind != LOCAL_ADDRESS]
        if found:
            what = ", ".join(dict.fromkeys(f"{data.kind} ({_where(data.box)})" for data in found))
            message = f"{name_of(placed[1])} seems to show {what}."
            repair = "Cover it with a solid box, and revoke a key. The repository's history keeps the old file."
            yield Suspicion(exam.say.finding(placed, "private", _CONFIDENCE, message, repair), [placed[1]])


def _where(box: Box) -> str:
    left, top, right, bottom = box
    return f"{_ROWS[min(int(1.5 * (top + bottom)), 2)]} {_COLUMNS[min(int(1.5 * (left + right)), 2)]}"
