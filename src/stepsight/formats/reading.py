"""Guides from whatever the user names: guides files, pages, and folders of pages."""
# Unlike pathlib, os.path neither follows links in `abspath` nor raises on a name that is too long.
# ruff: noqa: PTH100, PTH110, PTH112, PTH113, PTH117

import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from stepsight.errors import InputError, OnError, fail
from stepsight.formats import guides_file
from stepsight.formats.confinement import is_allowed
from stepsight.formats.pages.page import NOT_READABLE, SUFFIXES, MetadataError, Page, page_of, read_page
from stepsight.formats.pages.readers import DOCUMENTS_NOT_READ, MARKUP_NOT_READ
from stepsight.formats.pages.unread import ENDING_NOT_KNOWN, EndingsToOpen, looks_like_a_page
from stepsight.formats.sites.settings import SiteSettings
from stepsight.formats.sites.site import Site
from stepsight.formats.sites.strays import strays_among
from stepsight.guide import Guide

log = logging.getLogger(__name__)

NOT_READ = DOCUMENTS_NOT_READ
_UNKNOWN = "not a page (.md, .mdx, .qmd, .html, .rst, .adoc, .ipynb, .docx, .jsonld) or a guides file (.jsonl)"
_SHARDS = guides_file.SUFFIXES - {".json"}
_WALKED = frozenset({*SUFFIXES, *_SHARDS, *DOCUMENTS_NOT_READ, *MARKUP_NOT_READ})


def read_guides(paths: Iterable[str], on_error: OnError = fail) -> Iterator[Guide]:
    """Streams the guides. In a folder, pages that are no guide are passed over."""
    reader = Reader()
    for file in reader.files(paths, on_error):
        yield from reader.guides(file, on_error)


@dataclass
class Reader:
    """Finding the files and reading them are apart, so that an engine can share out the reading."""

    settings: SiteSettings = field(default_factory=SiteSettings)
    built: Path | None = None
    """The folder of the built site. Its pages are then read in place of their sources, and named as those."""
    passed_over: list[tuple[str, str]] = field(default_factory=list)
    """The files and folders that a walk left unread, each with the reason."""
    unread: list[tuple[str, str]] = field(default_factory=list)
    """Those among them that look like pages of the site."""
    _found_in: dict[str, Site] = field(default_factory=dict)
    _strays: set[str] = field(default_factory=set)
    _procedures: dict[str, set[int | None]] = field(default_factory=dict)
    """By a page's absolute path: those that were asked for, and None for the whole page."""

    def __post_init__(self) -> None:
        self._endings = dict(self.settings.page_endings)
        self._site = Site(self.settings.site_root, endings=self._endings)

    def files(self, paths: Iterable[str], on_error: OnError) -> list[str]:
        named = [
            (path, number) for path, number in map(split_procedure, map(str, paths)) if not self._is_excluded(path)
        ]
        for path, number in named:
            self._procedures.setdefault(os.path.abspath(path), set()).add(number)
        if self.built:
            return self._through(self.built, [path for path, _ in named], on_error)
        files: dict[str, str] = {}
        for path, _ in named:
            for file in self._walk(path, on_error) if os.path.isdir(path) else [path]:
                files.setdefault(os.path.abspath(file), file)
        return list(files.values())

    def is_page(self, file: str) -> bool:
        """Also by an ending that the settings name, and any source of a built page."""
        return is_page(file) or (
            (not file.lower().endswith(".json") or bool(self.built)) and bool(self.site_of(file).reader_of(Path(file)))
        )

    def guides(self, file: str, on_error: OnError) -> Iterator[Guide]:
        if self.is_page(file):
            try:
                yield from self._of_page(file, on_error)
            except InputError as error:
                on_error(error)
        elif (ending := Path(file).suffix.lower()) in guides_file.SUFFIXES or not os.path.isfile(file):
            yield from guides_file.read_guides_file(Path(file), on_error)
        else:
            on_error(InputError(f"{file}: {(DOCUMENTS_NOT_READ | MARKUP_NOT_READ).get(ending, _UNKNOWN)}"))

    def page(self, file: str, on_error: OnError) -> Page:
        """A page that the user names is taken for a guide, if it has any steps. Raises `InputError`."""
        read = self._walked_page(file, on_error) if file in self._found_in else self._read(file, on_error)
        if None not in (numbers := self._procedures.get(os.path.abspath(file), {None})):
            read = read.only(sorted(number or 0 for number in numbers))
        return read if file in self._found_in else replace(read, why_no_guide="" if read.procedures else "no steps")

    def is_stray(self, file: str) -> bool:
        """A walk came upon it, and it is no page of the site. Its faults fail no run."""
        return file in self._strays and os.path.abspath(file) not in self._procedures

    def site_of(self, file: str) -> Site:
        return self._found_in.get(file, self._site)

    def _read(self, file: str, on_error: OnError) -> Page:
        site, stand = self.site_of(file), self.settings.photos_stand
        if document := site.documents.get(Path(os.path.abspath(file))):
            return page_of(document, file, on_error, site, stand)
        page = read_page(file, on_error, site, stand)
        return read_page(file, lambda error: None, site, stand) if site.guess_files(Path(file)) else page

    def _walked_page(self, file: str, on_error: OnError) -> Page:
        """Nobody asked for this very file. So broken metadata is only said, and so is any fault of a stray."""
        is_stray = self.is_stray(file)

        def report(error: InputError) -> None:
            log.warning("%s", error) if is_stray or isinstance(error, MetadataError) else on_error(error)

        try:
            return _within_the_limits(self._read(file, report))
        except InputError as error:
            if not is_stray:
                raise
            log.warning("%s (passed over, since it seems to be no page of the site)", error)
            return Page(file, [], NOT_READABLE, ())

    def _of_page(self, file: str, on_error: OnError) -> list[Guide]:
        read = self.page(file, on_error)
        if not read.is_guide and file not in self._found_in:
            raise InputError(f"{file}: {read.why_no_guide}")
        return read.guides if read.is_guide else []

    def _is_excluded(self, path: str) -> bool:
        return self.settings.excludes(os.path.abspath(path) + "/" * os.path.isdir(path))

    def _leave_unread(self, file: str, reason: str) -> None:
        self.passed_over.append((file, reason))
        self.unread.append((file, reason))

    def _through(self, built: Path, paths: list[str], on_error: OnError) -> list[str]:
        """The sources that the build shows, and its pages that have none."""
        from stepsight.formats.sites.built.site import BuiltSite

        def spelled(file: Path) -> str:
            return str(file) if os.path.isabs(paths[0] if paths else built) else os.path.relpath(file)

        for path in paths:
            if not os.path.exists(path):
                on_error(InputError(f"{path}: No such file or directory"))
        self._site = site = BuiltSite(built, paths, self.settings.site_root, self._endings)
        for file, reason in site.unread:
            if not self._is_excluded(str(file)) and not site.passes_over(file):
                self._leave_unread(spelled(file), reason)
        files = [spelled(file) for file in sorted(site.documents) if not self._is_excluded(str(file))]
        self._found_in |= {file: site for file in files if os.path.abspath(file) not in self._procedures}
        if not site.documents:
            on_error(InputError(f"{built}: no page of this build is made from {', '.join(paths)}"))
        return files

    def _walk(self, folder: str, on_error: OnError) -> list[str]:
        """Its pages or, if it has none, its guides files."""
        from stepsight.formats.sites.walking import LinkError, walk

        site = Site(self.settings.site_root, Path(folder), self._endings)
        top = site.top(Path(os.path.abspath(folder)))

        def is_left_out(path: str) -> bool:
            return self.settings.excludes(path) or bool(site.passes_over(Path(path)))

        def is_page_by_name(path: str) -> bool:
            ending = Path(path).suffix.lower()
            return ending in _WALKED or ending in site.endings_in(Path(os.path.abspath(path)).parent)

        def pass_over(path: str, reason: str) -> None:
            if os.path.isdir(path) or is_page_by_name(path):
                self.passed_over.append((path, site.passes_over(Path(os.path.abspath(path))) or reason))

        def report(error: InputError) -> None:
            if not isinstance(error, LinkError):
                on_error(error)
            elif os.path.isdir(error.path) or is_page_by_name(error.path):
                log.warning("%s", error)
                self._leave_unread(error.path, error.problem)

        found = []
        for file in walk(
            folder, lambda own: EndingsToOpen(_WALKED.union(site.endings_in(own))), report, top, is_left_out, pass_over
        ):
            path = Path(file)
            if (ending := path.suffix.lower()) in _SHARDS:
                found.append(file)
            elif path.name.startswith("~$"):
                self.passed_over.append((file, "Word's note that a file is open"))
            elif (reader := site.reader_of(path)) and not reader.is_available:  # it must not stop the light install
                self._leave_unread(file, f"{reader.title} files need the full install")
            elif reader:
                found.append(file)
            elif ending in DOCUMENTS_NOT_READ:
                self.passed_over.append((file, DOCUMENTS_NOT_READ[ending]))
            elif looks_like_a_page(path):
                self._leave_unread(file, MARKUP_NOT_READ.get(ending, ENDING_NOT_KNOWN))
        pages = [file for file in found if Path(file).suffix.lower() not in _SHARDS]
        self._found_in |= dict.fromkeys(pages, site)
        self._strays |= strays_among(pages, site, folder)
        if not found and not self.settings.exclude:
            others = "".join(f"; {path}: {reason}" for path, reason in self.passed_over[-1:])
            on_error(InputError(f"{folder}: no pages or guides files in this folder{others}"))
        return pages or found


def _within_the_limits(page: Page) -> Page:
    """A whole book in one file is no guide, and its pictures can still be checked."""
    try:
        if page.is_guide:
            page.guides  # noqa: B018 - a guide checks its limits as it is made
        return page
    except InputError as error:
        log.warning("%s, so it is taken for no guide", error)
        return replace(page, why_no_guide="it is too long for one")


def split_procedure(name: str) -> tuple[str, int | None]:
    """The page and the number in `page.md#2`. A file that really has that name wins."""
    found = re.fullmatch(r"(.+)#(\d{1,9})", name, re.S | re.A)
    return (found[1], int(found[2])) if found and not os.path.lexists(name) and is_page(found[1]) else (name, None)


def is_page(file: str) -> bool:
    suffix = Path(file).suffix.lower()
    return suffix in SUFFIXES or (suffix == ".json" and _is_linked_data(file))


def _is_linked_data(file: str) -> bool:
    if not os.path.isfile(file) or not os.access(file, os.R_OK) or not is_allowed(Path(file)):
        return False
    with Path(file).open("rb") as stream:
        start = stream.read(4096)
    return b'"@type"' in start or b'"@context"' in start
