"""Whether an SVG is one that a browser would show, and the words in it."""

import gzip
import hashlib
import re
import zlib
from contextlib import suppress
from typing import NamedTuple
from xml.parsers import expat

from stepsight import limits
from stepsight.errors import UnreadablePhotoError
from stepsight.formats.media.photos import open_bytes, refuse_stand_in
from stepsight.guide import PhotoSource

_SVG = "http://www.w3.org/2000/svg"
_OF_WORD = (".emf", ".wmf", ".emz", ".wmz")  # which Word shows itself
_FALLBACK = re.compile(r"\.\.\.$|does not support full SVG|Text is not SVG")  # for viewers that show no HTML
_MOST_LABELS, _LONGEST_LABEL = 1000, 500
_GZIP = b"\x1f\x8b"


class Drawing(NamedTuple):
    digest: str
    lines: tuple[str, ...] = ()
    """Its labels. Letters that were turned into outlines are not read."""


def read_drawing(source: PhotoSource) -> Drawing:
    """Raises what the photo loader would: `MissingPhotoError`, `LfsPointerError` or `UnreadablePhotoError`."""
    refuse_stand_in(source)
    data = _unpacked(source)
    digest = hashlib.sha256(data).hexdigest()
    if str(source).lower().endswith(_OF_WORD):
        return Drawing(digest)
    labels = _Labels(source)
    try:
        with suppress(ValueError, LookupError):  # an encoding that browsers know and this parser does not
            labels.parser.Parse(data, True)
    except expat.ExpatError as error:
        raise UnreadablePhotoError(f"{source}: damaged SVG: {error}") from error
    lines = (" ".join("".join(parts).split())[:_LONGEST_LABEL] for parts in labels.found)
    return Drawing(digest, tuple(dict.fromkeys(line for line in lines if line and not _FALLBACK.search(line))))


class _Labels:
    """Collects the text of each `text` element, and of each box of HTML, which is how draw.io and Mermaid label."""

    def __init__(self, source: PhotoSource) -> None:
        self.source, self.found, self._depth = source, list[list[str]](), 0
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._check_root

    def _check_root(self, name: str, attributes: object) -> None:
        if name == "svg":
            raise UnreadablePhotoError(f"{self.source}: an SVG without its xmlns attribute, which browsers do not show")
        if name != f"{_SVG} svg":
            raise UnreadablePhotoError(f"{self.source}: not an SVG: it starts with <{name.rpartition(' ')[2][:40]}>")
        self.parser.StartElementHandler = self._start

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if self._depth:
            self._depth += 1
            if "y" in attributes or "dy" in attributes or name.endswith((" br", " div", " p")):
                self.found[-1].append(" ")
        elif name in (f"{_SVG} text", f"{_SVG} foreignObject") and len(self.found) < _MOST_LABELS:
            self._depth = 1
            self.found.append([])
            self.parser.CharacterDataHandler, self.parser.EndElementHandler = self.found[-1].append, self._end

    def _end(self, name: str) -> None:
        self._depth -= 1
        if not self._depth:
            self.parser.CharacterDataHandler = self.parser.EndElementHandler = None


def _unpacked(source: PhotoSource) -> bytes:
    with open_bytes(source) as stream:
        is_packed = stream.read(len(_GZIP)) == _GZIP
        stream.seek(0)
        try:
            data = gzip.GzipFile(fileobj=stream).read(limits.PHOTO_BYTES + 1) if is_packed else stream.read()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UnreadablePhotoError(f"{source}: damaged SVG: {error}") from error
    if len(data) > limits.PHOTO_BYTES:
        raise UnreadablePhotoError(f"{source}: unpacks to over the limit of {limits.PHOTO_BYTES:,} bytes")
    return data
