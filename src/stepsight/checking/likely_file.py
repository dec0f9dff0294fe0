"""Which file a wrong link was meant to name."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from stepsight.checking.context import Context, absolute
from stepsight.checking.findings import Finding
from stepsight.checking.names import Vocabulary, description_of, numbered, stem_of, words_of
from stepsight.formats.pages.page import SUFFIXES as PAGE_SUFFIXES
from stepsight.guide import Photo, Step

_ALIKE_IN_SPELLING = 0.7
_NAMED_BY_THE_TEXT = 0.55
_LEAD = 0.25
_ANY_GUIDES_FOLDER = re.compile(r"(?i)_?(image|img|pic(ture)?|photo|fig(ure)?|screenshot|asset|media|static|file)s?")
_OPENING_CHARACTERS = 200


@dataclass(frozen=True)
class LikelyFile:
    file: Path
    reason: str
    is_sure: bool = False
    is_hint: bool = False
    """Such a file is often there by chance."""

    def named_in(self, finding: Finding, photo: Photo, around: Context) -> Finding:
        shown = around.shown(self.file).as_posix()
        link = self.is_sure and (photo.repair or around.site.link_to(around.file, self.file, photo))
        return replace(
            finding,
            repair=f"Change the link to {link}." if link else f"{finding.repair} {shown} may be the one.",
            evidence=(*finding.evidence, *filter(None, [self.reason])),
            likely_file=shown,
            fixable=bool(link),
        )


def for_broken_link(photo: Photo, around: Context) -> LikelyFile | None:
    return next(_for_broken_link(absolute(photo.path), photo, around), None) if photo.path else None


def _for_broken_link(wanted: Path, photo: Photo, around: Context) -> Iterator[LikelyFile]:
    """The best reason first."""
    if photo.flaw and wanted.is_file():
        yield LikelyFile(wanted, "", is_sure=True)
    if around.history and (moved := around.history.moved_to(wanted)):
        yield LikelyFile(moved, "Git records that the file was moved there.", is_sure=True)
    if not (usage := around.usage):
        return
    namesakes = usage.named(wanted.name)
    converted = [file for file in usage.in_folder(wanted.parent) if file.stem.casefold() == wanted.stem.casefold()]
    if len(converted) == 1:
        yield LikelyFile(converted[0], f"{converted[0].name} differs only in its ending.", is_sure=True)
    if len(namesakes) == 1:
        # Any guide may have a 3.jpg or an overview.png, so the name must say more than that.
        folder = wanted.parent.name
        is_telling = namesakes[0].parent.name == folder and not _ANY_GUIDES_FOLDER.fullmatch(folder)
        if words := len(words_of(wanted.stem)) + is_telling:
            is_sure = words > 1 and not _is_another_guides(namesakes[0], around)
            yield LikelyFile(namesakes[0], "It is the site's only file of that name.", is_sure=is_sure)
    yield from _as_in_the_original(photo, around)
    unused = {file.stem: file for file in around.unused_beside(photo)}
    for stem in difflib.get_close_matches(wanted.stem, unused, 1, _ALIKE_IN_SPELLING):
        yield LikelyFile(unused[stem], f"{unused[stem].name} lies unused in that folder, and is spelled much the same.")


def _is_another_guides(file: Path, around: Context) -> bool:
    """It lies with pages that are not this one's neighbours, as `printer/images/main-menu.png` does."""
    for folder in takewhile(lambda folder: folder not in absolute(around.file).parents, file.parents):
        if any(other.suffix.lower() in PAGE_SUFFIXES for other in folder.iterdir()):
            return True
    return False


def _as_in_the_original(photo: Photo, around: Context) -> Iterator[LikelyFile]:
    twin = around.original and around.counterpart_in(around.original, photo)
    if twin and twin.path and photo.path and twin.path.name != photo.path.name:
        own_copy = absolute(photo.path).with_name(twin.path.name)
        for file in filter(Path.is_file, (own_copy, absolute(twin.path))):
            yield LikelyFile(file, f"The page that this one translates shows {twin.path.name} here.")


def in_place_of(photo: Photo, step: Step, around: Context) -> LikelyFile | None:
    """A file that fits the place of a suspect picture better than it does."""
    unused = around.unused_beside(photo)
    by_number, by_words = _next_in_series(photo, unused, around), _described(photo, step, unused, around)
    if by_number and by_words and by_number.file == by_words.file:
        return LikelyFile(by_number.file, f"{by_number.reason} {by_words.reason}", is_sure=True)
    return by_number or by_words or next(_as_in_the_original(photo, around), None)


def _next_in_series(photo: Photo, unused: list[Path], around: Context) -> LikelyFile | None:
    pictures = [other for other in around.page.pictures if other is photo or not (other.ornament or other.inline)]
    index = next((n for n, other in enumerate(pictures) if other is photo), None)
    if index is None:
        return None
    before, after = (numbered(stem_of(pictures[n]) if 0 <= n < len(pictures) else "") for n in (index - 1, index + 1))
    # Another size or format of a picture that the page shows is not the next one.
    shown = {numbered(stem_of(other)) for other in pictures}
    free = {file: own for file in unused if (own := numbered(file.stem)) not in shown}
    follow = [file for file, own in free.items() if own.follows(before)]
    between = [file for file in follow if after.follows(free[file])]
    if len(between) == 1:
        return LikelyFile(
            between[0], f"{between[0].name} lies unused beside it, and fills the gap in the numbering.", is_sure=True
        )
    if len(beside := follow or [file for file, own in free.items() if after.follows(own)]) == 1:
        return LikelyFile(
            beside[0], f"{beside[0].name} lies unused beside it, and continues the numbering.", is_hint=True
        )
    return None


def _described(photo: Photo, step: Step, unused: list[Path], around: Context) -> LikelyFile | None:
    if not unused:
        return None
    names = Vocabulary(around.names_beside(photo))
    own, opening = stem_of(photo), f"{step.title} {step.text[:_OPENING_CHARACTERS]}"
    for label, text, source in (
        (description_of(photo), description_of(photo), "alt text or caption"),
        (step.title, opening, "heading"),
    ):
        # What sets the file apart from the one that is shown must be in the label itself.
        fitting = [file for file in unused if words_of(label) & (words_of(file.stem) - words_of(own))]
        *shares, own_share = names.shares([*(file.stem for file in fitting), own], [text])[:, 0]
        if shares and max(shares) >= max(_NAMED_BY_THE_TEXT, own_share + _LEAD):
            file = fitting[shares.index(max(shares))]
            return LikelyFile(file, f"{file.name} lies unused beside it, and is named as its {source} says.")
    return None
