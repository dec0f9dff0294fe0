"""A Word file as Markdown, with all the text that it shows."""

import logging
import re
import textwrap
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from stepsight.formats.word.content import (
    Block,
    Inline,
    ItemList,
    Note,
    Paragraph,
    Picture,
    Span,
    Table,
    joined,
    paragraphs_in,
)
from stepsight.formats.word.reader import read_word
from stepsight.formats.writers.draft_page import GAP, escaped
from stepsight.formats.writers.photo_markup import as_text

log = logging.getLogger(__name__)

_SAFE_LINK = re.compile(r"(https?|mailto|tel|ftp):|[^:\\]*$", re.IGNORECASE)
_DELIMITERS = {"strong": "**", "em": "*"}
_ICON_PIXELS = 48
_BREAK = "<br />"
_LEFT_OUT = f"({GAP}: add this picture.)"

SavePicture = Callable[[bytes, str], str | None]
"""Gets a picture and its usual suffix, and gives the link to it, or None if it is left out."""


def word_as_markdown(data: bytes, file: Path, save: SavePicture, censor: Callable[[str], str] | None = None) -> str:
    """`censor` gets each paragraph's text, link and description, and gives what may be published of it."""
    speller = _Speller(file, save, censor or str)
    body = speller.blocks(read_word(data, file))
    return "\n\n".join([body, *(f"[^{number}]: {note}" for number, note in enumerate(speller.notes, 1))]) + "\n"


class _Speller:
    def __init__(self, file: Path, save: SavePicture, censor: Callable[[str], str]) -> None:
        self._file, self._save, self._censor = file, save, censor
        self.notes: list[str] = []

    def blocks(self, blocks: list[Block]) -> str:
        spelled = []
        for above, block in zip([None, *blocks], blocks, strict=False):
            if isinstance(block, Paragraph):
                spelled.append(self._paragraph(block))
            elif isinstance(block, Table):
                spelled.append(self._table(block))
            else:
                is_alike = isinstance(above, ItemList) and (above.first.count is None) == (block.first.count is None)
                spelled += ["[//]: # (a new list)"] * is_alike + [self._list(block)]
        return "\n\n".join(spelled)

    def _list(self, own: ItemList) -> str:
        items = []
        for index, blocks in enumerate(own.items):
            marker = "- " if own.first.count is None else f"{min(own.first.count + index, 999_999_999)}. "
            items.append(marker + textwrap.indent(self.blocks(blocks), " " * len(marker)).lstrip(" "))
        return ("\n\n" if any(len(blocks) > 1 for blocks in own.items) else "\n").join(items)

    def _table(self, table: Table) -> str:
        rows = [[self._on_one_line(paragraphs_in(cell)) for cell in row] for row in table.rows]
        width = max(map(len, rows))
        header = rows.pop(0) if table.has_header else []
        rows = [header + [""] * (width - len(header)), ["---"] * width, *rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def _on_one_line(self, paragraphs: list[Paragraph]) -> str:
        return _BREAK.join("• " * bool(own.marker) + _BREAK.join(self._lines(own.content)) for own in paragraphs)

    def _paragraph(self, paragraph: Paragraph) -> str:
        if paragraph.heading:
            return f"{'#' * paragraph.heading} {' '.join(self._lines(paragraph.content))}"
        content = paragraph.content
        if paragraph.is_caption:
            content = [Span(part.text, ("em",), part.link) if isinstance(part, Span) else part for part in content]
        return "  \n".join(self._lines(content))

    def _lines(self, content: list[Inline]) -> list[str]:
        parts, spelled = joined(self._censored(content)), [""]
        for part, following in pairwise([*parts, Span("")]):
            if isinstance(part, Span):
                after = following.text[:1] if isinstance(following, Span) else "x"
                spelled.append(_span(part, spelled[-1][-1:], after))
            else:
                spelled.append(self._picture(part) if isinstance(part, Picture) else self._note(part))
        return [line for own in "".join(spelled).split("\n") if (line := own.strip())]

    def _censored(self, content: list[Inline]) -> list[Inline]:
        """As a whole, since a password is often bold and its label is not. Then the formatting goes."""
        text = "".join(part.text for part in content if isinstance(part, Span))
        if (allowed := self._censor(text)) != text:
            return [Span(allowed), *(part for part in content if not isinstance(part, Span))]
        private = {part.link for part in content if isinstance(part, Span) and self._censor(part.link) != part.link}
        return [replace(part, link="") if isinstance(part, Span) and part.link in private else part for part in content]

    def _note(self, note: Note) -> str:
        self.notes.append(self._on_one_line(note.paragraphs))
        return f"[^{len(self.notes)}]"

    def _picture(self, picture: Picture) -> str:
        alt = as_text(self._censor(picture.attributes.get("alt", "")))
        name = re.split(r"[\\/]", picture.name)[-1]
        if picture.data is None and re.match(r"https?:", picture.name):
            return f"![{alt}]({_address(picture.name)})"
        if not picture.data or picture.shows_more:
            why = "cropped, in a format that cannot be cropped here" if picture.data else "not stored in the document"
            log.warning("%s: %s is %s, so the page has a %s in its place", self._file, name, why, GAP)
            return _LEFT_OUT
        suffix = PurePosixPath(name).suffix.lower()
        link = self._save(picture.data, suffix if re.fullmatch(r"\.\w{1,5}", suffix) else ".bin")
        if link is None:
            return _LEFT_OUT
        sides = [int(picture.attributes.get(side, _ICON_PIXELS + 1)) for side in ("width", "height")]
        if max(sides) <= _ICON_PIXELS:  # such as a button in a sentence, whose file may be of any size
            return f'<img src="{link}" alt="{alt}" width="{sides[0]}" />'
        return f"![{alt}]({link})"


def _span(span: Span, before: str, after: str) -> str:
    """`before` and `after` are the characters beside it. Asterisks count as markup only at the edges of words."""
    lines, spelled = span.text.split("\n"), []
    for index, line in enumerate(lines):
        words = escaped(line.strip())
        if words.endswith("!") and after.strip():  # a link after it would become a picture
            words = f"{words[:-1]}\\!"
        opens = index or line[:1].isspace() or before in ' \n("'
        closes = index < len(lines) - 1 or line[-1:].isspace() or after in ' \n.,;:?)"'
        for mark in reversed(span.marks) if words else ():
            delimiter = _DELIMITERS.get(mark) if opens and closes else None
            words = f"{delimiter}{words}{delimiter}" if delimiter else f"<{mark}>{words}</{mark}>"
        if words and span.link and not span.link.startswith("#") and _SAFE_LINK.match(span.link):
            words = f"[{words}]({_address(span.link)})"
        spelled.append(line.replace(line.strip(), words, 1))
    return "\n".join(spelled)


def _address(link: str) -> str:
    return quote(link.strip(), safe=":/?#@!$&+,;=%~")
