"""From a page's bytes to its document, whatever its format."""

import re
from bisect import bisect
from dataclasses import replace
from pathlib import Path

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.files import decode, encoding_of, read_bytes
from stepsight.formats.pages.blocks import Document
from stepsight.formats.pages.readers import BY_ENDING, READERS, PageReader

MARKDOWN_SUFFIXES = frozenset(READERS["markdown"].endings)
FORMATS = {ending: reader.name for ending, reader in BY_ENDING.items()}
_EMBEDDED = re.compile(r"(data:[\w/.+-]{1,50};base64,[A-Za-z0-9+/]{40})([A-Za-z0-9+/=]{200,}+)")
_STAND_IN = re.compile(r"-stepsight(\d{1,9})-")


def format_of(file: Path) -> str:
    return FORMATS[file.suffix.lower()]


def encoding_of_page(data: bytes, file: Path) -> str:
    """A byte order mark outranks what HTML declares."""
    if FORMATS.get(file.suffix.lower()) != "html":
        return encoding_of(data)
    from w3lib.encoding import html_body_declared_encoding, read_bom

    declared = None if read_bom(data)[0] else html_body_declared_encoding(data)
    return declared if declared and not declared.startswith("utf") else encoding_of(data)


def text_of_page(data: bytes, file: Path) -> str:
    encoding = encoding_of_page(data, file)
    return decode(data, file) if encoding.startswith("utf") else data.decode(encoding, "replace")


def parse(content: str | bytes, file: Path, reader: PageReader | None = None) -> Document:
    """Only a Word file is handed over as bytes. Without a reader, the file's ending chooses one."""
    reader = reader or BY_ENDING[file.suffix.lower()]
    try:
        if isinstance(content, bytes) or reader.name == "notebook":
            return reader.parse(content, file)
        embedded = _Embedded(content.replace("\r\n", "\n").replace("\r", "\n"))
        limits.enforce(file, len(embedded.text), limits.PAGE_BYTES, "characters")
        limits.enforce(file, embedded.text.count("\n"), limits.PAGE_LINES, "lines")
        return embedded.restored(reader.parse(embedded.text, file))
    except RecursionError as error:
        raise InputError(f"{file}: nested too deeply, over the limit of {limits.PAGE_NESTING} levels") from error


def read(file: Path, reader: PageReader) -> Document:
    data = read_bytes(file, limits.PAGE_WITH_PICTURES_BYTES)
    return parse(data if reader.takes_bytes else text_of_page(data, file), file, reader)


class _Embedded:
    """A page's text with short stand-ins for its `data:` pictures, of which a parser would try every character."""

    def __init__(self, text: str) -> None:
        self._bodies: list[str] = []
        self._shortened: list[tuple[int, int]] = []
        """Where each stand-in ends, and by how much the text has become shorter up to there."""
        self.text = _EMBEDDED.sub(self._stand_in, text)

    def restored(self, document: Document) -> Document:
        if not self._bodies:
            return document
        for block in document.pictures:
            block.shown = replace(block.shown, source=self._whole(block.shown.source))
        for block in document.blocks:
            block.span = block.span and (self._offset(block.span[0]), self._offset(block.span[1]))
        document.linked_data = [(line, self._whole(text)) for line, text in document.linked_data]
        return document

    def _stand_in(self, found: re.Match[str]) -> str:
        short = f"{found[1]}-stepsight{len(self._bodies)}-"
        self._bodies.append(found[2])
        saved = len(found[0]) - len(short) + (self._shortened[-1][1] if self._shortened else 0)
        self._shortened.append((found.end() - saved, saved))
        return short

    def _whole(self, text: str) -> str:
        return _STAND_IN.sub(lambda found: "".join(self._bodies[int(found[1]) :][:1]), text)

    def _offset(self, offset: int) -> int:
        passed = bisect(self._shortened, offset, key=lambda entry: entry[0])
        return offset + (self._shortened[passed - 1][1] if passed else 0)
