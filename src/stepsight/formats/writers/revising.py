"""Moves, replaces, settles and removes the pictures that a page has, and adds new ones."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from stepsight.errors import InputError
from stepsight.formats.writers import extents
from stepsight.formats.writers.links import NewLink, Span, link_spans, patched, relinked
from stepsight.formats.writers.paragraphs import margin
from stepsight.formats.writers.syntax import NO_STILL, UNCONFIRMED, NewPhoto, comments
from stepsight.formats.writers.writable_page import WritablePage
from stepsight.guide import Photo

log = logging.getLogger(__name__)

Shown = tuple[int, int]
"""A picture of a page: the index of its step, counted through all procedures, and its own among that step's."""


@dataclass(frozen=True, kw_only=True)
class Revision:
    added: Sequence[NewPhoto] = ()
    moved: Mapping[Shown, int] = field(default_factory=dict)
    replaced: Mapping[Shown, Path] = field(default_factory=dict)
    removed: Collection[Shown] = ()
    settled: Collection[Shown] = ()
    """They lose their mark of doubt, as do those that are moved or replaced."""
    doubted: Collection[Shown] = ()
    """They get one."""
    no_still: Collection[int] | None = None
    """The steps that are to say that they want no still from a video. None leaves that as it is."""


def revised(page: WritablePage, revision: Revision) -> bytes:
    """Pictures are taken out last, since where steps have no markers it is the pictures that divide them."""
    moved = {shown: step for shown, step in revision.moved.items() if step != shown[0]}
    page = _without_marks(page, {*revision.settled, *revision.moved, *revision.replaced, *revision.removed})
    if revision.replaced:
        page = with_files(page, {_index(page, shown): file for shown, file in revision.replaced.items()})
    page = _with_marks(page, revision.doubted)
    if revision.no_still is not None:
        page = _with_no_still(page, set(revision.no_still))
    markup = _Markup(page)
    carried = [
        NewPhoto(step, Path(), "", markup=markup.lifted(shown), name=_photo(page, shown).name)
        for shown, step in sorted(moved.items())
        if shown not in revision.removed
    ]
    grown = page.with_text(page.text_with([*carried, *revision.added])) if carried or revision.added else page
    return _without(grown, [_again(page, grown, shown) for shown in {*moved, *revision.removed}]).data


def with_files(page: WritablePage, files: Mapping[int, Path]) -> WritablePage:
    """Each of these of its `pictures` shows another file. Only the links change."""
    links = {index: NewLink(file, page.links_to(file, page.pictures[index])) for index, file in files.items()}
    text, done = relinked(page.text, page.pictures, links, page.pictures_in)
    for index in sorted(files.keys() - done):
        raise _cannot(page, page.pictures[index], f"replaced by {files[index].name}")
    return page.with_text(text)


class _Markup:
    def __init__(self, page: WritablePage) -> None:
        self._page = page

    def own(self, shown: Shown, verb: str) -> Span:
        page, photo = self._page, _photo(self._page, shown)
        link, line = self._links[_index(page, shown)], min(photo.line or 1, len(page.lines))
        if not (span := link and extents.own_markup(page.text, page.format, link, self._lines[line - 1])):
            raise _cannot(page, photo, verb)
        return span

    def whole(self, shown: Shown) -> Span:
        text = self._page.text
        span = extents.wrapped(text, self.own(shown, "taken from its place"))
        return extents.captioned(text, span, _photo(self._page, shown))

    def lifted(self, shown: Shown) -> str:
        return extents.lifted(self._page.text, self.whole(shown))

    @cached_property
    def _links(self) -> list[Span | None]:
        return link_spans(self._page.text, self._page.pictures, self._page.pictures_in)

    @cached_property
    def _lines(self) -> list[Span]:
        ends = list(accumulate(map(len, self._page.lines)))
        return list(zip([0, *ends], ends, strict=False))


def _without_marks(page: WritablePage, settled: Collection[Shown]) -> WritablePage:
    """The reader says whose each mark is: as a rule the first is the first doubtful picture's, and so on."""
    indices = {_index(page, shown) for shown in settled if _photo(page, shown).unconfirmed}
    if not indices:
        return page
    doubtful = [index for index, photo in enumerate(page.pictures) if photo.unconfirmed]
    marks = [extents.with_its_room(page.text, span) for span in comments(page.text, UNCONFIRMED)]

    def still_doubtful(spans: Sequence[Span]) -> set[int]:
        return {n for n, photo in enumerate(page.pictures_in(_cut(page.text, spans))) if photo.unconfirmed}

    if len(marks) == len(doubtful):
        chosen = [mark for mark, index in zip(marks, doubtful, strict=True) if index in indices]
    else:  # one stands twice, or in a listing
        chosen = [mark for mark in marks if still_doubtful([other for other in marks if other != mark]) & indices]
    for index in still_doubtful(chosen) ^ (set(doubtful) - indices):
        raise _cannot(page, page.pictures[index], "settled")
    return page.with_text(_cut(page.text, chosen))


def _with_marks(page: WritablePage, doubted: Collection[Shown]) -> WritablePage:
    if not doubted:
        return page
    markup, text, edits = _Markup(page), page.text, []
    mark, newline = page.syntax.comment(UNCONFIRMED), "\r\n" if "\r\n" in page.text else "\n"
    for shown in doubted:
        own = markup.own(shown, "marked as doubtful")
        start, end = extents.wrapped(text, own)
        first = extents.line_start(text, start)
        if page.syntax.MARKS_ABOVE or "\n" in text[own[0] : end]:
            indent = margin(text[first:start])
            edits.append(((first, first), indent + mark + newline * (2 if page.format == "rst" else 1)))
        else:
            edits.append(((end, end), f" {mark}"))
    marked = page.with_text(patched(text, edits))
    for shown in doubted:
        if _shape(marked) != _shape(page) or not _photo(marked, shown).unconfirmed:
            raise _cannot(page, _photo(page, shown), "marked as doubtful")
    return marked


def _with_no_still(page: WritablePage, wanted: set[int]) -> WritablePage:
    if gone := [extents.with_its_room(page.text, at) for at, step in page.no_still.items() if step not in wanted]:
        page = page.with_text(_cut(page.text, gone))
    for step in sorted(wanted - set(page.no_still.values())):
        trials = map(page.with_text, page.syntax.commented(page.steps[step], NO_STILL))
        if not (
            fit := next((new for new in trials if step in new.no_still.values() and _shape(new) == _shape(page)), None)
        ):
            raise InputError(f"{page.name}:{page.steps[step].line}: no comment fits this step, so nothing was written")
        page = fit
    return page


def _without(page: WritablePage, leaving: Collection[Shown]) -> WritablePage:
    if not leaving:
        return page
    markup, text = _Markup(page), page.text
    for span in sorted(map(markup.whole, leaving), reverse=True):  # one at a time, since neighbours share empty lines
        text = _cut(text, [extents.with_its_room(text, span)])
    photos = [_photo(page, shown) for shown in leaving]
    left = Counter(photo.name for photo in page.pictures) - Counter(photo.name for photo in photos)
    if Counter(photo.name for photo in page.pictures_in(text)) != left:
        raise _cannot(page, photos[0], "taken from its place")
    after = page.with_text(text)
    if [len(guide.steps) for guide in after.guides] != [len(guide.steps) for guide in page.guides]:
        log.warning("%s: without %s its steps are divided differently", page.name, photos[0].label)
    return after


def _again(before: WritablePage, after: WritablePage, shown: Shown) -> Shown:
    """The same picture, once others have been put in."""
    photo, (step, index) = _photo(before, shown), shown
    if len(after.steps) == len(before.steps):
        rank = [other.name for other in before.steps[step].photos[:index]].count(photo.name)
        alike = [at for at in _named(after, photo.name) if at[0] == step][rank : rank + 1]
    else:
        alike = list(_named(after, photo.name))
    if len(alike) != 1:
        raise _cannot(before, photo, "taken from its place")
    return alike[0]


def _named(page: WritablePage, name: str) -> Iterator[Shown]:
    return ((at, n) for at, step in enumerate(page.steps) for n, photo in enumerate(step.photos) if photo.name == name)


def _photo(page: WritablePage, shown: Shown) -> Photo:
    return page.steps[shown[0]].photos[shown[1]]


def _index(page: WritablePage, shown: Shown) -> int:
    photo = _photo(page, shown)
    alike = [index for index, other in enumerate(page.pictures) if other == photo]
    return next((index for index in alike if page.pictures[index] is photo), alike[0])


def _shape(page: WritablePage) -> list[list[str]]:
    return [[photo.name for photo in step.photos] for step in page.steps]


def _cut(text: str, spans: Sequence[Span]) -> str:
    return patched(text, ((span, "") for span in spans))


def _cannot(page: WritablePage, photo: Photo, what: str) -> InputError:
    return InputError(f"{page.name}:{photo.line}: {photo.label} cannot be {what} here; nothing was written")
