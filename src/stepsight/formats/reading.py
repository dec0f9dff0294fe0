"""Guides from whatever the user names: guides files, pages, and folders of pages."""
# Unlike pathlib, os.path neither follows links in `abspath` nor raises on a name that is too long.
# ruff: noqa: PTH100, PTH112, PTH113

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

from stepsight.errors import InputError, OnError, fail
from stepsight.formats import guides_file
from stepsight.formats.pages.page import SUFFIXES, Page, read_page
from stepsight.formats.sites.settings import SiteSettings
from stepsight.formats.sites.site import Site
from stepsight.guide import Guide

_UNKNOWN = "not a page (.md, .mdx, .html, .rst, .adoc, .ipynb, .docx, .jsonld) or a guides file (.jsonl)"
NOT_READ = {
    ".pdf": "a PDF is not read; give the file that it was made from, or open it in Word and save it as .docx",
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "this format is not read; save it as .docx"),
    ".gdoc": "only a link to Google Docs; download the document as .docx",
}


def read_guides(paths: Iterable[str], on_error: OnError = fail) -> Iterator[Guide]:
    """Streams the guides. In a folder, pages that are no guide are passed over."""
    reader = Reader()
    for file in reader.files(paths, on_error):
        yield from reader.guides(file, on_error)


@dataclass
class Reader:
    """Finding the files and reading them are apart, so that an engine can share out the reading."""

    settings: SiteSettings = field(default_factory=SiteSettings)
    passed_over: list[tuple[str, str]] = field(default_factory=list)
    """The files and folders that a walk left unread, each with the reason."""
    _found_in: dict[str, Site] = field(default_factory=dict)
    _procedures: dict[str, set[int | None]] = field(default_factory=dict)
    """By a page's absolute path: those that were asked for, and None for the whole page."""

    def __post_init__(self) -> None:
        self._site = Site(self.settings.site_root)

    def files(self, paths: Iterable[str], on_error: OnError) -> list[str]:
        files: dict[str, str] = {}
        for path, number in map(split_procedure, paths):
            is_folder = os.path.isdir(path)
            if not self.settings.excludes(os.path.abspath(path) + "/" * is_folder):
                for file in self._walk(path, on_error) if is_folder else [path]:
                    files.setdefault(absolute := os.path.abspath(file), file)
                    self._procedures.setdefault(absolute, set()).add(number)
        return list(files.values())

    def guides(self, file: str, on_error: OnError) -> Iterator[Guide]:
        if is_page(file):
            try:
                yield from self._of_page(file, on_error)
            except InputError as error:
                on_error(error)
        elif Path(file).suffix.lower() in guides_file.SUFFIXES or not os.path.isfile(file):
            yield from guides_file.read_guides_file(Path(file), on_error)
        else:
            on_error(InputError(f"{file}: {NOT_READ.get(Path(file).suffix.lower(), _UNKNOWN)}"))

    def page(self, file: str, on_error: OnError) -> Page:
        """A page that the user names is taken for a guide, if it has any steps. Raises `InputError`."""
        read = read_page(file, on_error, self.site_of(file), self.settings.photos_stand)
        if None not in (numbers := self._procedures.get(os.path.abspath(file), {None})):
            read = read.only(sorted(number or 0 for number in numbers))
        return read if file in self._found_in else replace(read, why_no_guide="" if read.procedures else "no steps")

    def site_of(self, file: str) -> Site:
        return self._found_in.get(file, self._site)

    def _of_page(self, file: str, on_error: OnError) -> list[Guide]:
        read = self.page(file, on_error)
        if not read.is_guide and file not in self._found_in:
            raise InputError(f"{file}: {read.why_no_guide}")
        return read.guides if read.is_guide else []

    def _walk(self, folder: str, on_error: OnError) -> list[str]:
        """Its pages or, if it has none, its guides files."""
        from stepsight.formats.sites.walking import walk

        site, shards = Site(self.settings.site_root, Path(folder)), guides_file.SUFFIXES - {".json"}
        top = site.top(Path(os.path.abspath(folder)))

        def is_left_out(path: str) -> bool:
            return self.settings.excludes(path) or bool(site.passes_over(Path(path)))

        def pass_over(path: str, reason: str) -> None:
            self.passed_over.append((path, site.passes_over(Path(os.path.abspath(path))) or reason))

        found = []
        for file in walk(folder, {*SUFFIXES, *shards, *NOT_READ}, on_error, top, is_left_out, pass_over):
            if reason := _why_unread(Path(file)):
                self.passed_over.append((file, reason))
            else:
                found.append(file)
        pages = [file for file in found if Path(file).suffix.lower() not in shards]
        self._found_in |= dict.fromkeys(pages, site)
        if not found and not self.settings.exclude:
            others = "".join(f"; {path}: {reason}" for path, reason in self.passed_over[-1:])
            on_error(InputError(f"{folder}: no pages or guides files in this folder{others}"))
        return pages or found


def _why_unread(file: Path) -> str:
    """A Word file in a folder must not stop a run of the light install, which did not ask for it."""
    if file.suffix.lower() == ".docx" and file.name.startswith("~$"):
        return "Word's note that a file is open"
    if file.suffix.lower() == ".docx" and not find_spec("docx"):
        return "Word files need the full install"
    return NOT_READ.get(file.suffix.lower(), "")


def split_procedure(name: str) -> tuple[str, int | None]:
    """The page and the number in `page.md#2`. A file that really has that name wins."""
    found = re.fullmatch(r"(.+)#(\d{1,9})", name, re.S | re.A)
    return (found[1], int(found[2])) if found and not os.path.lexists(name) and is_page(found[1]) else (name, None)


def is_page(file: str) -> bool:
    suffix = Path(file).suffix.lower()
    return suffix in SUFFIXES or (suffix == ".json" and _is_linked_data(file))


def _is_linked_data(file: str) -> bool:
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return False
    with Path(file).open("rb") as stream:
        start = stream.read(4096)
    return b'"@type"' in start or b'"@context"' in start
