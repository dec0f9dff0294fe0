"""The guides format: JSON Lines, one guide a line."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from stepsight import limits
from stepsight.errors import InputError, OnError, fail
from stepsight.formats.confinement import allowed
from stepsight.formats.files import decode, encoding_of, parse_json, refuse_unmarked_utf16
from stepsight.formats.media.photos import photo_in
from stepsight.formats.records import Record
from stepsight.guide import Guide, Photo, Step

SUFFIXES = frozenset({".jsonl", ".ndjson", ".json"})
VERSION_KEY = "stepsight_format"
VERSION = 1  # also that of a line without the key


def read_guides_file(file: Path, on_error: OnError = fail) -> Iterator[Guide]:
    """Streams the guides, so that a file of millions takes the memory of one."""
    for entry in _entries(file):
        if isinstance(entry, InputError):
            on_error(entry)
        else:
            yield entry


def _entries(file: Path) -> Iterator[Guide | InputError]:
    found_any = False
    try:
        with _opened(file) as stream:
            for line, data in enumerate(_lines(stream), 1):
                try:
                    limits.enforce(f"{file}:{line}", len(data), limits.GUIDE_BYTES, "bytes or more in a line")
                    if not (text := decode(data, file, line).strip()):
                        continue
                    if text in ("{", "[") and not found_any:
                        yield InputError(f"{file}:{line}: indented JSON; a guides file has one whole guide a line")
                        return
                    yield guide_from_json(parse_json(text, file, line), file, line)
                except InputError as error:
                    yield error
                found_any = True
        if not found_any:
            yield InputError(f"{file}: holds no guide")
    except InputError as error:
        yield error
    except OSError as error:
        yield InputError(f"{file}: {error.strerror}")


@contextmanager
def _opened(file: Path) -> Iterator[TextIO]:
    with allowed(file).open("rb") as stream:
        refuse_unmarked_utf16(stream.peek(), file)
        encoding = encoding_of(stream.peek())
        # Bytes that are not UTF-8 pass through, so that the line that holds them is named and the rest is read.
        with io.TextIOWrapper(stream, encoding, "surrogateescape" if encoding == "utf-8" else "replace") as text:
            yield text


def _lines(stream: TextIO) -> Iterator[bytes]:
    """Each line, cut just past the limit so that an endless one is never held whole."""
    while line := stream.readline(limits.GUIDE_BYTES + 1):
        yield line.encode(errors="surrogateescape")
        while line and not line.endswith("\n"):
            line = stream.readline(limits.GUIDE_BYTES)


def guide_from_json(value: Any, file: Path, line: int) -> Guide:
    record = Record(value, f"{file}:{line}")
    record.require_version(VERSION_KEY, VERSION)

    def photos(holder: Record, key: str) -> tuple[Photo, ...]:
        return tuple(photo_in(file.parent, name, line) for name in holder.texts(key) if name.strip())

    def step(value: Any, number: int) -> Step:
        fields = Record(value, f"{record.where}: step {number}")
        extra = fields.others("title", "text", "images")
        return Step(fields.text("title"), fields.text("text"), photos(fields, "images"), line, extra)

    return Guide(
        id=record.text("id") or f"{file}:{line}",
        title=record.text("title"),
        steps=tuple(step(value, number) for number, value in enumerate(record.items("steps"), 1)),
        loose_photos=photos(record, "photos"),
        file=file,
        line=line,
        extra=record.others("id", "title", "steps", "photos", VERSION_KEY),
    )


def guide_to_json(guide: Guide, folder: Path = Path()) -> dict[str, Any]:
    """The guide as a line of a guides file that lies in `folder`."""

    def paths(photos: tuple[Photo, ...]) -> list[str]:
        return [_path_from(folder, photo.path) if photo.path else photo.name for photo in photos]

    steps = [{"title": s.title, "text": s.text, "images": paths(s.photos), **s.extra} for s in guide.steps]
    loose = {"photos": paths(guide.loose_photos)} if guide.loose_photos else {}
    return {"id": guide.id, "title": guide.title, "steps": steps, **loose, **guide.extra}


def _path_from(folder: Path, path: Path) -> str:
    if folder == Path():
        return path.as_posix()
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
