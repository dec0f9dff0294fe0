"""The temporary file or folder beside one that is being replaced, and how none is left behind."""

import os
import platform
import re
import shutil
import sys
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

_MACHINE = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
_NAME = re.compile(r"\..*\.stepsight-([0-9a-f]{8})-(\d{1,9})-[0-9a-f]{8}\.part")
_SECONDS_UNTIL_ABANDONED = 86_400


class Part:
    """What is to take the place of `target`. On Linux a file has no name until then, so that a kill leaves nothing."""

    def __init__(self, target: Path) -> None:
        # Missing folders are made only for a finished part.
        folder = next(parent for parent in target.parents if parent.exists())
        _remove_abandoned(folder)
        # The name says who writes there, so that a later run can clear up after one that was killed.
        self._path = folder / f".{target.name[:40]}.stepsight-{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex[:8]}.part"
        self._unnamed: int | None = None

    @contextmanager
    def stream(self) -> Iterator[BinaryIO]:
        if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
            with suppress(OSError):  # not every file system can, and any other error comes again below
                self._unnamed = os.open(self._path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
        with self._path.open("wb") if self._unnamed is None else os.fdopen(os.dup(self._unnamed), "wb") as stream:
            yield stream

    def flush(self) -> None:
        if self._unnamed is not None:
            os.fsync(self._unnamed)
        elif self._path.is_file():
            with self._path.open("r+b") as stream:
                os.fsync(stream.fileno())

    def named(self) -> Path:
        if (handle := self._unnamed) is not None:
            os.link(f"/proc/self/fd/{handle}", self._path, src_dir_fd=handle)  # with it, the link is followed
            self._unnamed = None
            os.close(handle)
        return self._path

    def discard(self) -> None:
        if self._unnamed is not None:
            os.close(self._unnamed)
            self._unnamed = None
        _remove(self._path)


def _remove(part: Path) -> None:
    if part.is_dir():
        shutil.rmtree(part, ignore_errors=True)
    else:
        part.unlink(missing_ok=True)


@lru_cache(maxsize=256)  # once a folder, or writing many files would take quadratic time
def _remove_abandoned(folder: Path) -> None:
    for part in folder.glob(".*.part"):
        if found := _NAME.fullmatch(part.name):
            with suppress(OSError):
                is_old = time.time() - part.stat().st_mtime > _SECONDS_UNTIL_ABANDONED
                if is_old or (found[1] == _MACHINE and _has_ended(int(found[2]))):
                    _remove(part)


def _has_ended(process: int) -> bool:
    if sys.platform == "win32":  # where signal 0 is no mere question
        return False
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False
