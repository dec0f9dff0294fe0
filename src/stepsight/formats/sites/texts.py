"""A site's text files, whatever their endings."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from stepsight.errors import InputError
from stepsight.formats.confinement import is_allowed
from stepsight.formats.files import encoding_of, read_bytes
from stepsight.formats.media import photos
from stepsight.formats.sites.disk import Files
from stepsight.formats.sites.git import paths_from, repository_of

_TELLING_BYTES = 4096


def text_files(
    top: Path, limit: int, is_wanted: Callable[[Path], bool] = lambda file: True
) -> Iterator[tuple[Path, bytes]]:
    """With their bytes, as UTF-8 where they are marked as UTF-16. What git ignores is left out, such as a build."""
    listed = paths_from(top, "ls-files", "-coz", "--exclude-standard") if repository_of(top) else frozenset()
    listed = frozenset([top]) if top.is_file() else listed
    nested = [file for folder in listed if os.path.isdir(folder) for file in Files(folder).all]  # noqa: PTH112
    for file in sorted([*listed, *nested]) or Files(top).all:
        is_own = "node_modules" not in file.parts[len(top.parts) :]
        if is_own and file.suffix.lower() not in photos.SUFFIXES and is_wanted(file):
            with suppress(InputError, OSError):
                if data := _text_in(file, limit):
                    yield file, data


def _text_in(file: Path, limit: int) -> bytes:
    if file.is_symlink() or not (file.is_file() and is_allowed(file)):
        return b""
    with file.open("rb") as stream:
        start = stream.read(_TELLING_BYTES)
    if (encoding := encoding_of(start)) != "utf-8":
        return read_bytes(file, limit).decode(encoding, "replace").encode()
    return b"" if b"\0" in start else read_bytes(file, limit)
