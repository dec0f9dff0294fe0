"""Reading and writing whole files, with failures as one clear line."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stepsight import limits
from stepsight.errors import InputError, StepsightError


def read_bytes(file: Path, limit: int) -> bytes:
    try:
        limits.enforce(file, file.stat().st_size, limit, "bytes")
        with file.open("rb") as stream:
            data = stream.read(limit + 1)  # a pipe or a device has no size to ask for
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    limits.enforce(file, len(data), limit, "bytes")
    return data


def decode(data: bytes, file: Path, first_line: int = 1) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{file}:{line}: not UTF-8 text; save the file as UTF-8") from error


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
    target = Path(os.path.realpath(file))
    draft = target.with_name(f".{target.name[:64]}.{uuid.uuid4().hex[:8]}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("r+b") as stream:
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StepsightError(f"{file}: cannot write: {error.strerror or error}") from error


def write_atomically(file: Path, content: str | bytes) -> None:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if file.exists() and not file.is_file() and not file.is_dir():
        file.write_bytes(data)  # a pipe or a device, such as /dev/stdout, must not be replaced
        return
    with replacing(file) as draft:
        draft.write_bytes(data)
