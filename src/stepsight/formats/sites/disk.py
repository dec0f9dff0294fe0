"""Files as a web server tells them apart: by their exact spelling, also on a disk that ignores letter case."""
# Unlike pathlib, os.path neither follows links in `abspath` nor raises on a name that is too long.
# ruff: noqa: PTH114, PTH118, PTH208

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast
from unicodedata import normalize

from stepsight.formats.pages.wording import PICTURE_FILE

NEVER_THE_SITES = frozenset({".git", ".hg", ".svn", ".cache", "node_modules", "site-packages", "__pycache__"})

_Index = TypeVar("_Index")


@dataclass
class Disk:
    """It remembers each listing. All paths are absolute."""

    _listings: dict[Path, dict[str, list[str]]] = field(default_factory=dict)
    _folders: dict[tuple[str, Path], Path | None] = field(default_factory=dict)
    _real: dict[Path | str, Path] = field(default_factory=dict)
    _files: dict[Path, "Files"] = field(default_factory=dict)
    _indices: dict[tuple[Path, object], Any] = field(default_factory=dict)

    def names(self, folder: Path) -> dict[str, list[str]]:
        """By their folded spelling."""
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            try:
                for name in sorted(os.listdir(folder)):
                    listing.setdefault(folded(name), []).append(name)
            except (OSError, ValueError):
                pass
        return self._listings[folder]

    def index(self, folder: Path, of_names: Callable[[list[str]], _Index]) -> _Index:
        """Made once, since each of a folder's thousands of pages may ask."""
        if (folder, of_names) not in self._indices:
            self._indices[folder, of_names] = of_names([name for name, *_ in self.names(folder).values()])
        return cast(_Index, self._indices[folder, of_names])

    def expect(self, file: Path) -> None:
        """Takes a file that is yet to be written for one that is there."""
        for path in (file, *file.parents[:-1]):
            spellings = self.names(path.parent).setdefault(folded(path.name), [])
            spellings += [] if path.name in spellings else [path.name]
        self._folders.clear()
        self._files.clear()
        self._indices.clear()

    def find(self, path: Path, start: Path) -> Path | None:
        """The path as the disk spells it. What it shares with `start` is the user's spelling, and not in doubt."""
        parent, name = os.path.split(path)
        if (parent, start) not in self._folders:
            above = path.parent
            self._folders[parent, start] = above if start.is_relative_to(above) else self.find(above, start)
        folder = self._folders[parent, start]
        if folder is None or not (spellings := self.names(folder).get(folded(name))):
            return None
        if name in spellings and str(folder) == parent:
            return path
        return folder / (name if name in spellings else spellings[0])

    def real(self, path: Path) -> Path:
        if os.path.islink(path):
            return Path(os.path.realpath(path))
        folder, name = os.path.split(path)
        return path if str(real := self.real_folder(folder)) == folder else real / name

    def real_folder(self, folder: Path | str) -> Path:
        if folder not in self._real:
            self._real[folder] = Path(os.path.realpath(folder))
        return self._real[folder]

    def files(self, top: Path) -> "Files":
        if top not in self._files:
            self._files[top] = Files(top)
        return self._files[top]

    def anywhere(self, ending: str, top: Path, near: Path) -> Path | None:
        """The picture or folder below `top` whose path ends so; of several, the nearest."""
        ending = "/" + folded(re.sub(r"^(?:\.{0,2}/)+", "", ending))
        named = self.files(top).by_name.get(ending.rpartition("/")[2], [])
        matches = (path for path in named if folded(path.as_posix()).endswith(ending))
        return max(matches, key=lambda path: len(os.path.commonpath([path, near])), default=None)


class Files:
    """All below a folder, also in hidden folders, but not those of git and of installed packages."""

    def __init__(self, top: Path) -> None:
        self.all: list[Path] = []
        self.by_name: dict[str, list[Path]] = {}
        """Of pictures and folders."""
        self._by_stem: dict[str, list[Path]] = {}
        for parent, folders, names in os.walk(top):
            folders[:] = sorted(name for name in folders if name not in NEVER_THE_SITES)
            above = Path(parent)
            for name in sorted(names):
                self.all.append(file := above / name)
                self._by_stem.setdefault(folded(name.rpartition(".")[0]), []).append(file)
                if PICTURE_FILE.search(name):
                    self.by_name.setdefault(folded(name), []).append(file)
            for name in folders:
                self.by_name.setdefault(folded(name), []).append(above / name)

    def with_stem(self, stem: str) -> list[Path]:
        return self._by_stem.get(folded(stem), [])


@lru_cache(maxsize=64)
def folder_of(page: Path) -> Path:
    """The same object each time: a new Path must work out its hash and its text again, for every picture."""
    return page.parent


def folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def is_spelled_alike(first: Path, second: Path) -> bool:
    """Path's own comparison ignores letter case on Windows. Git and macOS compose accents as they like."""
    return normalize("NFC", str(first)) == normalize("NFC", str(second))


def below(folder: Path, path: str) -> Path:
    """`path` may start with a slash, and may lead up."""
    return Path(os.path.normpath(os.path.join(folder, path.lstrip("/"))))
