"""Opens a guide's photos, and sorts them into those that can be looked at, the broken ones and the rest."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from stepsight.checking.duplicates import SKETCH
from stepsight.errors import InputError, MissingPhotoError
from stepsight.features.store import Features, Picture
from stepsight.formats.media.drawings import Drawing, read_drawing
from stepsight.formats.media.photos import is_drawing
from stepsight.formats.sites.remote import is_remote
from stepsight.guide import Guide, Photo, PhotoSource

_ICON_PIXELS = 48

Fetch = Callable[[str], Path | None]
"""A remote photo's local copy, or None if it cannot be had just now. Raises `InputError` if it is gone."""


class Inventory:
    def __init__(self, guide: Guide, features: Features, fetch: Fetch | None = None) -> None:
        self.pictures: dict[Photo, Picture] = {}
        self.drawings: dict[Photo, Drawing] = {}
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
        return {photo for photo, size in self._sizes.items() if max(size) <= _ICON_PIXELS}

    @cached_property
    def buttons(self) -> set[Photo]:
        """Those that are no larger than one control."""
        return {photo for photo, (width, height) in self._sizes.items() if width < 256 and height <= 2 * _ICON_PIXELS}

    @cached_property
    def _sizes(self) -> dict[Photo, list[int]]:
        return {photo: self._features.get(SKETCH, picture)["size"].tolist() for photo, picture in self.pictures.items()}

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
            self.drawings[photo] = read_drawing(source)
            if not self.drawings[photo].lines:
                self.not_examined[photo] = "drawings"
        else:
            self.sources[photo] = source
            self.pictures[photo] = self._features.picture(
                replace(photo, path=source) if isinstance(source, Path) else photo
            )
