"""`missing`: the page's readers get no picture, since its link leads nowhere."""

from collections.abc import Iterator
from dataclasses import replace

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.likely_file import for_broken_link
from stepsight.checking.messages import finding_at
from stepsight.checking.rules.rule import Example, Rule, Sample
from stepsight.errors import MissingPhotoError
from stepsight.guide import Photo

GUESS = 0.2
"""The confidence where the site's own rule is not known: worth a look, and below the default threshold."""


def find(exam: Examination) -> Iterator[Finding]:
    for use in exam.uses:
        if isinstance(exam.inventory.broken.get(photo := use.photo), MissingPhotoError):
            finding = finding_at(use, RULE.name, 1, *_words(photo, exam.inventory.cause(photo)))
            if exam.context and (likely := for_broken_link(photo, exam.context)):
                finding = likely.named_in(finding, photo, exam.context)
            if exam.context and (doubt := exam.context.site.why_unsure(exam.context.file, photo)):
                finding = replace(finding, confidence=GUESS, evidence=(*finding.evidence, doubt), fixable=False)
            yield finding
        elif exam.context and photo.path and photo.path_is_guessed:
            message = f"{photo.name} leads to no file by a known rule, and is taken for {photo.path.as_posix()}."
            doubt = exam.context.site.why_unsure(exam.context.file, photo)
            yield finding_at(use, RULE.name, GUESS, message, "Check the built site.", evidence=[doubt])


def _words(photo: Photo, cause: str) -> tuple[str, str]:
    if photo.flaw:
        return f"{photo.name} {photo.flaw}.", "Correct the link, or put the photo where it leads."
    message = f"{photo.name} does not exist." if photo.path else f"{photo.name} is gone: {cause}."
    return message, "Add the photo, or correct its path."


RULE = Rule(
    name="missing",
    summary="The page names a picture that its readers will not get.",
    details="The [built site](sites.md) lacks it. Without a build: no such file where its generator looks, other "
    "letter case than on disk, markup that the build does not render, or a fetched URL that answers 404 or 410. "
    "[A guess](sites.md#sure-or-a-guess) is only worth a look.",
    is_default=True,
    level="error",
    is_certain=True,
    find=find,
    failing=[Example({"p.md": "![](board.png)"}), Example({"p.md": "![](Board.png)", "board.png": Sample()})],
    passing=[Example({"p.md": "![](board.png)", "board.png": Sample()})],
)
