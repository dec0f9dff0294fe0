"""Where a page shows its pictures."""

from collections.abc import Iterator
from dataclasses import dataclass

from stepsight.guide import Guide, Photo, Step


@dataclass(frozen=True, eq=False)
class Place:
    """A step of one of a page's procedures."""

    guide: Guide
    index: int

    @property
    def step(self) -> Step:
        return self.guide.steps[self.index]


@dataclass(frozen=True, eq=False)
class Use(Place):
    """One showing of a picture. A picture that a page repeats has several."""

    photo: Photo
    is_cover: bool = False
    """It shows no step: it stands in an introduction or a list of parts, on top of the page or a tab, or by no text."""


def uses_in(guide: Guide) -> Iterator[Use]:
    placed = guide.placed_photos
    above = [(photo.line or 0) < (guide.steps[index].line or 0) for index, photo in placed if index]
    others_stand_below, most_stand_below = bool(above) and not any(above), 2 * sum(above) <= len(above) > 0
    alternative = ""
    for index, photo in placed:
        step, opens_a_tab = guide.steps[index], photo.alternative not in ("", alternative)
        is_above, alternative = photo.line is not None and photo.line < (step.line or 0), photo.alternative
        is_on_top = is_above and (others_stand_below or (opens_a_tab and most_stand_below))
        yield Use(guide, index, photo, step.aside or is_on_top)
