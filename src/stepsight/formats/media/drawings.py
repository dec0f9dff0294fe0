"""Whether an SVG is one that a browser would show."""

import gzip
import zlib
from contextlib import suppress
from xml.parsers import expat

from stepsight import limits
from stepsight.errors import UnreadablePhotoError
from stepsight.formats.media.photos import open_bytes, refuse_stand_in
from stepsight.guide import PhotoSource

_SVG = "http://www.w3.org/2000/svg svg"
_GZIP = b"\x1f\x8b"


def verify_drawing(source: PhotoSource) -> None:
    """Raises what the photo loader would: `MissingPhotoError`, `LfsPointerError` or `UnreadablePhotoError`."""
    refuse_stand_in(source)
    parser = expat.ParserCreate(namespace_separator=" ")

    def check_root(name: str, attributes: object) -> None:
        parser.StartElementHandler = None
        if name == "svg":
            raise UnreadablePhotoError(f"{source}: an SVG without its xmlns attribute, which browsers do not show")
        if name != _SVG:
            raise UnreadablePhotoError(f"{source}: not an SVG: it starts with <{name.rpartition(' ')[2][:40]}>")

    parser.StartElementHandler = check_root
    try:
        data = _unpacked(source)
        with suppress(ValueError, LookupError):  # an encoding that browsers know and this parser does not
            parser.Parse(data, True)
    except expat.ExpatError as error:
        raise UnreadablePhotoError(f"{source}: damaged SVG: {error}") from error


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
