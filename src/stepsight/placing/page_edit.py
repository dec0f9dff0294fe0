"""A Markdown page that photos are being put into. Nothing on disk changes until `save`."""

import difflib
import io
import logging
import math
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stepsight import limits, progress
from stepsight.errors import InputError, OnError, StepsightError
from stepsight.formats.files import read_bytes, write_atomically
from stepsight.formats.media.assets import BROWSER_SUFFIXES
from stepsight.formats.writers.writable_page import NewPhoto, WritablePage
from stepsight.guide import Photo
from stepsight.placing.assets import Addition, Assets
from stepsight.placing.roll import summary

log = logging.getLogger(__name__)

_NO_LINK_CAN_NAME = re.compile(r"[\\\ud800-\udfff]")  # a backslash, or bytes that are not UTF-8


class PageChangedError(StepsightError):
    """The page on disk is no longer the one that was read."""


class PageEdit:
    """Whatever would stop it from being saved is said at once, before any photo is moved by hand."""

    def __init__(self, page: str, assets: Assets | None, writable: bool = True) -> None:
        # A page's links count from where it really lies.
        is_linked = os.path.realpath(page) != os.path.normpath(Path(page).absolute())
        name = _from_here(os.path.realpath(page)) if is_linked else page
        self.file, self.assets = Path(name), assets
        self._on_disk = read_bytes(self.file, limits.PAGE_BYTES)
        self._page = WritablePage(self._on_disk, name)
        self.guides = [replace(guide, id=page + guide.id.removeprefix(name)) for guide in self._page.guides]
        self._steps = [(number, step) for guide in self.guides for number, step in enumerate(guide.steps, 1)]
        self._copies_made: set[Path] = set()
        if writable:
            self._require_writable()
        if assets and not self._can_link_to(assets.folder / "a.jpg"):
            where = "outside the page's site or repository, or not published with it, so readers would not find it"
            raise StepsightError(f"{assets.folder}: {where}")
        if assets:
            assets.warn_of(photo for _, step in self._steps for photo in step.photos)

    def admit(self, photos: Sequence[Photo], on_error: OnError) -> list[Photo]:
        """Those that the page can show. What holds for a whole roll is refused; one odd name is only reported."""
        if self.assets:
            return list(photos)
        admitted = []
        for photo in photos:
            if (path := photo.path) is None or photo.data is not None:
                raise StepsightError(f"{photo.label}: not a file that the page could link to; add --assets DIR")
            if not os.path.lexists(path):  # reported when it is read
                admitted.append(photo)
            elif path.suffix.lower() not in BROWSER_SUFFIXES:
                raise StepsightError(f"{path}: browsers do not show this format; add --assets DIR to convert it")
            elif _NO_LINK_CAN_NAME.search(path.as_posix()):
                on_error(InputError(f"{path}: left out, no link can spell this name; rename it, or add --assets DIR"))
            elif not self._can_link_to(path):
                where = "not published under this name, or outside the page's site or repository"
                raise StepsightError(f"{path}: {where}; add --assets DIR to copy it in")
            else:
                admitted.append(photo)
        return admitted

    def diff(self, additions: Sequence[Addition]) -> bytes:
        """A patch, as `git apply` and `patch -p0` take it."""
        written = self._page.with_photos([self._link(new) for new in additions])
        old, new = (io.BytesIO(data).readlines() for data in (self._on_disk, written))
        name = os.fsencode(self.file)
        lines = difflib.diff_bytes(difflib.unified_diff, old, new, name, name)
        return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)

    def save(self, additions: Sequence[Addition]) -> None:
        """A later save takes the place of this one."""
        links = [self._link(new) for new in progress.track(additions, "Looking at photos", len(additions))]
        data = self._page.with_photos(links)
        self._require_unchanged()
        made = set()
        try:
            for new, link in progress.track(zip(additions, links, strict=True), "Copying photos", len(links)):
                if self.assets and not link.path.exists():
                    write_atomically(link.path, self.assets.copy(new, link.path))
                    made.add(link.path)
            if data != self._on_disk:
                self._require_unchanged()  # the copies took a while
                self._require_writable()
                write_atomically(self.file, data)
        except BaseException:
            _remove(made)
            raise
        self._on_disk = data
        linked = {link.path for link in links}
        _remove(self._copies_made - linked)
        self._copies_made = (self._copies_made | made) & linked
        log.info("%s: %s", self.file, f"photos added: {len(links)}" if links else "no photo to add")

    def _link(self, new: Addition) -> NewPhoto:
        number, step = self._steps[new.step]
        path = self.assets.path(new, number, summary(step)) if self.assets else new.photo.path
        assert path, "without assets, only files are admitted"
        return NewPhoto(new.step, self._nearest(path), summary(step))

    def _nearest(self, path: Path) -> Path:
        """As it was named or with linked folders resolved, whichever stays closer to the page."""
        spellings = (path, Path(os.path.realpath(path.parent), path.name))
        return min(spellings, key=lambda spelling: _levels_up(spelling, self.file.parent))

    def _can_link_to(self, path: Path) -> bool:
        path = self._nearest(path)
        return _levels_up(path, self.file.parent) < math.inf and self._page.can_link_to(path)

    def _require_unchanged(self) -> None:
        if not self.file.exists() or read_bytes(self.file, limits.PAGE_BYTES) != self._on_disk:
            raise PageChangedError(f"{self.file}: changed on disk since it was read, so nothing was written")

    def _require_writable(self) -> None:
        # Replacing a file asks no leave of the file itself, and root may write to any.
        if not self.file.stat().st_mode & 0o222 or not os.access(self.file, os.W_OK):
            raise StepsightError(f"{self.file}: read-only, so nothing was written")
        if not os.access(self.file.resolve().parent, os.W_OK):
            raise StepsightError(f"{self.file}: its folder is read-only, so nothing was written")


def _levels_up(path: Path, start: Path) -> float:
    try:
        return Path(os.path.relpath(path, start)).parts.count(os.pardir)
    except ValueError:  # Windows has no path from one drive to another
        return math.inf


def _from_here(path: str) -> str:
    return path if _levels_up(Path(path), Path()) else os.path.relpath(path)


def _remove(files: set[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
