"""`private`: a picture shows an e-mail address, a key or a public IP address."""

from collections.abc import Iterator

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.rules.rule import Example, Rule, Sample
from stepsight.features.ocr.reader import OCR, Box, text_lines
from stepsight.features.private import sensitive_data

_CONFIDENCE = 0.7  # by rule: it may be made up, or public anyway
_ROWS, _COLUMNS = ("top", "middle", "bottom"), ("left", "centre", "right")


def find(exam: Examination) -> Iterator[Finding]:
    """A finding says where the data stands and never what it is, since logs are kept and shared."""
    pictures = {u: exam.inventory.pictures[u.photo] for u in exam.readable if u.photo not in exam.inventory.icons}
    exam.features.prepare((OCR, picture) for picture in pictures.values())
    for use, picture in pictures.items():
        found = sensitive_data(text_lines(picture, exam.features))
        if found:
            what = ", ".join(dict.fromkeys(f"{data.kind} ({_where(data.box)})" for data in found))
            message = f"{name_of(use.photo)} seems to show {what}."
            repair = "Cover it with a solid box, and revoke a key. The repository's history keeps the old file."
            yield finding_at(use, RULE.name, _CONFIDENCE, message, repair)


def _where(box: Box) -> str:
    left, top, right, bottom = box
    return f"{_ROWS[min(int(1.5 * (top + bottom)), 2)]} {_COLUMNS[min(int(1.5 * (left + right)), 2)]}"


RULE = Rule(
    name="private",
    summary="The picture seems to show an e-mail address, a key, a token or a public IP address.",
    details="An aid: it misses some, and reports made-up ones. The data is never printed, "
    "and no report shows the picture.",
    needs="words",
    find=find,
    failing=[Example({"p.md": "![](form.png)", "form.png": Sample(("jo.bloggs@fastmail.com", "Save"))})],
    passing=[Example({"p.md": "![](form.png)", "form.png": Sample(("admin@example.org", "Save"))})],
)
