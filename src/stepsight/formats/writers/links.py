"""Finds where a page names each picture's file, and changes only that. `--fix` and `--replace` both do it here."""

import html
import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from stepsight.formats.media.photos import SUFFIXES
from stepsight.guide import Photo

Span = tuple[int, int]
Read = Callable[[str], Sequence[Photo]]
"""The pictures that the page would show with this text."""

_ENDINGS = "|".join(sorted(suffix[1:] for suffix in SUFFIXES | {".svg"}))
# What a bracket closes is an alt text or a reference's label.
_ENDING = re.compile(rf"\.(?:{_ENDINGS}|\*)(?![\w-])(?!\](?!\]))", re.IGNORECASE)
_TAG = re.compile(r"stepsight(\d+)x")
_AROUND = 400  # characters, within which a link around a picture names the same file


@dataclass(frozen=True)
class NewLink:
    file: Path
    spellings: Sequence[str]
    """To be tried in turn."""


def link_spans(text: str, pictures: Sequence[Photo], read: Read) -> list[Span | None]:
    """Each picture's, be it in a reference or an import far from it.

    The page is read once more with a number in every file's name, so its reader says which mention is whose.
    """
    points = {found.start() for found in _ENDING.finditer(text) if not _is_substitution(text, found.end())}
    for name in {photo.name for photo in pictures if photo.name and not _ENDING.search(photo.name)}:
        points |= {found.end() for found in re.finditer(re.escape(name), text)} if len(name) < _AROUND else set()
    tagged: dict[object, deque[str]] = defaultdict(deque)
    for photo in read(patched(text, (((at, at), f"stepsight{at}x") for at in points))):
        tagged[_TAG.sub("", photo.name), photo.line].append(photo.name)
    names = (tagged[photo.name, photo.line] for photo in pictures)
    return [_span(text, own.popleft()) if own else None for own in names]


def _is_substitution(text: str, end: int) -> bool:
    """As `|save.png|` is in reStructuredText."""
    return text[end : end + 1] == "|" and bool(re.search(r"\|[^\s|\[(/]+$", text[max(0, end - 200) : end]))


def _span(text: str, tagged_name: str) -> Span | None:
    if not (tag := _TAG.search(tagged_name)):
        return None
    at, before, after = int(tag[1]), tagged_name[: tag.start()], _TAG.sub("", tagged_name[tag.end() :])
    for spell in (str, html.escape, unquote, lambda part: part.replace(" ", "\\ ")):
        if text.endswith(spell(before), 0, at) and text.startswith(spell(after), at):
            return at - len(spell(before)), at + len(spell(after))
    return None


def relinked(text: str, pictures: Sequence[Photo], links: Mapping[int, NewLink], read: Read) -> tuple[str, set[int]]:
    """The new text, and the indices of the pictures that it changes. Read again, it differs in those alone."""
    spans = link_spans(text, pictures, read)
    owned, sharing = sorted(set(filter(None, spans))), defaultdict(set)
    for index, span in enumerate(spans):
        sharing[span].add(index)
    waiting = {
        index: list(link.spellings)
        for index, link in links.items()
        if spans[index] and all(other in links and links[other].file == link.file for other in sharing[spans[index]])
    }
    while waiting := {index: spellings for index, spellings in waiting.items() if spellings}:
        edits = {
            mention: spellings[0]
            for index, spellings in waiting.items()
            for mention in _with_links_around(text, spans[index] or (0, 0), owned)
        }
        after = read(changed := patched(text, edits.items()))
        if len(after) != len(pictures):
            wrong = set(waiting)
        elif not (wrong := {index for index in waiting if not _shows(after[index], links[index].file)}):
            if all(
                new == old for index, (old, new) in enumerate(zip(pictures, after, strict=True)) if index not in waiting
            ):
                return changed, set(waiting)
            wrong = set(waiting)
        for index in wrong:
            del waiting[index][0]
    return text, set()


def _with_links_around(text: str, span: Span, owned: Sequence[Span]) -> list[Span]:
    """A link around a picture, or its `srcset`, is to show the new file too."""
    start, end = span
    at = bisect_left(owned, span)
    first = max(start - _AROUND, owned[at - 1][1] if at else 0)
    last = min(end + _AROUND, owned[at + 1][0] if at + 1 < len(owned) else len(text))
    name = re.escape(text[start:end])
    # None of them reaches past the picture's own markup.
    above = re.compile(rf"""(?:href|srcset|link)=["']?({name})["'\s>][^<>]*>?\s*(?:<[^<>]*)?$""", re.IGNORECASE)
    below = re.compile(
        rf"""[^()\n]*\)(?:\{{[^{{}}]*\}})?\]\(<?({name})[\s>)]"""
        rf"""|[^<>\]]*?(?:href|srcset|link|lightbox|data-[\w-]+)=["']?({name})["'\s>,\]]"""
        rf"""|(?:\s+:[\w-]+:.*)*?\s+:target: +({name})(?!\S)""",
        re.IGNORECASE,
    )
    found = (above.search(text, first, start), below.match(text, end, last))
    return [span, *(one.span(one.lastindex or 0) for one in found if one)]


def _shows(photo: Photo, file: Path) -> bool:
    return bool(photo.path and not photo.flaw and photo.path.resolve() == file.resolve())


def patched(text: str, edits: Iterable[tuple[Span, str]]) -> str:
    """Where spans overlap, all that either covers is replaced."""
    pieces, done = [], 0
    for (start, end), new in sorted(edits):
        pieces += [text[done:start], new]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
