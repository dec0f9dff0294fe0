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
    """It shows no step: it stands in an introduction or a list of parts, on top of the page, or apart from all text."""


def uses_in(guide: Guide) -> Iterator[Use]:
    placed = guide.placed_photos
    above = [(photo.line or 0) < (guide.steps[index].line or 0) for index, photo in placed if index]
    others_stand_below = bool(above) and not any(above)
    for index, photo in placed:
        step = guide.steps[index]
        is_on_top = others_stand_below and photo.line is not None and photo.line < (step.line or 0)
        yield Use(guide, index, photo, step.aside or is_on_top)
