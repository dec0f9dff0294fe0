"""`no-alt`: a reader who cannot see the picture is told nothing of it."""

import re
from collections.abc import Iterator

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.rules.rule import Example, Rule, Sample
from stepsight.formats.pages.elements import VARIANT
from stepsight.formats.pages.front_matter import FRONT_MATTER

_PLACEHOLDER = re.compile(
    r"\W*(?:alt(?:[ _-]?text)?|(?:enter )?image(?: description here)?|img|photo|picture|screen ?shot|untitled)?[\W\d]*"
    r"|.*\.(?:jpe?g|png|webp|gif|avif|svg)",
    re.I,
)


def find(exam: Examination) -> Iterator[Finding]:
    for use in exam.uses if exam.context else ():  # a guides file has no place for one
        photo = use.photo
        is_decoration = photo.ornament and photo.alt == ""  # the right way to mark one
        if photo.ornament in (VARIANT, FRONT_MATTER):  # their markup has no place for one
            continue
        if not is_decoration and _PLACEHOLDER.fullmatch(alt := (photo.alt or "").strip()):
            lack = f'has only "{alt}" as its alt text' if alt else "has no alt text"
            repair = "Say in a few words what it shows."
            yield finding_at(use, RULE.name, 1, f"{name_of(photo)} {lack}.", repair)


RULE = Rule(
    name="no-alt",
    summary="The picture has no alt text.",
    details='Or one such as "image" or a file\'s name. An icon or a badge may have an empty one.',
    is_certain=True,
    find=find,
    failing=[Example({"p.md": f"![{alt}](a.png)", "a.png": Sample()}) for alt in ("", "image", "a.png")],
    passing=[Example({"p.md": "![A sanded board](a.png)", "a.png": Sample()})],
)
