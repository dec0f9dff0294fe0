"""The parts of a Word file. Names lose their namespace, in which alone Strict Open XML differs from the usual kind."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from stepsight import limits
from stepsight.errors import InputError

_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"
_DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, LookupError, ValueError, RuntimeError, OSError)


@dataclass(frozen=True)
class Relation:
    kind: str
    target: str
    is_external: bool


@dataclass(frozen=True)
class Part:
    root: Element
    relations: dict[str, Relation]


class Package:
    def __init__(self, data: bytes, file: Path) -> None:
        if data.startswith(_OLD_OR_LOCKED):
            raise InputError(f"{file}: has a password, or the old format of Word; save it as .docx without a password")
        self.file, self._xml_bytes, self._elements = file, 0, 0
        with self._refusing_damage():
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        entries = self._archive.infolist()
        limits.enforce(file, sum(e.file_size for e in entries), limits.PAGE_WITH_PICTURES_BYTES, "bytes when unpacked")
        self._entries = {entry.filename.replace("\\", "/").lower(): entry for entry in entries}
        self.main = self.related(Part(Element(""), self._relations("")), "officeDocument")
        if self.main.root.find("body") is None:
            raise InputError(f"{file}: not a Word file, or a damaged one (it has no text)")

    def related(self, part: Part, kind: str) -> Part:
        """An empty one if there is none."""
        for relation in part.relations.values():
            if relation.kind == kind and not relation.is_external:
                return Part(self._xml(relation.target), self._relations(relation.target))
        return Part(Element(""), {})

    def read(self, name: str) -> bytes:
        """Empty if there is no such part."""
        with self._refusing_damage():
            return self._archive.read(entry) if (entry := self._entry(name)) else b""

    def _entry(self, name: str) -> zipfile.ZipInfo | None:
        return self._entries.get(name.lower()) or self._entries.get(unquote(name).lower())

    def _relations(self, name: str) -> dict[str, Relation]:
        folder, base = posixpath.split(name)
        found = {}
        for entry in self._xml(posixpath.join(folder, "_rels", f"{base}.rels")):
            target, is_external = entry.get("Target", ""), entry.get("TargetMode") == "External"
            target = target if is_external else posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            found[entry.get("Id", "")] = Relation(entry.get("Type", "").rpartition("/")[2], target, is_external)
        return found

    def _xml(self, name: str) -> Element:
        if not (entry := self._entry(name)):
            return Element("")
        self._xml_bytes += entry.file_size
        limits.enforce(self.file, self._xml_bytes, limits.WORD_XML_BYTES, "bytes when unpacked, besides its pictures")
        tree, parser, depth = TreeBuilder(), expat.ParserCreate(), 0

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            depth, self._elements = depth + 1, self._elements + 1
            limits.enforce(self.file, depth, limits.PAGE_NESTING, "levels of nesting")
            limits.enforce(self.file, self._elements, limits.WORD_ELEMENTS, "elements")
            tree.start(_local(tag), {_local(key): value for key, value in attributes.items() if key[:5] != "xmlns"})

        def end(tag: str) -> None:
            nonlocal depth
            depth -= 1
            tree.end(_local(tag))

        def doctype(*_: object) -> None:
            raise ValueError  # Word allows none, and its entities would get round the limits

        parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, doctype
        parser.CharacterDataHandler, parser.buffer_text = tree.data, True
        with self._refusing_damage(), self._archive.open(entry) as stream:
            parser.ParseFile(stream)
        return tree.close()

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise InputError(f"{self.file}: not a Word file, or a damaged one ({type(error).__name__})") from error


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def value(element: Element | None, path: str) -> str | None:
    """The `val` at a path such as `pPr/pStyle`; empty if the element there has none."""
    for name in path.split("/"):
        element = None if element is None else element.find(name)
    return None if element is None else element.get("val", "")


def is_on(setting: str | None) -> bool:
    return setting in ("", "1", "true", "on")


def whole_number(text: str | None, default: int = 0) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 13 else default
