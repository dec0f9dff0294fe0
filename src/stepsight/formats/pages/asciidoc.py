"""AsciiDoc to blocks, line by line. Both branches of a condition are read, and nothing is included."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stepsight import limits
from stepsight.formats.pages.asciidoc_inline import attribute_list, read_inline, show_image
from stepsight.formats.pages.blocks import Document, Shown
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.front_matter import take_front_matter

IN_ITEM, IN_TABLE = "+", "|"
"""What stands for a line's prefix: a block there needs a `+` above it, or must be an inline one."""

_DELIMITER = re.compile(r"(?P<fence>```).*|--|([-.+=*_/])\2{3,}|[|!,:]={3,}")
_ENTRY = re.compile(r":(!?)([\w-]+)(!?):(?:\s+(.*))?")
_CONDITION = re.compile(r"(ifn?def|ifeval|endif)::[^\[]*+\[(.*)\]")
_HEADING = re.compile(r"(={1,6}|#{1,6})\s+(\S.*)")
_MACRO = re.compile(r"(\w+)::(\S[^\[]*+|)\[(.*)\]")
_ITEM = re.compile(r"\s*+(\.{1,5}|\*{1,5}|-|\d+\.|[a-zA-Z]\.|<\d+>)\s+(\S.*)")
_TERM = re.compile(r"\s*+(\S.{0,200}?)(?::{2,4}|;;)(?:\s+(.*))?")
_ADMONITION = re.compile(r"(NOTE|TIP|IMPORTANT|WARNING|CAUTION):\s+")
_CELL = re.compile(r"(?:(?:^|(?<=\s))(?:(\d{1,3})?(?:\.\d{1,3})?[+*])?[<^>]?(?:\.[<^>])?[adehlms]?)?(?<!\\)\|")
_REFERENCE = re.compile(r"(?<!\\)\{([\w-]+)\}")
_BUILT_IN = {"nbsp": " ", "sp": " ", "empty": "", "plus": "+", "vbar": "|", "zwsp": ""}
_UNDERLINES = "=-~^+"
_MOST_FOLDERS = 8
_LONGEST_VALUE = 1000  # attributes that name each other would multiply

_Line = tuple[int, str]


def parse_asciidoc(text: str, file: Path) -> Document:
    builder = Builder(file)
    lines = take_front_matter(text, builder.document).split("\n")
    _Reader(builder).read([(number, line.rstrip()) for number, line in enumerate(lines, 1)])
    return builder.finish()


@dataclass
class _Flow:
    """Where the reader stands among the blocks of the page, of a delimited block or of a cell."""

    prefix: str
    lists: list[str] = field(default_factory=list)
    """The marker of each open list."""
    attached: bool = False
    """The next block belongs to the open list item."""
    paragraph: str = ""
    """The element of the open paragraph."""
    attributes: dict[str, str] = field(default_factory=dict)
    """Those above the next block, with its title."""


class _Reader:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._values = dict(_BUILT_IN)
        self._conditions = self._depth = 0

    def read(self, lines: Sequence[_Line], prefix: str = "") -> None:
        flow, index = _Flow(prefix), 0
        self._depth += 1
        while index < len(lines):
            self._builder.line, text = lines[index]
            self._builder.end = self._builder.line
            index += 1
            may_be_title = self._depth == 1 and not flow.paragraph and not flow.attached and index < len(lines)
            if may_be_title and (level := _underlined(text, lines[index][1])):
                self._line(f"{'=' * level} {text}", flow)
                index += 1
            elif delimiter := _DELIMITER.fullmatch(text):
                ending = delimiter["fence"] or text
                end = next((n for n in range(index, len(lines)) if lines[n][1] == ending), len(lines))
                self._delimited(text, lines[index:end], lines[min(end, len(lines) - 1)][0], flow)
                index = end + 1
            else:
                self._line(text, flow)
        self._end_paragraph(flow)
        self._end_lists(flow, 0)
        self._depth -= 1

    def _line(self, text: str, flow: _Flow) -> None:
        builder = self._builder
        if text.startswith("//") and not text.startswith("///"):
            builder.comments.read(text[2:].lstrip("-"), builder.line)
            if not flow.paragraph and not flow.attached and not text.strip("/- "):
                self._end_lists(flow, 0)
        elif condition := _CONDITION.fullmatch(text):
            self._conditional(condition, flow)
        elif not text or text == "+":
            self._end_paragraph(flow)
            flow.attached = bool(flow.lists) and (text == "+" or flow.attached)
        elif not flow.paragraph and (entry := _ENTRY.fullmatch(text)):
            self._assign(entry[2].lower(), None if entry[1] or entry[3] else self._filled(entry[4] or ""))
        elif text.startswith("[") and text.endswith("]") and text.count("]") == 1 + text.startswith("[["):
            self._end_paragraph(flow, keep_item=True)
            flow.attributes |= {} if text.startswith("[[") else attribute_list(self._filled(text[1:-1]))
        elif not flow.paragraph and re.match(r"\.\.?[^\s.]", text):
            flow.attributes["title"] = self._filled(text[1:])
        elif filled := self._filled(text).rstrip():
            self._content(filled, flow)

    def _content(self, text: str, flow: _Flow) -> None:
        builder, may_start = self._builder, not flow.paragraph or bool(flow.lists)
        if flow.paragraph == "pre" and not (flow.lists and _ITEM.fullmatch(text)):
            builder.code(text)
        elif (macro := _MACRO.fullmatch(text)) and macro[1] == "image" and flow.paragraph and not flow.lists:
            builder.photo(Shown(macro[2], flaw="has no empty line above it, so AsciiDoc prints the macro as text"))
        elif macro:
            self._macro(macro, flow)
        elif may_start and (item := _ITEM.fullmatch(text)):
            self._item(re.sub(r"^\d+|^[a-z]", "1", item[1].lower()), item[2], flow)
        elif may_start and (term := _TERM.fullmatch(text)):
            self._item("::", f"{term[1]}: {term[2] or ''}", flow, label=term[1])
        elif flow.paragraph:
            self._words(text)
        elif heading := _HEADING.fullmatch(text):
            self._start_block(flow)
            builder.open(f"h{len(heading[1])}")
            read_inline(heading[2].rstrip("= "), builder)
            builder.close(f"h{len(heading[1])}")
        elif text in ("'''", "---", "***", "<<<"):
            self._start_block(flow)
            builder.open("hr" if text != "<<<" else "br")
        else:
            self._paragraph(text, flow)

    def _paragraph(self, text: str, flow: _Flow) -> None:
        style = self._start_block(flow).get("0", "").lower()
        if text[0].isspace() or style in ("source", "listing", "literal"):
            flow.paragraph = "pre"
            self._builder.code(text)
            return
        note = _ADMONITION.match(text)
        flow.paragraph = "comment" if style == "comment" else "box"
        self._builder.open(flow.paragraph, {"class": note[1] if note else style})
        self._words(text[note.end() if note else 0 :])

    def _words(self, text: str) -> None:
        read_inline(text.removesuffix(" +"), self._builder)
        self._builder.text("\n" if text.endswith(" +") else " ")

    def _macro(self, macro: re.Match[str], flow: _Flow) -> None:
        self._end_paragraph(flow, keep_item=True)
        above = self._start_block(flow, show_title=macro[1] != "image")
        if macro[1] == "image":
            named = {name: value for name, value in above.items() if not name.isdecimal()}
            show_image(self._builder, macro[2], named | attribute_list(macro[3].replace("\\]", "]")))
        elif macro[1] == "include":
            self._builder.document.settings["includes"] = True

    def _item(self, marker: str, text: str, flow: _Flow, label: str = "") -> None:
        builder = self._builder
        self._end_paragraph(flow)
        if marker in flow.lists:
            self._end_lists(flow, flow.lists.index(marker) + 1)
            builder.close("li")
        else:
            flow.attached = flow.attached or not flow.attributes
            start = self._start_block(flow).get("start", "1")
            builder.open(_list_tag(marker), {"start": start})
            flow.lists.append(marker)
        builder.prefix = IN_TABLE if flow.prefix == IN_TABLE else IN_ITEM
        builder.open("li", {"class": "tab", "label": label} if label and builder.is_inside("tabs") else {})
        flow.paragraph, flow.attached = "p", False
        builder.open("p")
        self._words(text)

    def _delimited(self, delimiter: str, lines: Sequence[_Line], last_line: int, flow: _Flow) -> None:
        builder = self._builder
        self._end_paragraph(flow, keep_item=True)
        if delimiter.startswith("//"):
            builder.comments.read("\n".join(text for _, text in lines) or "-", builder.line)
            return
        attributes = self._start_block(flow)
        style, outer = attributes.get("0", "").lower(), builder.prefix
        tag = "table" if delimiter[0] in "|!" else "tabs" if style.startswith("tabs") else "box"
        builder.open(tag, {"class": style or {"_": "note", "*": "aside"}.get(delimiter[0], "")})
        builder.prefix = inner = IN_TABLE if tag == "table" or outer == IN_TABLE else ""
        if tag == "table":
            self._table([(n, text.replace("!", "|") if delimiter[0] == "!" else text) for n, text in lines], attributes)
        elif delimiter[0] == "+":
            from stepsight.formats.pages.html import read_html

            read_html("\n".join(text for _, text in lines), builder, builder.line + 1)
        elif delimiter[0] in "`.,:" or delimiter.startswith("---") or style in ("source", "listing", "literal"):
            builder.code("\n".join(text for _, text in lines))
        elif style != "comment":
            self.read(lines, inner)
        builder.end, builder.prefix = last_line, outer
        builder.close(tag)

    def _table(self, lines: Sequence[_Line], attributes: dict[str, str]) -> None:
        cells: list[tuple[int, list[_Line]]] = []  # each with the columns that it spans
        for number, text in lines:
            before, *rest = _CELL.split(text)
            if not cells and before.strip():  # Asciidoctor forgives a first cell without its bar
                cells.append((1, []))
            if cells and (before.strip() or not rest):
                cells[-1][1].append((number, before.rstrip()))
            cells += [
                (int(span or 1), [(number, own.strip())]) for span, own in zip(rest[::2], rest[1::2], strict=True)
            ]
        in_first_line = sum(span for span, own in cells if own[0][0] == cells[0][1][0][0])
        columns, filled = _columns(attributes.get("cols", "")) or in_first_line, 0
        for span, own in cells:
            self._builder.line = own[0][0]
            if not filled:
                self._builder.open("tr")
            self._builder.open("td")
            self.read(own, IN_TABLE)
            self._builder.close("td")
            filled = 0 if filled + span >= columns else filled + span

    def _start_block(self, flow: _Flow, show_title: bool = True) -> dict[str, str]:
        if not flow.attached:
            self._end_lists(flow, 0)
        attributes, flow.attributes, flow.attached = flow.attributes, {}, False
        if show_title and "title" in attributes:
            self._builder.open("p")
            read_inline(f"**{attributes['title']}**", self._builder)
            self._builder.close("p")
        return attributes

    def _end_paragraph(self, flow: _Flow, keep_item: bool = False) -> None:
        """With `keep_item`, a block that follows an item's text without an empty line is that item's."""
        if flow.paragraph:
            flow.attached = keep_item and bool(flow.lists)
            self._builder.end = self._builder.last_end
            self._builder.close(flow.paragraph)
            self._builder.end, flow.paragraph = self._builder.line, ""

    def _end_lists(self, flow: _Flow, keep: int) -> None:
        while len(flow.lists) > keep:
            self._builder.end = self._builder.last_end
            self._builder.close(_list_tag(flow.lists.pop()))
        self._builder.end = self._builder.line
        if not flow.lists:
            self._builder.prefix = flow.prefix

    def _conditional(self, condition: re.Match[str], flow: _Flow) -> None:
        if condition[1] == "endif":
            self._conditions = max(0, self._conditions - 1)
            return
        self._conditions += 1
        if condition[2] and condition[1] != "ifeval":  # the whole of it stands on this line
            limits.enforce(self._builder.file, self._conditions, limits.PAGE_NESTING, "levels of nesting")
            self._line(condition[2], flow)
            self._conditions -= 1

    def _assign(self, name: str, value: str | None) -> None:
        if name == "imagesdir":  # under a condition, it may as well be as it was
            earlier = (*self._builder.imagesdir[-_MOST_FOLDERS:], "{unknown}") if self._conditions else ()
            self._builder.imagesdir = tuple(dict.fromkeys([value or "", *earlier]))
            self._builder.document.settings.setdefault(name, []).append(value or "")
        elif value is None or self._conditions or len(value) > _LONGEST_VALUE:
            self._values.pop(name, None)
        else:
            self._values[name] = value

    def _filled(self, text: str) -> str:
        """An attribute that is not known stays in braces."""
        return _REFERENCE.sub(lambda found: self._values.get(found[1].lower(), found[0]), text, count=100)


def _underlined(text: str, below: str) -> int:
    """The level of a title in two lines, or 0. Asciidoctor wants the two as long as each other, within a character."""
    if (
        abs(len(text) - len(below)) > 1
        or len(below) < 2
        or below.strip(below[0])
        or not re.match(r"(?![.\[]).*\w", text)
    ):
        return 0
    is_other = _HEADING.fullmatch(text) or _ENTRY.fullmatch(text) or _CONDITION.fullmatch(text) or text[:2] == "//"
    return 0 if is_other else _UNDERLINES.find(below[0]) + 1


def _list_tag(marker: str) -> str:
    return "ol" if "." in marker else "ul"


def _columns(specification: str) -> int:
    """Of `3`, `1,2,1` or `2*,1a`."""
    if re.fullmatch(r"\d{1,3}", specification):
        return int(specification)
    repeats = (re.match(r"\s*(\d{1,3})\*", part) for part in re.split("[,;]", specification) if specification)
    return sum(int(repeat[1]) if repeat else 1 for repeat in repeats)
