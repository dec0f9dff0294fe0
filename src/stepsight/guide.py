"""A guide as stepsight understands it, whatever file it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepsight import limits
from stepsight.errors import InputError


@dataclass(frozen=True)
class Photo:
    """A reference to a photo: `name` as the user or the file gave it, and where that leads."""

    name: str
    path: Path | None = None
    """None where the photo is no local file, such as a URL."""
    line: int | None = None


@dataclass(frozen=True)
class Step:
    title: str = ""
    text: str = ""
    photos: tuple[Photo, ...] = ()
    line: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Keys of the guides format that stepsight does not know, kept for writing back."""


@dataclass(frozen=True)
class Guide:
    id: str
    title: str
    steps: tuple[Step, ...]
    loose_photos: tuple[Photo, ...] = ()
    """Photos that wait to be placed."""
    file: Path | None = None
    line: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not self.steps:
            raise InputError(f"{self.where}: no steps")
        photos = len(self.loose_photos) + sum(len(step.photos) for step in self.steps)
        characters = sum(len(step.title) + len(step.text) for step in self.steps)
        limits.enforce(self.where, len(self.steps), limits.STEPS_PER_GUIDE, "steps")
        limits.enforce(self.where, photos, limits.PHOTOS_PER_GUIDE, "photos")
        limits.enforce(self.where, characters, limits.CHARACTERS_PER_GUIDE, "characters")

    @property
    def where(self) -> str:
        """How a message names this guide."""
        if self.file is None or self.id.startswith(str(self.file)):
            return self.id
        return f"{self.file}{f':{self.line}' if self.line else ''}: guide {self.id}"

    @property
    def placed_photos(self) -> list[tuple[int, Photo]]:
        """Each photo that stands at a step, with that step's index from 0."""
        return [(index, photo) for index, step in enumerate(self.steps) for photo in step.photos]
