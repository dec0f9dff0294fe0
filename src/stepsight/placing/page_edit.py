"""A page whose pictures are being changed. Nothing on disk changes until `save`."""

import difflib
import io
import logging
import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from stepsight import limits, progress
from stepsight.errors import InputError, OnError, StepsightError
from stepsight.formats.files import read_bytes
from stepsight.formats.media.assets import BROWSER_SUFFIXES
from stepsight.formats.media.photos import holds_position
from stepsight.formats.reading import split_procedure
from stepsight.formats.writers.revising import Revision, Shown, revised
from stepsight.formats.writers.writable_page import NewPhoto, WritablePage
from stepsight.formats.writing import ANYTHING, Writer
from stepsight.guide import Photo
from stepsight.placing.assets import Addition, Assets
from stepsight.placing.roll import summary

__all__ = ["Changes", "PageEdit", "Shown"]

log = logging.getLogger(__name__)

_NO_LINK_CAN_NAME = re.compile(r"[\\\ud800-\udfff]")  # a backslash, or bytes that are not UTF-8


@dataclass(frozen=True)
class Changes:
    """To the page as it was first read. Steps are counted through its `guides`, from 0."""

    added: Sequence[Addition] = ()
    moved: Mapping[Shown, int] = field(default_factory=dict)
    """With alt text, caption and attributes."""
    replaced: Mapping[Shown, Addition] = field(default_factory=dict)
    """Only the link changes."""
    removed: Collection[Shown] = ()
    """From the page. Its file stays."""
    settled: Collection[Shown] = ()
    """They lose their mark of doubt, as do those that are moved or replaced."""
    no_still: Collection[int] | None = None
    """The steps that are to get no still from a video. None leaves them as they are."""

    def joined(self, later: "Changes") -> "Changes":
        """With the other's new pictures. Of two for one place, this one's counts."""
        return replace(self, added=[*self.added, *later.added], replaced={**later.replaced, **self.replaced})


class PageEdit:
    """Whatever would stop it from being saved is said at once, before any photo is moved by hand."""

    def __init__(self, page: str, assets: Assets | None, writable: bool = True) -> None:
        """`page.md#2` is that procedure alone."""
        page, procedure = split_procedure(page)
        # A page's links count from where it really lies.
        is_linked = os.path.realpath(page) != os.path.normpath(Path(page).absolute())
        name = _from_here(os.path.realpath(page)) if is_linked else page
        self.file, self.assets = Path(name), assets
        self._on_disk = read_bytes(self.file, limits.PAGE_BYTES)
        self._page = WritablePage(self._on_disk, name)
        guides = [replace(guide, id=page + guide.id.removeprefix(name)) for guide in self._page.guides]
        if not guides:
            raise InputError(f"{name}: no steps")
        if procedure is not None and not 1 <= procedure <= len(guides):
            raise InputError(f"{page}#{procedure}: no such procedure; the page has {len(guides)}")
        self.guides = guides if procedure is None else guides[procedure - 1 : procedure]
        self._first = sum(len(guide.steps) for guide in guides[: (procedure or 1) - 1])
        self._steps = [(number, step) for guide in self.guides for number, step in enumerate(guide.steps, 1)]
        own = range(self._first, self._first + len(self._steps))
        self.no_still = frozenset(step - self._first for step in self._page.no_still.values() if step in own)
        self._no_still_elsewhere = {step for step in self._page.no_still.values() if step not in own}
        self._copies_made: set[Path] = set()
        if writable:
            Writer(inputs=()).edit(self.file, self._on_disk)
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

    def changed_on_disk(self) -> bool:
        """Since it was read, or last saved."""
        try:
            return read_bytes(self.file, limits.PAGE_BYTES) != self._on_disk
        except InputError:
            return True

    def diff(self, changes: Changes) -> bytes:
        return patch(self.file, self._on_disk, self._revised(changes)[0])

    def save(self, changes: Changes, writer: Writer | None = None) -> None:
        """A later save takes the place of this one. What `writer` holds is committed with it, or not at all."""
        data, copies = self._revised(changes)
        with writer or Writer(inputs=()) as writer:
            page, made = writer.edit(self.file, self._on_disk), set()
            for path, (new, assets) in progress.track(copies.items(), "Copying photos", len(copies)):
                if writer.add(path, partial(assets.copy, new, path)):
                    made.add(path)
            for path in self._copies_made - copies.keys():
                writer.file(path, ANYTHING).remove()
            if data != self._on_disk:
                page.write(data)
        self._on_disk, self._copies_made = data, (self._copies_made | made) & copies.keys()
        for path, (new, _) in copies.items():
            if path in made and not self.assets and holds_position(new.source):
                log.warning("%s: still holds its GPS position; the page shows a clean copy, %s", new.photo.label, path)
        log.info("%s: %s", self.file, _counted(changes))

    def file_for(self, new: Addition) -> Path:
        """The file that the page links to."""
        return self._file_for(self._retouched(new))

    def _retouched(self, new: Addition) -> Addition:
        return self.assets.retouched(new, self._steps[new.step][1]) if self.assets and not new.as_is else new

    def _file_for(self, new: Addition) -> Path:
        number, step = self._steps[new.step]
        assets = self._assets_for(new)
        path = assets.path(new, number, summary(step)) if assets else new.photo.path
        assert path, "without assets, only files are admitted"
        return self._nearest(path)

    def _assets_for(self, new: Addition) -> Assets | None:
        """Without a folder for copies, one that is needed lies beside its original."""
        if new.as_is or self.assets:
            return None if new.as_is else self.assets
        if new.retouch or new.photo.path is None or holds_position(new.source):
            return Assets((new.photo.path or self.file).parent)
        return None

    def _revised(self, changes: Changes) -> tuple[bytes, dict[Path, tuple[Addition, Assets]]]:
        """The page, and the copies that it shows."""

        def in_page(shown: Shown) -> Shown:
            return self._first + shown[0], shown[1]

        def linked(new: Addition) -> Path:
            path = self._file_for(new := self._retouched(new))
            if assets := self._assets_for(new):
                copies[path] = new, assets
            return path

        copies: dict[Path, tuple[Addition, Assets]] = {}
        replaced = {in_page(at): new for at, new in changes.replaced.items() if at not in changes.removed}
        no_still = {self._first + step for step in changes.no_still or ()} | self._no_still_elsewhere
        revision = Revision(
            added=[
                NewPhoto(self._first + new.step, linked(new), summary(self._steps[new.step][1]), new.doubtful)
                for new in progress.track(changes.added, "Looking at photos", len(changes.added))
            ],
            moved={in_page(shown): self._first + step for shown, step in changes.moved.items()},
            replaced={shown: linked(new) for shown, new in replaced.items()},
            removed=set(map(in_page, changes.removed)),
            settled=set(map(in_page, changes.settled)),
            doubted={shown for shown, new in replaced.items() if new.doubtful},
            no_still=None if changes.no_still is None else no_still,
        )
        # Read afresh: a site remembers its folders' listings, and a save adds files.
        return revised(self._page.with_text(self._page.text), revision), copies

    def _nearest(self, path: Path) -> Path:
        """As it was named or with linked folders resolved, whichever stays closer to the page."""
        spellings = (path, Path(os.path.realpath(path.parent), path.name))
        return min(spellings, key=lambda spelling: _levels_up(spelling, self.file.parent))

    def _can_link_to(self, path: Path) -> bool:
        path = self._nearest(path)
        return _levels_up(path, self.file.parent) < math.inf and self._page.can_link_to(path)


def patch(file: Path, before: bytes, after: bytes) -> bytes:
    """As `git apply` and `patch -p0` take it."""
    old, new = (io.BytesIO(data).readlines() for data in (before, after))
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, os.fsencode(file), os.fsencode(file))
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _counted(changes: Changes) -> str:
    parts: dict[str, Collection[object]] = {
        "added": changes.added,
        "replaced": changes.replaced,
        "moved": changes.moved,
        "removed": changes.removed,
        "settled": changes.settled,
        "marked as unconfirmed": [new for new in (*changes.added, *changes.replaced.values()) if new.doubtful],
    }
    counts = ", ".join(f"{verb}: {len(photos)}" for verb, photos in parts.items() if photos)
    return f"photos {counts}" if counts else "no photo to add"


def _levels_up(path: Path, start: Path) -> float:
    try:
        return Path(os.path.relpath(path, start)).parts.count(os.pardir)
    except ValueError:  # Windows has no path from one drive to another
        return math.inf


def _from_here(path: str) -> str:
    return path if _levels_up(Path(path), Path()) else os.path.relpath(path)
