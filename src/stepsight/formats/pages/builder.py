"""Turns the elements of a page, named as in HTML, into blocks. Every format's parser drives this."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from stepsight import limits
from stepsight.formats.pages import wording
from stepsight.formats.pages.blocks import Block, Document, Item, Kind, Shown
from stepsight.formats.pages.comments import Comments
from stepsight.formats.pages.elements import (
    HEADINGS,
    IMPLIED_ENDS,
    INLINE,
    VARIANT,
    VOID,
    Role,
    leads_to_page,
    photos_shown,
    role_of,
    tab_label,
)
from stepsight.formats.pages.tables import tidy_card, tidy_table

_MINOR_HEADING = 7
_CARDS = ("div", "section", "article", "box", "card")
_BLOCKS_OF_A_CARD = 6
_TERMS = ("strong", "b", "code", "kbd", "samp", "tt")
_TERM_CHARACTERS = 80
_NEVER_SHOWN = ("template", "script", "textarea", "title", "highlight", "comment")


class _Open(NamedTuple):
    """An open element, with all that it inherits from those around it."""

    tag: str = ""
    role: Role | None = None
    first_block: int = 0
    level: int = 0
    item: Item | None = None
    cell: int | None = None
    hidden: bool = False
    remark: bool = False
    caption: bool = False
    teaser: bool = False
    quoted: bool = False
    italic: bool = False
    bold: bool = False
    unseen: bool = False
    term: int = 0
    """Which of the page's bold or code spans it lies in, from 1."""
    tab: str = ""


class Builder:
    def __init__(self, file: Path) -> None:
        self.document = Document()
        self.comments = Comments(self.document)
        self.line = self.end = 1
        self.prefix = ""
        """The parser keeps these three up to date: the lines that it is at, and what such a line starts with."""
        self.offset: int | None = None
        self.components = 0
        """How many shortcodes and template tags are open."""
        self.imagesdir: tuple[str, ...] = ()
        self.file = file
        self._blocks = self.document.blocks
        self._stack = [_Open()]
        self._words: list[str] = []
        self._text_lines = (1, 1)
        self._text_span: tuple[int, int] | None = None
        self._last_term = ""
        self._all_italic = self._all_bold = True
        self._style_of_last_text: tuple[bool, bool] | None = None
        self._cells = 0
        self._items_in_list: dict[int, int] = {}
        self._last_step_start = -1
        self._terms: dict[int, str] = {}
        self._spans = 0
        self._in_open_sentence: list[Block] = []
        self._alternative = (0, "")
        self._variants: list[Block] = []
        """Other sizes and themes of the picture that is to come."""

    def open(self, tag: str, attributes: Mapping[str, str] | None = None) -> None:
        attributes = attributes or {}
        for shown in photos_shown(tag, attributes):
            self.photo(shown, next(filter(None, map(attributes.get, ("caption", "text", "description"))), ""))
        if tag == "br":
            self.text("\n")
        elif tag == "hr":
            self.flush()
            self._add(Kind.RULE)
        if tag in VOID:
            return
        if tag not in INLINE:
            self.end_paragraph()
        self._close_implied(tag)
        limits.enforce(self.file, len(self._stack), limits.PAGE_NESTING, "levels of nesting")
        self._stack.append(self._entered(tag, attributes))
        if self._stack[-1].role is Role.STEP and (title := attributes.get("title")):
            self._add(Kind.HEADING, title).level = _MINOR_HEADING

    def outside_content(self, tag: str, attributes: Mapping[str, str]) -> None:
        """An element of the page's frame, whose pictures show no step."""
        for shown in photos_shown(tag, attributes) if tag == "img" else ():
            self.photo(replace(shown, ornament="navigation"))

    def marked(self, tag: str, text: str) -> None:
        self.open(tag)
        self.text(text)
        self.close(tag)

    def is_inside(self, tag: str) -> bool:
        return any(element.tag == tag for element in self._stack)

    @property
    def last_end(self) -> int:
        """The last line that held anything."""
        return self._text_lines[1] if self._words else self._blocks[-1].end if self._blocks else 1

    def close(self, tag: str) -> None:
        depth = len(self._stack) - 1
        while depth and self._stack[depth].tag != tag:
            depth -= 1
        if not depth:
            return
        if tag in INLINE and any(inner.tag not in INLINE for inner in self._stack[depth:]):
            return  # as in a browser, a stray </b> ends no paragraph
        if tag not in INLINE:
            self.end_paragraph()
        while len(self._stack) > depth:
            self._leave(self._stack.pop())

    def text(self, text: str) -> None:
        inside = self._stack[-1]
        if self._in_open_sentence and (following := text.lstrip(" ")):
            for block in self._in_open_sentence:
                block.inline = not (following[0].isupper() or following[0] in "\n{")
            self._in_open_sentence = []
        if inside.hidden or not (self._words or text.strip()):
            return
        self._last_term = "" if not inside.term else self._last_term
        if inside.term:
            self._terms[inside.term] = self._terms.get(inside.term, "")[: _TERM_CHARACTERS + 1] + text
        if text.strip():
            self._text_lines = (self._text_lines[0] if self._words else self.line, self.end)
            if self.offset is not None:
                self._text_span = (self._text_span[0] if self._words and self._text_span else self.offset, self.offset)
        self._words.append(text)
        if (self._all_italic or self._all_bold) and re.search(r"\w", text):
            self._all_italic &= inside.italic
            self._all_bold &= inside.bold

    def code(self, listing: str = "") -> None:
        """A listing: its words describe no photo, but a step does not end before it."""
        self.flush()
        if not self._stack[-1].hidden:
            block = self._add(Kind.TEXT)
            block.remark, block.listing = True, listing.strip("\n")

    def photo(self, shown: Shown, caption: str = "", in_item: bool = True) -> None:
        inside = self._stack[-1]
        if inside.unseen or not wording.is_picture(shown.source, shown.alt or ""):
            return
        if shown.ornament == VARIANT:
            self._variants.append(Block(Kind.PHOTO, "", self.line, self.end, shown=shown))
            return
        before = next((words for words in reversed(self._words) if words.strip(" ")), ".").rstrip(" ")
        if ornament := self._ornament(shown):
            block = Block(Kind.PHOTO, "", self.line, self.end)
        else:
            self.flush()
            block = self._add(Kind.PHOTO, shown.alt or "")
        if ornament or self.components or self.imagesdir:
            shown = replace(shown, ornament=ornament, in_component=self.components > 0, imagesdir=self.imagesdir)
        block.shown = shown
        self.comments.apply_to(block)
        block.line += shown.lines_down
        block.item = block.item if in_item else None
        block.alternative = " / ".join(filter(None, (self._alternative[1], inside.tab)))
        for variant in self._variants:
            variant.shown, variant.silenced = replace(variant.shown, in_component=shown.in_component), block.silenced
        self.document.pictures += [*self._variants, block]
        self._variants = []
        if self._in_open_sentence or not before.endswith(wording.SENTENCE_ENDS):
            self._in_open_sentence.append(block)
        if caption and not ornament:
            self._add(Kind.CAPTION, caption)

    def end_paragraph(self) -> None:
        self.flush()
        self._in_open_sentence = []

    def flush(self) -> None:
        """Ends the running text."""
        if not self._words:
            return
        lines = normalize("NFC", "".join(self._words)).split("\n")
        text = "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
        if re.search(r"\w", text) and not wording.BARE_LINK.fullmatch(text):
            kind, level = self._kind_of(text)
            self._style_of_last_text = self._style if kind is Kind.TEXT else None
            block = self._add(kind, text)
            block.level, (block.line, block.end) = level, self._text_lines
            block.span = self._text_span
            spans = (" ".join(term.split()) for term in self._terms.values() if len(term) <= _TERM_CHARACTERS)
            block.terms = (*(span for span in spans if re.search(r"\w", span) and span != text), *wording.quoted(text))
            if kind is Kind.HEADING and level <= (self._alternative[0] or level):
                self._alternative = (level, text) if wording.ALTERNATIVE.match(text) else (0, "")
        self._words, self._terms, self._all_italic, self._all_bold = [], {}, True, True

    def finish(self) -> Document:
        self.flush()
        while len(self._stack) > 1:
            self._leave(self._stack.pop(), extend=False)
        return self.document

    @property
    def _style(self) -> tuple[bool, bool]:
        return self._all_italic, self._stack[-1].quoted

    def _ornament(self, shown: Shown) -> str:
        inside = self._stack[-1]
        if wording.is_badge(shown.source):
            return "badge"
        return "navigation" if inside.hidden else shown.ornament or ("teaser" if inside.teaser else "")

    def _kind_of(self, text: str) -> tuple[Kind, int]:
        inside = self._stack[-1]
        if inside.level:
            return Kind.HEADING, inside.level
        above = self._blocks[-1] if self._blocks and self.comments.parted_at != len(self._blocks) else None
        if above and above.kind is Kind.PHOTO and inside.item in (above.item, None):
            set_apart = any(self._style) and self._style != self._style_of_last_text
            if inside.caption or set_apart or wording.FIGURE_LABEL.match(text):
                return Kind.CAPTION, 0
        elif above and above.kind is Kind.CAPTION and inside.caption:
            return Kind.CAPTION, 0
        if not (inside.item or inside.remark) and wording.is_label(text, self._all_bold):
            return Kind.HEADING, _MINOR_HEADING
        return Kind.TEXT, 0

    def _add(self, kind: Kind, text: str = "") -> Block:
        inside = self._stack[-1]
        block = Block(kind, text, self.line, self.end, item=inside.item, prefix=self.prefix, cell=inside.cell)
        block.remark, block.span = inside.remark, None if self.offset is None else (self.offset, self.offset)
        if not inside.hidden:
            if kind in (Kind.HEADING, Kind.RULE):
                self._last_step_start = len(self._blocks)
            self._blocks.append(block)
        return block

    def _entered(self, tag: str, attributes: Mapping[str, str]) -> _Open:
        around, role = self._stack[-1], role_of(tag, attributes)
        item, cell = around.item, around.cell
        if tag in ("ol", "ul") or role is Role.STEPS:
            self._items_in_list[len(self._stack)] = 0 if attributes.get("start", "1") in ("0", "1") else 1
        elif tag == "tr":
            self._cells = 0
            item = Item(row=True, prefix=self.prefix)
        elif tag in ("td", "th"):
            cell, self._cells = self._cells, self._cells + 1
        elif (tag == "li" or role is Role.STEP) and (item is None or (around.tag == "ol" and not item.numbered)):
            depth = len(self._stack) - 1
            self._items_in_list[depth] = count = self._items_in_list.get(depth, 0) + 1
            numbered = around.tag == "ol" or role is Role.STEP
            item = Item(numbered, first=count == 1, prefix=self.prefix)
            self._last_step_start = len(self._blocks) if numbered else self._last_step_start
        if tag in _TERMS and not around.term:
            self._spans += tag != self._last_term or not self._words  # Word cuts a bold phrase into several runs
            self._last_term = tag
        tab = tab_label(tag, attributes)
        return around._replace(
            tag=tag,
            role=role,
            first_block=len(self._blocks),
            level=HEADINGS.get(tag, around.level),
            item=item,
            cell=cell,
            hidden=around.hidden or role is Role.HIDDEN,
            remark=around.remark or role is Role.REMARK or tag in ("table", "blockquote"),
            caption=around.caption or role is Role.CAPTION,
            teaser=around.teaser or leads_to_page(tag, attributes),
            quoted=around.quoted or tag == "blockquote",
            italic=around.italic or tag in ("em", "i", "small", "sub", "sup"),
            bold=around.bold or tag in ("strong", "b"),
            unseen=around.unseen or tag in _NEVER_SHOWN,
            term=around.term or (self._spans if tag in _TERMS else 0),
            tab=around.tab if tab is None else f"{around.tab} / {tab or f'tab at line {self.line}'}".lstrip(" /"),
        )

    def _leave(self, element: _Open, extend: bool = True) -> None:
        if len(self._blocks) <= element.first_block or element.tag in INLINE:
            return
        if element.tag == "table":
            self._blocks[element.first_block :] = tidy_table(self._blocks[element.first_block :], self._stack[-1].item)
        elif element.tag in _CARDS and len(self._blocks) - element.first_block <= _BLOCKS_OF_A_CARD:
            self._blocks[element.first_block :] = tidy_card(self._blocks[element.first_block :])
        if extend and element.first_block > self._last_step_start and element.tag not in ("li", "tr", "td", "th"):
            self._blocks[-1].end = max(self._blocks[-1].end, self.end)  # a new photo goes below its closing tag

    def _close_implied(self, tag: str) -> None:
        if tag not in INLINE and next(e for e in reversed(self._stack) if e.tag not in INLINE).tag == "p":
            while (element := self._stack.pop()).tag != "p":
                pass
            self._leave(element, extend=False)
        ended, scope = IMPLIED_ENDS.get(tag, ((), ()))
        for element in reversed(self._stack) if ended else ():
            if element.tag in scope:
                return
            if element.tag in ended:
                self.close(element.tag)
                return
