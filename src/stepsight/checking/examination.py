"""The evidence about one guide, which the kinds of finding share."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from stepsight.checking.duplicates import find_duplicates
from stepsight.checking.findings import Finding
from stepsight.checking.inventory import Comparison, Inventory, Placed, covers
from stepsight.checking.messages import Messages
from stepsight.checking.surroundings import Surroundings
from stepsight.features.store import Features
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide, Photo
from stepsight.models.base import AffinityModel

WRONG_STEP_KINDS = frozenset({"swapped", "misplaced", "foreign"})


class Suspicion(NamedTuple):
    finding: Finding
    photos: list[Photo]
    """Those that it is about. Silencing one of them silences it."""


@dataclass(frozen=True)
class Examination:
    guide: Guide
    inventory: Inventory
    features: Features
    model: AffinityModel | None
    threshold: float
    settings: SiteSettings
    around: Surroundings | None = None
    """None for a guide of a guides file."""
    is_procedure: bool = True
    """False for the parts of a page that give no instructions."""

    @cached_property
    def say(self) -> Messages:
        return Messages(self.guide)

    @cached_property
    def repeats(self) -> list[list[Placed]]:
        """Each group of photos that show the same."""
        photos = self.readable
        groups = find_duplicates([self.inventory.pictures[photo] for _, photo in photos], self.features)
        return [[photos[index] for index in group] for group in groups]

    @cached_property
    def readable(self) -> list[Placed]:
        return [placed for placed in self.guide.placed_photos if placed[1] in self.inventory.pictures]

    @cached_property
    def shown(self) -> Comparison | None:
        """What a model is shown, or None where there is nothing to compare."""
        if not self.is_procedure or self._is_in_pieces or (self.around and self.around.follows_original):
            return None
        shown = self.inventory.comparison(self.guide, lambda placed: placed[1] in self._unfit)
        return shown if len(shown.steps) > 1 and shown.placed else None

    def why_not_shown(self, photo: Photo) -> str:
        """Empty for a photo that a model is shown, and for a broken one, which has its finding."""
        if photo in self.inventory.broken or (self.shown and any(photo == own for _, own in self.shown.photos)):
            return ""
        if not self.is_procedure:
            return f"it stands at no step ({photo.ornament})" if photo.ornament else "it stands at no step"
        if self.around and self.around.original and self.around.follows_original:
            return f"it is compared in {self.around.original.name}, which this page translates"
        if self._is_in_pieces:
            return "most photos of its guide are broken"
        if any(photo == cover for _, cover in covers(self.guide)):
            return "it is a cover, or stands in an introduction or a list of parts"
        return self._unfit.get(photo, "its guide has a single step")

    def silenced(self, photo: Photo) -> frozenset[str]:
        return photo.silenced | self.settings.silenced([self.guide.file, photo.path])

    @cached_property
    def _is_in_pieces(self) -> bool:
        """What is left is then no fair picture of the guide."""
        return sum(photo in self.inventory.broken for _, photo in self.guide.placed_photos) > len(self.readable)

    @cached_property
    def _unfit(self) -> dict[Photo, str]:
        on_top = set(covers(self.guide))
        at_steps = ([photo for index, photo in group if (index, photo) not in on_top] for group in self.repeats)
        # Which of two copies is the wrong one is the duplicate's business.
        unfit = {photo: "its guide repeats it" for group in at_steps if len(group) > 1 for photo in group}
        for _, photo in self.readable:
            if photo in self.inventory.icons:
                unfit[photo] = "it is an icon"
            elif self.silenced(photo) >= WRONG_STEP_KINDS:
                unfit[photo] = "it is silenced"
        return unfit
