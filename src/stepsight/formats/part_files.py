"""The temporary file beside one that is being replaced, and how none is left behind."""

import os
import platform
import re
import sys
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

_MACHINE = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
_NAME = re.compile(r"\..*\.stepsight-([0-9a-f]{8})-(\d{1,9})-[0-9a-f]{8}\.part")
_SECONDS_UNTIL_ABANDONED = 86_400


@contextmanager
def part_file(target: Path) -> Iterator[Path]:
    """A free name. It says who writes there, so that a later run can clear up after one that was killed."""
    _remove_abandoned(target.parent)
    part = target.with_name(f".{target.name[:40]}.stepsight-{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex[:8]}.part")
    try:
        yield part
    finally:
        part.unlink(missing_ok=True)


def write_whole(part: Path, data: bytes) -> None:
    """On Linux the file gets its name only when it is whole, so that a kill while writing leaves nothing."""
    if sys.platform == "linux":
        # Not every file system can. Any other error comes again below.
        with suppress(OSError), os.fdopen(os.open(part.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
            os.link(f"/proc/self/fd/{stream.fileno()}", part, src_dir_fd=stream.fileno())  # with it, links are followed
            return
    with part.open("wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


@lru_cache(maxsize=256)  # once a folder, or writing many files would take quadratic time
def _remove_abandoned(folder: Path) -> None:
    for part in folder.glob(".*.part"):
        if found := _NAME.fullmatch(part.name):
            with suppress(OSError):
                is_old = time.time() - part.stat().st_mtime > _SECONDS_UNTIL_ABANDONED
                if is_old or (found[1] == _MACHINE and _has_ended(int(found[2]))):
                    part.unlink()


def _has_ended(process: int) -> bool:
    if sys.platform == "win32":  # where signal 0 is no mere question
        return False
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False
