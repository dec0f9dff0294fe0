"""`no-alt`: a reader who cannot see the picture is told nothing of it."""

import re
from collections.abc import Iterator

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.messages import name_of

_PLACEHOLDER = re.compile(
    r"\W*(?:alt(?:[ _-]?text)?|(?:enter )?image(?: description here)?|img|photo|picture|screen ?shot|untitled)?[\W\d]*"
    r"|.*\.(?:jpe?g|png|webp|gif|avif|svg)",
    re.I,
)


def find(exam: Examination) -> Iterator[Suspicion]:
    for placed in exam.guide.placed_photos if exam.around else ():  # a guides file has no place for one
        photo = placed[1]
        is_decoration = photo.ornament and photo.alt == ""  # the right way to mark one
        if not is_decoration and _PLACEHOLDER.fullmatch(alt := (photo.alt or "").strip()):
            lack = f'has only "{alt}" as its alt text' if alt else "has no alt text"
            repair = "Say in a few words what it shows."
            yield Suspicion(exam.say.finding(placed, "no-alt", 1, f"{name_of(photo)} {lack}.", repair), [photo])
