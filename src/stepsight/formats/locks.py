"""Locks between stepsight's processes. They lie on the file or folder itself, so they leave nothing beside it."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stepsight.errors import StepsightError

if sys.platform == "win32":  # where an open file cannot be replaced, and a folder cannot be opened
    import hashlib
    import tempfile

    from filelock import FileLock, Timeout

    @contextmanager
    def locked(path: Path, refusal: str, seconds: float = 0) -> Iterator[None]:
        name = hashlib.sha256(os.fsencode(os.path.normcase(path.resolve()))).hexdigest()
        try:
            lock = FileLock(Path(tempfile.gettempdir(), f"stepsight-{name}.lock")).acquire(timeout=seconds)
        except Timeout as error:
            raise StepsightError(f"{path}: {refusal}") from error
        with lock:
            yield

else:
    import fcntl

    @contextmanager
    def locked(path: Path, refusal: str, seconds: float = 0) -> Iterator[None]:
        """Waits for so many seconds. Whoever held it may have replaced the file, so look at it only afterwards."""
        handle = os.open(path, os.O_RDONLY if path.is_dir() else os.O_WRONLY)  # NFS locks only what is open to write
        try:
            deadline = time.monotonic() + seconds
            while not _take(handle):
                if time.monotonic() >= deadline:
                    raise StepsightError(f"{path}: {refusal}")
                time.sleep(0.02)
            yield
        finally:
            with suppress(OSError):
                fcntl.flock(handle, fcntl.LOCK_UN)  # a forked worker has a copy of the handle
            os.close(handle)

    def _take(handle: int) -> bool:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # any other error says that this file system has no locks
            return not isinstance(error, BlockingIOError)
        return True
