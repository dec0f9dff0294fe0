"""Compares a page with itself at the commit where the branch began: which step had which picture, then and now."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from stepsight.checking.changes import ChangeKind, PictureChange, Showing
from stepsight.checking.context import Context, absolute
from stepsight.errors import InputError
from stepsight.features.ocr.reader import text_lines
from stepsight.features.private import sensitive_data
from stepsight.features.store import Features
from stepsight.formats.media.photos import is_drawing, open_bytes
from stepsight.formats.pages.blocks import Stand
from stepsight.formats.pages.page import Page
from stepsight.formats.pages.versions import page_at
from stepsight.formats.pages.wording import HEADING_NUMBER, STEP_LABEL
from stepsight.formats.sites.history import History
from stepsight.guide import Photo, Step

_SAME_STEP = 0.5  # the share of words that two versions of a step have in common
_WORD = re.compile(r"\w+(?:[.,:/-]\w+)*")
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\s+oid sha256:([0-9a-f]{64})")


@dataclass(frozen=True, eq=False)
class Shown:
    photo: Photo
    step: Step
    heading: str
    content: str
    """Equal for equal pictures, wherever they lie."""

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Without the step's number, letter case and punctuation, none of which a picture would follow."""
        title = self.step.title
        label = STEP_LABEL.match(title) or HEADING_NUMBER.match(title)
        return tuple(_WORD.findall(f"{title[label.end() if label else 0 :]} {self.step.text}".casefold()))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.words)

    def likeness(self, other: "Shown") -> float:
        return len(self.vocabulary & other.vocabulary) / max(1, len(self.vocabulary | other.vocabulary))


Pair = tuple[Shown | None, Shown | None]

_MATCHES: tuple[tuple[Callable[[Shown], object], float], ...] = (
    (lambda shown: (shown.words, shown.content), 0),
    (lambda shown: (shown.words, shown.photo.name), 0),
    (lambda shown: shown.words or shown, 0),
    (lambda shown: shown.content, 0),
    (lambda shown: shown.photo.name, 0),
    (lambda shown: None, _SAME_STEP),
)
"""What two versions of one place share, the surest first, with the least likeness of their steps.

Words come before contents, so that two links that change places give each step another picture.
"""


def paired(old: list[Shown], new: list[Shown]) -> list[Pair]:
    """Each in exactly one pair, in the order of the new page. What was removed comes last."""
    earlier: dict[Shown, Shown] = {}
    for key, least in _MATCHES:
        taken, waiting = set(earlier.values()), defaultdict[object, list[Shown]](list)
        for shown in old:
            waiting[key(shown)] += [shown] * (shown not in taken)
        for shown in new:
            candidates = [] if shown in earlier else waiting[key(shown)]
            if candidates and (best := max(candidates, key=shown.likeness)).likeness(shown) >= least:
                candidates.remove(best)
                earlier[shown] = best
    taken = set(earlier.values())
    return [*((earlier.get(shown), shown) for shown in new), *((shown, None) for shown in old if shown not in taken)]


@dataclass
class Review:
    context: Context
    history: History
    changed: Collection[Path]
    stand: Stand | None
    features: Features | None
    """With these, an old picture is searched for private data: that may be why it was replaced."""

    def changes(self) -> Iterator[PictureChange]:
        old, new = self._versions()
        were, are = ({shown.words for shown in version} for version in (old, new))
        for before, now in paired(old, new):
            partner = self._partners.get(absolute(now.photo.path)) if now and now.photo.path else None
            if kind := _kind(before, now, were, are):
                is_exchange = kind == "replaced" and partner
                yield PictureChange(
                    "exchanged" if is_exchange else kind,
                    self.context.file.as_posix(),
                    self._showing(before, is_old=True) if before else None,
                    self._showing(now, is_old=False) if now else None,
                    self.context.shown(partner).as_posix() if partner and is_exchange else None,
                )

    @cached_property
    def _base(self) -> str:
        return self.context.sites.exchanges(self.history)[0]

    @cached_property
    def _partners(self) -> dict[Path, Path]:
        return self.context.sites.exchanges(self.history)[1]

    @cached_property
    def _old_file(self) -> Path:
        return self.context.shown(self.history.earlier_name(self.context.file, self._base))

    def _versions(self) -> tuple[list[Shown], list[Shown]]:
        """Both come from the source where that changed, since a build words its steps otherwise."""
        page, site = self.context.page, self.context.site
        if absolute(self.context.file) not in self.changed:
            return self._shown(page, is_old=True), self._shown(page, is_old=False)
        old = page_at(self._old_file, self._base, site, self.stand)
        new = page_at(self.context.file, "", site, self.stand) or page
        return self._shown(old, is_old=True) if old else [], self._shown(new, is_old=False)

    def _shown(self, page: Page, is_old: bool) -> list[Shown]:
        steps = ((step, step.title or title) for title, ways in page.procedures for step in ways[0])
        at = {photo: (step, heading) for step, heading in steps for photo in step.photos}
        places = ((photo, *at.get(photo, (Step(), ""))) for photo in page.pictures)
        return [Shown(photo, step, heading, self._content(photo, is_old)) for photo, step, heading in places]

    def _file_of(self, photo: Photo, is_old: bool) -> Path | None:
        """An old link was followed in today's files, and may have led to one of the same name that is gone."""
        path = self._checked_files.get(photo.name, photo.path) if photo.path else None
        if not (path and is_old) or self._old_data(path) is not None:
            return path
        ending = f"/{photo.name.lstrip('./@~')}"
        gone = sorted(file for file in self.changed if file.name == path.name and not os.path.lexists(file))
        found = next((file for file in gone if file.as_posix().endswith(ending)), gone[0] if gone else None)
        return self.context.shown(found) if found else path

    @cached_property
    def _checked_files(self) -> dict[str, Path]:
        """A build knows them better than a link's spelling does."""
        is_in_place = self._old_file.parent == self.context.file.parent
        pictures = self.context.page.pictures if is_in_place and self.context.site.documents else ()
        return {photo.name: photo.path for photo in pictures if photo.path}

    def _data(self, photo: Photo, is_old: bool) -> bytes | None:
        if (file := self._file_of(photo, is_old)) is None:
            return photo.data
        return self._old_data(file) if is_old else _data_in(file)

    @cached_property
    def _old_data(self) -> Callable[[Path], bytes | None]:
        @lru_cache(maxsize=1)
        def old_data(file: Path) -> bytes | None:
            return self.history.data_at(file, self._base) if absolute(file) in self.changed else _data_in(file)

        return old_data

    def _content(self, photo: Photo, is_old: bool) -> str:
        if (data := self._data(photo, is_old)) is None:
            return photo.name
        pointer = _LFS_POINTER.match(data)
        return pointer[1].decode() if pointer else hashlib.sha256(data).hexdigest()

    def _showing(self, shown: Shown, is_old: bool) -> Showing:
        photo, path = shown.photo, self._file_of(shown.photo, is_old)
        return Showing(
            file=(self._old_file if is_old else self.context.file).as_posix(),
            photo=photo.label,
            path=path.as_posix() if path else None,
            line=photo.line,
            place=photo.place or None,
            heading=shown.heading,
            instruction=" ".join(shown.step.text.split()),
            alt=photo.alt or photo.caption or None,
            commit=self._base if is_old else "",
            is_private=is_old and self._was_private(photo),
        )

    def _was_private(self, photo: Photo) -> bool:
        if self.features and not is_drawing(photo) and (data := self._data(photo, is_old=True)):
            with suppress(InputError):  # then no report can show it either
                lines = text_lines(self.features.picture(Photo(photo.label, data=data)), self.features)
                return bool(sensitive_data(lines))
        return False


def _data_in(file: Path) -> bytes | None:
    with suppress(InputError), open_bytes(file) as stream:
        return stream.read()
    return None


def _kind(
    old: Shown | None, new: Shown | None, were: Collection[tuple[str, ...]], are: Collection[tuple[str, ...]]
) -> ChangeKind | None:
    """`were` and `are` hold the words of the steps with pictures."""
    if old is None or new is None:
        return "added" if new else "removed"
    if old.content != new.content:
        return "replaced"
    if old.words == new.words or new.photo.inline or new.photo.ornament:  # a button's picture suits any wording
        return None
    is_another_step = old.words in are or new.words in were or not old.vocabulary & new.vocabulary
    return "moved" if is_another_step else "reworded"
