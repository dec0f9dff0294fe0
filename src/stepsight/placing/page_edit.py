"""A Markdown page that photos are being put into. Nothing on disk changes until `save`."""

import difflib
import io
import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from stepsight import limits, progress
from stepsight.errors import InputError, StepsightError
from stepsight.formats.files import read_bytes, write_atomically
from stepsight.formats.media.assets import BROWSER_SUFFIXES, asset_name, web_copy
from stepsight.formats.writers.markdown import NewPhoto, WritablePage
from stepsight.guide import Guide
from stepsight.placing.roll import Roll, Solution, summary

log = logging.getLogger(__name__)


class PageChangedError(StepsightError):
    """The page on disk is no longer the one that was read."""


class PageEdit:
    """Whatever would stop it from being saved is said at once, before any photo is moved by hand."""

    def __init__(
        self, page: str, assets: Path | None, make_roll: Callable[[Sequence[Guide]], Roll], writable: bool = True
    ) -> None:
        self.file, self.assets = Path(page), assets
        self._on_disk = read_bytes(self.file, limits.PAGE_BYTES)
        self._page = WritablePage(self._on_disk, page)
        self._copies_made: set[Path] = set()
        if writable:
            self._require_writable()
        if assets and assets.exists() and not assets.is_dir():
            raise InputError(f"{assets}: not a folder")
        if assets and not self._page.can_link_to(assets / "a.jpg"):
            raise StepsightError(f"{assets}: outside the page's site or repository, where readers would not find it")
        self.roll = make_roll(self._page.guides)
        for photo in () if assets else self.roll.photos:
            if (path := photo.path) is None or photo.data is not None:
                raise StepsightError(f"{photo.label}: not a file that the page could link to; add --assets DIR")
            if path.suffix.lower() not in BROWSER_SUFFIXES:
                raise StepsightError(f"{path}: browsers do not show this format; add --assets DIR to convert it")
            if not self._page.can_link_to(path):
                raise StepsightError(f"{path}: outside the page's site or repository; add --assets DIR to copy it in")

    def diff(self, solution: Solution) -> bytes:
        """A patch, as `git apply` and `patch -p0` take it."""
        old, new = (io.BytesIO(data).readlines() for data in (self._on_disk, self._written(self._links(solution))))
        name = os.fsencode(self.file)
        lines = difflib.diff_bytes(difflib.unified_diff, old, new, name, name)
        return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)

    def save(self, solution: Solution) -> int:
        """Returns how many photos were added. A later save takes the place of this one."""
        links = self._links(solution)
        data = self._written(links)
        self._require_unchanged()
        made = set()
        try:
            for index, link in progress.track(links.items(), "Copying photos", len(links)) if self.assets else ():
                if not link.path.exists():
                    write_atomically(link.path, web_copy(self.roll.source(index), link.path.suffix))
                    made.add(link.path)
            if data != self._on_disk:
                self._require_unchanged()  # the copies took a while
                self._require_writable()
                write_atomically(self.file, data)
        except BaseException:
            _remove(made)
            raise
        self._on_disk = data
        linked = {link.path for link in links.values()}
        _remove(self._copies_made - linked)
        self._copies_made = (self._copies_made | made) & linked
        log.info("%s: %s", self.file, f"photos added: {len(links)}" if links else "no photo to add")
        return len(links)

    def _links(self, solution: Solution) -> dict[int, NewPhoto]:
        links = {}
        for index, step in solution.placed.items():
            if index not in self.roll.in_guide:
                words, source = summary(self.roll.steps[step]), self.roll.source(index)
                if self.assets:
                    number, digest = self.roll.numbers[step][1], self.roll.pictures[index].digest
                    source = self.assets / asset_name(number, words, source, digest)
                assert isinstance(source, Path), "without assets, only files were let in"
                links[index] = NewPhoto(step, source, words)
        return links

    def _written(self, links: dict[int, NewPhoto]) -> bytes:
        return self._page.with_photos(list(links.values()))

    def _require_unchanged(self) -> None:
        if not self.file.exists() or read_bytes(self.file, limits.PAGE_BYTES) != self._on_disk:
            raise PageChangedError(f"{self.file}: changed on disk since it was read, so nothing was written")

    def _require_writable(self) -> None:
        # Replacing a file asks no leave of the file itself, and root may write to any.
        if not self.file.stat().st_mode & 0o222 or not os.access(self.file, os.W_OK):
            raise StepsightError(f"{self.file}: read-only, so nothing was written")
        if not os.access(self.file.resolve().parent, os.W_OK):
            raise StepsightError(f"{self.file}: its folder is read-only, so nothing was written")


def _remove(files: set[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
