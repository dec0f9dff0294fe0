"""Reading whole files, with failures as one clear line."""

import json
import re
from pathlib import Path
from typing import Any

import webencodings

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.confinement import allowed

_SPACED_BY_NULS = re.compile("([^\0]\0){3}")


def read_bytes(file: Path, limit: int) -> bytes:
    try:
        limits.enforce(file, allowed(file).stat().st_size, limit, "bytes")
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
