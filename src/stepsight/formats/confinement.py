"""Keeps the process to some folders, while it acts for somebody who may not choose its files freely."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

OUTSIDE = "outside the folders that the server was started with"

_folders: list[Path] | None = None  # no context variable, since pools of threads read the photos


@contextmanager
def confined_to(folders: Iterable[Path]) -> Iterator[None]:
    global _folders
    before, _folders = _folders, [folder.resolve() for folder in folders]
    try:
        yield
    finally:
        _folders = before


def lies_in(path: Path, folders: Iterable[Path]) -> bool:
    """By where its links lead."""
    return any(map(Path(os.path.realpath(path)).is_relative_to, folders))


def is_allowed(path: Path) -> bool:
    return _folders is None or lies_in(path, _folders)


def allowed(path: Path) -> Path:
    """For whatever opens a user's file. Refused as the system would refuse it, which every reader reports."""
    if not is_allowed(path):
        raise PermissionError(errno.EACCES, OUTSIDE, str(path))
    return path
