"""The evidence about one guide, which the kinds of finding share."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from stepsight.checking.duplicates import find_duplicates
from stepsight.checking.findings import Finding
from stepsight.checking.inventory import Inventory, Placed
from stepsight.checking.messages import Messages
from stepsight.features.store import Features
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide, Photo
from stepsight.models.base import AffinityModel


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

    @cached_property
    def say(self) -> Messages:
        return Messages(self.guide)

    @cached_property
    def repeats(self) -> list[list[Placed]]:
        """Each group of photos that show the same."""
        photos = [placed for placed in self.guide.placed_photos if placed[1] in self.inventory.pictures]
        groups = find_duplicates([self.inventory.pictures[photo] for _, photo in photos], self.features)
        return [[photos[index] for index in group] for group in groups]

    def silenced(self, photo: Photo) -> frozenset[str]:
        return photo.silenced | self.settings.silenced([self.guide.file, photo.path])
