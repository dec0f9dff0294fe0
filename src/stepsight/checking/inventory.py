"""Opens a guide's photos, and sorts them into those that can be looked at, the broken ones and the rest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from stepsight.checking.duplicates import SKETCH
from stepsight.errors import InputError, MissingPhotoError
from stepsight.features.encoder import Array
from stepsight.features.store import Features, Picture
from stepsight.formats.media.drawings import verify_drawing
from stepsight.formats.media.photos import is_drawing
from stepsight.formats.sites.remote import is_remote
from stepsight.guide import Guide, Photo, PhotoSource
from stepsight.models.puzzle import Instruction, instructions

_ICON_PIXELS = 48

Fetch = Callable[[str], Path | None]
"""A remote photo's local copy, or None if it cannot be had just now. Raises `InputError` if it is gone."""
Placed = tuple[int, Photo]


@dataclass(frozen=True)
class Comparison:
    """A guide as a model is shown it: its instructions, and the photos that stand at them."""

    step_indices: list[int]
    steps: tuple[Instruction, ...]
    photos: list[Placed]
    placed: list[tuple[int, Picture]]

    @property
    def at(self) -> Array:
        """[photos]: the step that each stands at."""
        return np.array([step for step, _ in self.placed])


class Inventory:
    def __init__(self, guide: Guide, features: Features, fetch: Fetch | None = None) -> None:
        self.pictures: dict[Photo, Picture] = {}
        self.broken: dict[Photo, InputError] = {}
        self.not_examined: dict[Photo, str] = {}
        """Why not: it is one of the "drawings", "remote" or "embedded"."""
        self._features, self._fetch = features, fetch
        self.sources: dict[Photo, PhotoSource] = {}
        for _, photo in guide.placed_photos:
            try:
                self._open(photo)
            except InputError as error:
                self.broken[photo] = error

    def decode(self) -> None:
        """Finds the files that are there, but hold no whole photo."""
        failures = self._features.prepare((SKETCH, picture) for picture in self.pictures.values())
        for photo, picture in list(self.pictures.items()):
            if picture in failures:
                self.broken[photo] = failures[picture]
                del self.pictures[photo]

    def cause(self, photo: Photo) -> str:
        """Why it is broken. The error names a file, which may be another with the same bytes."""
        message = str(self.broken[photo])
        prefixes = (f"{source}: " for source in self.sources.values())
        return next((message.removeprefix(prefix) for prefix in prefixes if message.startswith(prefix)), message)

    @cached_property
    def icons(self) -> set[Photo]:
        sizes = {photo: self._features.get(SKETCH, picture)["size"] for photo, picture in self.pictures.items()}
        return {photo for photo, size in sizes.items() if size.max() <= _ICON_PIXELS}

    def comparison(self, guide: Guide, left_out: Callable[[Placed], bool] = lambda placed: False) -> Comparison:
        """A step whose photos cannot be seen is left out too, or it would seem to wait for one."""
        skipped = set(covers(guide))
        photos = [p for p in guide.placed_photos if p[1] in self.pictures and p not in skipped and not left_out(p)]
        shown = {index for index, _ in photos}
        indices = [n for n, step in enumerate(guide.steps) if n in shown or not (step.photos or step.aside)]
        position = {index: n for n, index in enumerate(indices)}
        placed = [(position[index], self.pictures[photo]) for index, photo in photos]
        return Comparison(indices, instructions(guide.steps[index] for index in indices), photos, placed)

    def _open(self, photo: Photo) -> None:
        source, drawing = photo.source, is_drawing(photo)
        remote = source is None and is_remote(photo.name)
        if photo.flaw:
            raise MissingPhotoError(photo.flaw)
        if remote and self._fetch and not drawing:
            source = self._fetch(photo.name)
        if source is None:
            self.not_examined[photo] = "drawings" if drawing else "remote" if remote else "embedded"
        elif drawing:
            self.sources[photo] = source
            verify_drawing(source)
            self.not_examined[photo] = "drawings"
        else:
            self.sources[photo] = source
            self.pictures[photo] = self._features.picture(
                replace(photo, path=source) if isinstance(source, Path) else photo
            )


def covers(guide: Guide) -> Iterator[Placed]:
    """The photos that show no step: those of an introduction or a list of parts, and one on top of the page."""
    above = [
        (index, (photo.line or 0) < (guide.steps[index].line or 0)) for index, photo in guide.placed_photos if index
    ]
    others_stand_below = bool(above) and not any(is_above for _, is_above in above)
    for index, photo in guide.placed_photos:
        step = guide.steps[index]
        if step.aside or (others_stand_below and photo.line is not None and photo.line < (step.line or 0)):
            yield index, photo
