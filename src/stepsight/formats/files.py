"""Reading and writing whole files, with failures as one clear line."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import webencodings

from stepsight import limits
from stepsight.errors import InputError, StepsightError
from stepsight.formats.part_files import part_file, write_whole

_SPACED_BY_NULS = re.compile("([^\0]\0){3}")


def read_bytes(file: Path, limit: int) -> bytes:
    try:
        limits.enforce(file, file.stat().st_size, limit, "bytes")
        with file.open("rb") as stream:
            data = stream.read(limit + 1)  # a pipe or a device has no size to ask for
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    limits.enforce(file, len(data), limit, "bytes")
    return data


def encoding_of(data: bytes) -> str:
    """What the byte order mark says: utf-16-le or utf-16-be. Otherwise utf-8."""
    return webencodings.decode(data[:2], webencodings.UTF8)[1].codec_info.name


def refuse_unmarked_utf16(data: bytes, file: Path) -> None:
    """Latin letters in UTF-16 are valid UTF-8 too, with a NUL after each."""
    if _SPACED_BY_NULS.search(webencodings.decode(data[:1000], webencodings.UTF8)[0]):
        raise InputError(f"{file}: UTF-16 without a byte order mark, or not text at all; save the file as UTF-8")


def decode(data: bytes, file: Path, first_line: int = 1) -> str:
    refuse_unmarked_utf16(data, file)
    try:
        return webencodings.decode(data, webencodings.UTF8, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = first_line + error.object[: error.start].decode(error.encoding).count("\n")
        raise InputError(f"{file}:{line}: not {error.encoding[:6].upper()} text; save the file as UTF-8") from error


def read_text(file: Path, limit: int) -> str:
    return decode(read_bytes(file, limit), file)


def parse_json(text: str, file: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(
            f"{file}:{line}: broken JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        ) from error
    except RecursionError as error:
        raise InputError(f"{file}:{first_line}: JSON is nested too deeply") from error
    except ValueError as error:
        raise InputError(f"{file}:{first_line}: broken JSON: {error}") from error


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yields a path to write to, which then takes the place of `file`. A failure leaves `file` as it was."""
    with _writing(file) as target, part_file(target) as part:
        yield part
        with part.open("r+b") as stream:
            os.fsync(stream.fileno())
        _inherit(target, part)
        part.replace(target)


def write_atomically(file: Path, content: str | bytes) -> None:
    """Keeps the file's owner, permissions and hard links. Where a new file could not, it is rewritten in place."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if file.exists() and not file.is_file() and not file.is_dir():
        file.write_bytes(data)  # a pipe or a device, such as /dev/stdout, must not be replaced
        return
    with _writing(file) as target, part_file(target) as part:
        if not (target.is_file() and target.stat().st_nlink > 1):
            write_whole(part, data)
            if _inherit(target, part) or not os.access(target, os.W_OK):
                part.replace(target)
                return
        _overwrite(target, data)


@contextmanager
def _writing(file: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(file))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield target
    except OSError as error:
        raise StepsightError(f"{file}: cannot write: {error.strerror or error}") from error


def _inherit(old: Path, new: Path) -> bool:
    """Hands on the owner, the permissions and the extended attributes. False if the owner could not be."""
    if not old.exists():
        return True
    shutil.copystat(old, new)
    os.utime(new)
    before = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, before.st_uid, before.st_gid)
    after = new.stat()
    return (before.st_uid, before.st_gid) == (after.st_uid, after.st_gid)


def _overwrite(file: Path, data: bytes) -> None:
    size = file.stat().st_size
    try:
        with file.open("ab") as stream:  # it grows first, so that a full disk stops it before anything is lost
            stream.write(data[size:])
    except OSError:
        os.truncate(file, size)
        raise
    with file.open("r+b") as stream:
        stream.write(data)
        stream.truncate()
        os.fsync(stream.fileno())
