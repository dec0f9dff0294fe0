"""A Word file to blocks. Its paragraphs stand for lines, and its pictures are bytes."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.exceptions import PythonDocxError
from docx.opc.exceptions import OpcError

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.pages.blocks import Document, Shown
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.elements import described

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"
_EMU_PER_PIXEL = 9525
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_TABLE_TAGS = {"tbl": "table", "tr": "tr", "tc": "td"}
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr")  # a fallback repeats a drawing for older programs
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, SyntaxError, RuntimeError, OSError)
_MALFORMED = (PythonDocxError, OpcError, AttributeError, TypeError)


def parse_word(data: bytes, file: Path) -> Document:
    if data.startswith(_OLD_OR_LOCKED):
        raise InputError(f"{file}: has a password, or the old format of Word; save it as .docx without a password")
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        limits.enforce(file, sum(p.file_size for p in parts), limits.PAGE_WITH_PICTURES_BYTES, "bytes when unpacked")
        text_bytes = sum(part.file_size for part in parts if "/media/" not in part.filename)
        limits.enforce(file, text_bytes, limits.WORD_XML_BYTES, "bytes when unpacked, besides its pictures")
        source = docx.Document(io.BytesIO(data))
        reader = _Reader(Builder(file), source)
    except (*_DAMAGE, *_MALFORMED) as error:
        raise InputError(f"{file}: not a Word file, or a damaged one ({type(error).__name__})") from error
    reader.read(source.element)
    reader.end_lists(0)
    return reader.builder.finish()


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _value(element: Any, path: str) -> str | None:
    """The `w:val` at a path such as `pPr/pStyle`; empty if the element there has none."""
    found = None if element is None else element.find("/".join(_W + name for name in path.split("/")))
    return None if found is None else found.get(f"{_W}val", "")


class _Reader:
    def __init__(self, builder: Builder, source: Any) -> None:
        self.builder, self._relations = builder, source.part.rels
        self._styles = {style.get(f"{_W}styleId"): style for style in source.styles.element}
        numberings = (r.target_part.element for r in self._relations.values() if r.reltype.endswith("/numbering"))
        self._numbering = {
            (_name(entry), entry.get(f"{_W}numId") or entry.get(f"{_W}abstractNumId")): entry
            for numbering in numberings
            for entry in numbering
        }
        self._lists: list[tuple[str, str, int]] = []
        """Each open list's tag, its number in the file, and its level."""
        self._counted: Counter[tuple[str, int]] = Counter()
        self._paragraphs = 0

    def read(self, parent: Any) -> None:
        builder = self.builder
        for element in parent:
            name = _name(element)
            if name == "p":
                self._paragraph(element)
            elif name == "r":
                self._run(element)
            elif name == "t":
                builder.text(element.text or "")
            elif name in _CHARACTERS:
                builder.text(_CHARACTERS[name])
            elif name in ("blip", "imagedata"):
                self._picture(element)
            elif name in _TABLE_TAGS or name == "txbxContent":
                self._apart(element, _TABLE_TAGS.get(name, "div"))
            elif name not in _UNSEEN:
                self.read(element)

    def end_lists(self, keep: int) -> None:
        while len(self._lists) > keep:
            self.builder.close(self._lists.pop()[0])

    def _apart(self, element: Any, tag: str) -> None:
        """A table or a text box has lists of its own."""
        if tag == "table":
            self.end_lists(0)
        outer, self._lists = self._lists, []
        self.builder.open(tag)
        self.read(element)
        self.end_lists(0)
        self.builder.close(tag)
        self._lists = outer

    def _paragraph(self, element: Any) -> None:
        builder, places = self.builder, self.builder.document.places
        has_text = any((text.text or "").strip() for text in element.iter(f"{_W}t"))
        if not has_text and next(element.iter("{*}blip", "{*}imagedata"), None) is None:
            return
        self._paragraphs += 1
        places += [(None, f"paragraph {self._paragraphs}")] * 2  # with a gap below, as the paragraphs of a page have
        limits.enforce(builder.file, self._paragraphs, limits.PAGE_LINES, "paragraphs")
        tag = self._tag_of(element) if has_text else "p"
        builder.line = builder.end = len(places) - 1
        in_list = not tag.startswith("h") and self._enter_item(element)
        if not in_list and has_text and tag != "figcaption" and (tag != "p" or not self._is_indented(element)):
            self.end_lists(0)
        builder.open(tag)
        self.read(element)
        builder.close(tag)

    def _tag_of(self, paragraph: Any) -> str:
        for holder in self._with_styles(paragraph, "pPr/pStyle"):
            name, level = (_value(holder, "name") or "").lower(), _value(holder, "pPr/outlineLvl") or ""
            if heading := re.fullmatch(r"heading (\d)", name):
                return f"h{min(6, int(heading[1]) + 1)}"
            if name == "title" or re.fullmatch(r"[0-8]", level):
                return "h1" if name == "title" else f"h{min(6, int(level) + 2)}"
            if name == "caption" or name.startswith("toc "):
                return "figcaption" if name == "caption" else "nav"
        return "p"

    def _enter_item(self, paragraph: Any) -> bool:
        number, level = self._setting(paragraph, "pPr/numPr/numId"), self._setting(paragraph, "pPr/numPr/ilvl") or "0"
        if number in (None, "0") or not re.fullmatch(r"\d", level):
            return False
        definition = self._numbering.get(("abstractNum", _value(self._numbering.get(("num", number)), "abstractNumId")))
        levels = () if definition is None else definition.iterfind(f"{_W}lvl[@{_W}ilvl='{level}']")
        is_numbered = any(_value(own, "numFmt") not in ("bullet", "none") for own in levels)
        wanted = ("ol" if is_numbered else "ul", number or "", int(level))
        # Bullets below a numbered item are that item's, whatever their level.
        self.end_lists(sum(own == wanted or own[2] < wanted[2] or own[0] < wanted[0] for own in self._lists))
        if wanted in self._lists:
            self.end_lists(self._lists.index(wanted) + 1)
        else:
            self.builder.open(wanted[0], {"start": str(self._counted[wanted[1:]] + 1)})
            self._lists.append(wanted)
        self._counted[wanted[1:]] += 1
        self.builder.open("li")
        return True

    def _is_indented(self, paragraph: Any) -> bool:
        """Such a paragraph goes on with the list item above it."""
        names = (_value(holder, "name") or "" for holder in self._with_styles(paragraph, "pPr/pStyle"))
        indents = (i.get(f"{_W}left") or i.get(f"{_W}start") for i in paragraph.iterfind(f"{_W}pPr/{_W}ind"))
        return any(name.lower().startswith("list") for name in names) or any(i not in (None, "0") for i in indents)

    def _run(self, run: Any) -> None:
        if self._setting(run, "rPr/vanish", "rPr/rStyle") in ("", "1", "true", "on"):
            return
        marks = {"b": "strong", "i": "em"}
        tags = [marks[m] for m in marks if self._setting(run, f"rPr/{m}", "rPr/rStyle") in ("", "1", "true", "on")]
        for tag in tags:
            self.builder.open(tag)
        self.read(run)
        for tag in reversed(tags):
            self.builder.close(tag)

    def _picture(self, element: Any) -> None:
        key = element.get(f"{_R}embed") or element.get(f"{_R}id") or element.get(f"{_R}link")
        if not key and f"{_R}embed" not in element.attrib:  # an empty one is a picture that was lost
            return
        drawing = next(element.iterancestors("{*}inline", "{*}anchor"), element)
        attributes: dict[str, str] = {}
        for own in drawing.iterfind("{*}docPr"):
            attributes |= {name: own.get(key) for name, key in (("alt", "descr"), ("title", "title")) if own.get(key)}
        for own in drawing.iterfind("{*}extent"):
            sizes = {"width": own.get("cx", ""), "height": own.get("cy", "")}
            attributes |= {
                s: str(int(emu) // _EMU_PER_PIXEL) for s, emu in sizes.items() if re.fullmatch(r"\d{1,12}", emu)
            }
        self.builder.photo(self._shown(self._relations.get(key), attributes))

    @staticmethod
    def _shown(relation: Any, attributes: dict[str, str]) -> Shown:
        if relation is None:
            return described("a picture that the file has lost", attributes, data=b"")
        if relation.is_external:
            return described(relation.target_ref or "", attributes)
        return described(relation.target_part.partname.filename, attributes, data=relation.target_part.blob)

    def _setting(self, element: Any, path: str, style_at: str = "pPr/pStyle") -> str | None:
        values = (_value(holder, path) for holder in self._with_styles(element, style_at))
        return next((value for value in values if value is not None), None)

    def _with_styles(self, element: Any, style_at: str) -> Iterator[Any]:
        """The element, its style, and the styles that this is based on."""
        yield element
        name, seen = _value(element, style_at), set()
        while name is not None and name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = _value(self._styles[name], "basedOn")
