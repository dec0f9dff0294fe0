"""A site's picture files, and which of them nothing names."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from stepsight import limits
from stepsight.formats.media import photos
from stepsight.formats.sites.texts import text_files
from stepsight.formats.sites.walking import walk

_PICTURES = photos.SUFFIXES | {".svg"}
_ENDING = re.compile(rf"\.(?:{'|'.join(suffix[1:] for suffix in sorted(_PICTURES))}|\*)(?![a-z0-9])".encode())
_LONGEST_PATH = 300
_PART_OF_A_NAME = re.compile(r"[\w-]")


@dataclass
class Usage:
    """It searches text and parses none, so a name in a comment, a script or any other text file counts as a use.

    It looks at the whole site, whichever of its pages are checked.
    """

    top: Path

    @cached_property
    def pictures(self) -> list[Path]:
        # Whatever is wrong with a folder is reported by the walk that looks for pages.
        return [Path(file) for file in walk(os.fspath(self.top), lambda folder: _PICTURES, lambda error: None)]

    def in_folder(self, folder: Path) -> list[Path]:
        return self._by_folder.get(folder, [])

    def named(self, name: str) -> list[Path]:
        """In any letter case."""
        return self._by_name.get(_folded(name), [])

    def is_used(self, picture: Path) -> bool:
        stem, suffix, folder = _folded(picture.stem), picture.suffix.lower(), _folded(picture.parent.name)
        has_namesakes = len(self.named(picture.name)) > 1
        for start, ending in self._mentions.get(_key(stem), ()):
            before = start.removesuffix(stem)
            if ending not in (suffix, ".*") or before == start or _PART_OF_A_NAME.fullmatch(before[-1:]):
                continue
            if not has_namesakes or not re.search(r"\w/$", before) or before.endswith(f"{folder}/"):
                return True
        return False

    @cached_property
    def _by_folder(self) -> dict[Path, list[Path]]:
        found = defaultdict(list)
        for picture in self.pictures:
            found[picture.parent].append(picture)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for picture in self.pictures:
            found[_folded(picture.name)].append(picture)
        return found

    @cached_property
    def _mentions(self) -> dict[str, set[tuple[str, str]]]:
        """The text before each picture's ending, with that ending. A name may hold spaces, so its start is open."""
        found = defaultdict(set)
        for _, data in text_files(self.top, limits.PAGE_WITH_PICTURES_BYTES):
            text = data.lower()
            for ending in _ENDING.finditer(text):
                line = text[max(0, ending.start() - _LONGEST_PATH) : ending.start()].rpartition(b"\n")[2]
                start = _folded(unquote(line.decode(errors="replace")))
                start = re.sub(r"\\(?=[^a-z0-9])", "", start).replace("\\", "/")
                found[_key(start)].add((start, ending[0].decode()))
        return found


def _key(stem: str) -> str:
    """The last word, which a stem and a text that ends with it share."""
    return re.split(r"[^\w-]", stem[-60:])[-1]


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
