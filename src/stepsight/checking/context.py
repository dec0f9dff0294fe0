"""A page's context, which a maintainer would look at too: the site's other files, translations and history."""
# ruff: noqa: PTH100 - a link goes by its own name

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from stepsight.errors import InputError
from stepsight.formats.pages.page import Page, read_page
from stepsight.formats.sites.history import History, repository_of
from stepsight.formats.sites.site import Site
from stepsight.formats.sites.usage import Usage
from stepsight.guide import Photo


@dataclass
class Sites:
    """What the pages of one run share. Nothing is read before a finding asks for it."""

    since: str | None = None
    """The revision whose changes are under review."""
    _exchanges: dict[Path, tuple[str, dict[Path, Path]]] = field(default_factory=dict)
    _usages: dict[Path, Usage] = field(default_factory=dict)
    _histories: dict[Path, History] = field(default_factory=dict)
    _states: dict[tuple[Path, Path], str] = field(default_factory=dict)
    originals: dict[Path, Page | None] = field(default_factory=dict)
    """The pages that have translations."""

    def usage(self, top: Path) -> Usage:
        return self._usages.setdefault(top, Usage(top))

    def state(self, usage: Usage, folder: Path) -> str:
        """A digest of the folder's pictures and of which are used. Many pages may share one large folder."""
        if (key := (usage.top, folder)) not in self._states:
            listed = [(file.name, usage.is_used(file)) for file in usage.in_folder(folder)]
            self._states[key] = hashlib.sha256(ascii(listed).encode()).hexdigest()
        return self._states[key]

    def history(self, path: Path) -> History | None:
        top = repository_of(path)
        return self._histories.setdefault(top, History(top)) if top else None

    def exchanges(self, history: History | None) -> tuple[str, dict[Path, Path]]:
        """The commit that `since` stands for, and the files that have exchanged their contents since, both ways."""
        if not (history and self.since):
            return "", {}
        if history.top not in self._exchanges:
            self._exchanges[history.top] = (base := history.base_of(self.since)), history.exchanged_since(base)
        return self._exchanges[history.top]


@dataclass(frozen=True)
class Context:
    page: Page
    site: Site
    sites: Sites
    searched: dict[Path, dict[Path, bool]] = field(default_factory=dict, compare=False)
    """The folders whose other files have had a say."""

    @property
    def file(self) -> Path:
        return Path(self.page.name)

    @cached_property
    def usage(self) -> Usage | None:
        """None for a page that lies in no site, since nobody can say where its uses end."""
        top = self.site.top(absolute(self.file).parent)
        return self.sites.usage(top) if top else None

    @cached_property
    def history(self) -> History | None:
        return self.sites.history(self.file)

    def unused_beside(self, photo: Photo) -> list[Path]:
        return [file for file, is_used in self._beside(photo).items() if not is_used]

    def names_beside(self, photo: Photo) -> list[str]:
        return [file.stem for file in self._beside(photo)]

    def _beside(self, photo: Photo) -> dict[Path, bool]:
        """The pictures of its folder, each with whether the site uses it."""
        if not photo.path:
            return {}
        if (folder := absolute(photo.path).parent) not in self.searched:
            usage = self.usage
            files = usage.in_folder(folder) if usage else []
            self.searched[folder] = {file: file in self._shown or bool(usage and usage.is_used(file)) for file in files}
        return self.searched[folder]

    @cached_property
    def original(self) -> Page | None:
        """The page that this one translates."""
        first = next(iter(self.site.translations(self.file)), self.file)
        if absolute(first) == absolute(self.file):
            return None
        if first not in self.sites.originals:
            self.sites.originals[first] = self._read(first)
        return self.sites.originals[first]

    @cached_property
    def follows_original(self) -> bool:
        """It shows its original's pictures in the same order, so any that is wrong here is wrong there."""
        if not self.original:
            return False
        theirs = (_file_name(photo) for photo in self.original.pictures)
        return all(_file_name(photo) in theirs for photo in self.page.pictures if photo.path)

    def counterpart_in(self, other: Page, photo: Photo) -> Photo | None:
        """The picture at the same place of another language's page, if the two have the same layout."""
        mine, theirs = self.page.pictures, other.pictures
        if len(mine) != len(theirs):
            return None
        return next((twin for own, twin in zip(mine, theirs, strict=True) if own == photo), None)

    def shown(self, file: Path) -> Path:
        """As the paths of the page's own pictures are spelled."""
        return file if self.file.is_absolute() else Path(os.path.relpath(file))

    @cached_property
    def _shown(self) -> set[Path]:
        return {absolute(photo.path) for photo in self.page.pictures if photo.path}

    def _read(self, file: Path) -> Page | None:
        with suppress(InputError):  # it is reported when that page is checked
            return read_page(os.fspath(file), lambda error: None, self.site)
        return None


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _file_name(photo: Photo) -> str:
    return photo.path.name if photo.path else ""
