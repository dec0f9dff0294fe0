"""Reads what a Word file shows: no hidden text, no comments, and tracked changes as if they were accepted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

from stepsight import limits
from stepsight.formats.word.content import Block, Inline, Note, Paragraph, Picture, Span, Table, joined, paragraphs_in
from stepsight.formats.word.layout import in_reading_order, with_lists
from stepsight.formats.word.package import Package, Part, is_on, value, whole_number
from stepsight.formats.word.pictures import Pictures
from stepsight.formats.word.styles import Numbering, Styles, setting

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SYMBOLS = {
    "Wingdings": dict(zip("\xdf\xe0\xe1\xe2\xe7\xe8\xf0\xfb\xfc\xfe\xa8", "←→↑↓←→⇨✗✓☑☐", strict=True)),
    "Symbol": dict(zip("\xac\xae\xb0\xb1\xb4\xa3\xb3\xbb\xc6mWDp", "←→°±\xd7≤≥≈∅µΩΔπ", strict=True)),
}
_MARKS = {"strong": "b", "em": "i", "del": "strike"}
_SHIFTED = {
    "superscript": ("sup", str.maketrans("0123456789+-\u2212=()®™ ", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾®™ ")),
    "subscript": ("sub", str.maketrans("0123456789+-\u2212=() ", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ ")),
}
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr")  # a fallback repeats a drawing for older programs
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
_MOST_COLUMNS = 63


def read_word(data: bytes, file: Path) -> list[Block]:
    """Headings have levels from 1, and only the tables that hold data are left."""
    package = Package(data, file)
    blocks = with_lists(in_reading_order(_Reader(package).blocks(package.main.root, _Context(package.main))))
    headings = [paragraph for paragraph in paragraphs_in(blocks) if paragraph.heading is not None]
    has_title = any(paragraph.heading == 0 for paragraph in headings)
    for paragraph in headings:
        paragraph.heading = min((paragraph.heading or 0) + has_title, 6)
    return blocks


@dataclass(frozen=True)
class _Context:
    part: Part
    table_style: str | None = None
    inherited: list[Element] = field(default_factory=list)
    marks: tuple[str, ...] = ()
    shift: str = ""
    link: str = ""


@dataclass
class _Field:
    """Such as a link or a cross-reference: its code, and then the text that Word shows for it."""

    code: str = ""
    is_shown: bool = False


class _Reader:
    def __init__(self, package: Package) -> None:
        self._package, self._pictures = package, Pictures(package)
        self._styles = Styles(package.related(package.main, "styles").root)
        self._numbering = Numbering(package.related(package.main, "numbering").root, self._styles)
        self._notes = cache(self._read_notes)
        self._fields: list[_Field] = []
        self._seen = self._shown = 0

    def blocks(self, parent: Element, context: _Context) -> list[Block]:
        found: list[Block] = []
        for element in filter(_is_seen, parent):
            if element.tag in ("p", "blipFill"):  # a damaged file may hold a picture outside any paragraph
                found += self._paragraph(element, context)
            elif element.tag == "tbl":
                found.append(self._table(element, replace(context, table_style=value(element, "tblPr/tblStyle"))))
            else:
                found += self.blocks(element, context)
        return found

    def _table(self, table: Element, context: _Context) -> Table:
        rows, given = [], list(_within(table, "tr"))
        for row in given:
            cells: list[list[Block]] = []
            for cell in _within(row, "tc"):
                spanned = min(whole_number(value(cell, "tcPr/gridSpan"), 1), _MOST_COLUMNS - len(cells))
                cells += [self.blocks(cell, context), *([] for _ in range(spanned - 1))]
            rows += [cells] * any(cells)
        top = [part for cell in (rows or [[]])[0] for own in paragraphs_in(cell) for part in own.content]
        is_bold = all(isinstance(part, Span) and ("strong" in part.marks or part.text.isspace()) for part in top)
        return Table(rows, len(rows) > 1 and (is_bold or is_on(value(given[0], "trPr/tblHeader"))))

    def _paragraph(self, element: Element, context: _Context) -> Iterator[Block]:
        """It, and then what floats beside it."""
        self._seen += 1
        limits.enforce(self._package.file, self._seen, limits.PAGE_LINES, "paragraphs")
        inner = _Context(context.part, None, self._styles.around_runs(element, context.table_style))
        floating: list[Picture | Element] = []
        content = joined(list(self._inlines([element], inner, floating)))
        content += [own for own in floating if isinstance(own, Picture)]
        holders = self._styles.of_paragraph(element)
        names = [(value(holder, "name") or "").lower() for holder in holders[1:]]
        shows = any(not isinstance(part, Span) or part.text.strip() for part in content)
        if shows and not any(name.startswith("toc ") for name in names):
            self._shown += 1
            yield from self._styled(Paragraph(self._shown, content), holders, names)
        for box in (own for own in floating if isinstance(own, Element)):
            yield from self.blocks(box, context)

    def _styled(self, paragraph: Paragraph, holders: list[Element], names: list[str]) -> Iterator[Paragraph]:
        marker, label = self._numbering.count(holders)
        heading = _heading_level(holders) if paragraph.text.strip() else None
        if heading is None:
            indents = (own.get("left") or own.get("start") for own in holders[0].iterfind("pPr/ind"))
            is_indented = any(name.startswith("list") for name in names) or any(i not in (None, "0") for i in indents)
            yield replace(paragraph, is_caption="caption" in names, is_indented=is_indented, marker=marker)
            return
        words = [part for part in paragraph.content if not isinstance(part, Picture)]
        yield replace(paragraph, content=joined([Span(label and f"{label} "), *words]), heading=heading)
        if len(words) < len(paragraph.content):
            yield replace(paragraph, content=[part for part in paragraph.content if isinstance(part, Picture)])

    def _inlines(self, around: list[Element], context: _Context, floating: list[Picture | Element]) -> Iterator[Inline]:
        """Of the last element. Pictures and text boxes that are not in the line go to `floating`."""
        for element in filter(_is_seen, around[-1]):
            tag = element.tag
            if tag in ("fldChar", "instrText"):
                self._field(element)
            elif tag in ("t", "sym", *_CHARACTERS):
                yield from self._span(_characters(element), context)
            elif tag in ("blip", "imagedata"):
                picture = self._pictures.picture(element, around, context.part)
                if picture and any(outer.tag == "anchor" for outer in around):
                    floating.append(picture)
                elif picture:
                    yield picture
            elif tag == "txbxContent":
                floating.append(element)
            elif tag in ("footnoteReference", "endnoteReference") and context.part is self._package.main:
                part, notes = self._notes(tag.removesuffix("Reference"))
                if (note := notes.pop(element.get("id"), None)) is not None:
                    shown = self._shown
                    paragraphs, self._shown = paragraphs_in(self.blocks(note, _Context(part))), shown
                    yield from [Note(paragraphs)] * bool(paragraphs)
            elif inner := self._entered(element, context):
                yield from self._inlines([*around, element], inner, floating)

    def _entered(self, element: Element, context: _Context) -> _Context | None:
        """None if it is hidden."""
        if element.tag == "hyperlink" and (relation := context.part.relations.get(element.get("id", ""))):
            anchor = element.get("anchor")
            return replace(context, link=f"{relation.target}#{anchor}" if anchor else relation.target)
        if element.tag == "fldSimple" and (link := _LINK_FIELD.match(element.get("instr", ""))):
            return replace(context, link=link[1])
        if element.tag != "r":
            return context
        holders = self._styles.of_run(element)
        if is_on(setting(holders + context.inherited, "rPr/vanish")) or is_on(setting(holders, "rPr/webHidden")):
            for own in element.iterfind("fldChar"):  # a field may be hidden in part
                self._field(own)
            return None
        marks = tuple(mark for mark, name in _MARKS.items() if is_on(setting(holders, f"rPr/{name}")))
        return replace(context, marks=marks, shift=setting(holders, "rPr/vertAlign") or "")

    def _field(self, element: Element) -> None:
        kind = element.get("fldCharType")
        if kind == "begin":
            self._fields.append(_Field())
            limits.enforce(self._package.file, len(self._fields), limits.PAGE_NESTING, "levels of nesting")
        elif self._fields and kind == "end":
            self._fields.pop()
        elif self._fields:
            self._fields[-1].is_shown |= kind == "separate"
            self._fields[-1].code = (self._fields[-1].code + (element.text or ""))[:4000]

    def _span(self, text: str, context: _Context) -> Iterator[Span]:
        if not all(own.is_shown for own in self._fields[:-1]):  # the result of one field, in the code of another
            return
        marks, links = context.marks, (found[1] for own in self._fields if (found := _LINK_FIELD.match(own.code)))
        if context.shift in _SHIFTED:  # Unicode keeps 10² from becoming 102 where there is no markup
            mark, letters = _SHIFTED[context.shift]
            has_all = all(ord(letter) in letters for letter in text)
            text, marks = (text.translate(letters), marks) if has_all else (text, (*marks, mark))
        yield Span(text, marks, next(links, context.link))

    def _read_notes(self, kind: str) -> tuple[Part, dict[str | None, Element]]:
        part = self._package.related(self._package.main, f"{kind}s")
        return part, {note.get("id"): note for note in part.root.iterfind(kind)}


def _is_seen(element: Element) -> bool:
    if element.tag == "tr":
        return value(element, "trPr/del") is None and not is_on(value(element, "trPr/hidden"))
    if element.tag == "sdt":  # "Click here to enter text"
        return not is_on(value(element, "sdtPr/showingPlcHdr"))
    if element.tag in ("inline", "anchor"):
        return not any(own.get("hidden") in ("1", "true") for own in element.iterfind("docPr"))
    return element.tag not in _UNSEEN and "visibility:hidden" not in element.get("style", "")


def _within(parent: Element, tag: str) -> Iterator[Element]:
    """Rows and cells may be wrapped, as in a form."""
    for element in filter(_is_seen, parent):
        yield from [element] if element.tag == tag else _within(element, tag)


def _characters(element: Element) -> str:
    if element.tag == "sym":
        code = element.get("char", "")
        letter = chr(int(code[-2:], 16)) if re.fullmatch(r"[0-9A-Fa-f]{2,4}", code) else ""
        return _SYMBOLS.get(element.get("font", ""), {}).get(letter, "\ufffd")
    return _CHARACTERS.get(element.tag) or re.sub(r"[\t\r\n]", " ", element.text or "")


def _heading_level(holders: list[Element]) -> int | None:
    for holder in holders:
        name, level = (value(holder, "name") or "").lower(), value(holder, "pPr/outlineLvl")
        if found := re.fullmatch(r"title|heading ([1-9])", name):
            return int(found[1] or 0)
        if level is not None:
            return int(level) + 1 if re.fullmatch(r"[0-8]", level) else None
    return None
