"""The photos that a page's links stand for, with what is wrong with a link and how to mend it."""
# Unlike pathlib, os.path neither follows links in `abspath` nor raises on a name that is too long.
# ruff: noqa: PTH100, PTH112, PTH120

import os
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from stepsight.errors import InputError
from stepsight.formats.pages.blocks import Document, Link, Shown
from stepsight.formats.pages.readers import BY_ENDING, READERS, PageReader
from stepsight.formats.pages.wording import PICTURE_FILE
from stepsight.formats.sites import spelling
from stepsight.formats.sites.certainty import Certainty, Resolution
from stepsight.formats.sites.disk import folded, folder_of
from stepsight.formats.sites.generators.base import Reference
from stepsight.formats.sites.generators.config import Config
from stepsight.formats.sites.layout import Layout
from stepsight.formats.sites.lookup import Found, Lookup, Outcome
from stepsight.formats.sites.translations import translations
from stepsight.guide import Photo

_THERE = (Outcome.SHOWN, Outcome.OTHER_CASE, Outcome.OTHER_PLACE)
_LONGEST_PATH = 4096
_DEEPEST_PATH = 100


class Site:
    """The folders around the pages of one run. It remembers their listings, so it lives no longer than the run."""

    def __init__(
        self, root: Path | None = None, walked: Path | None = None, endings: Mapping[str, str] | None = None
    ) -> None:
        """`endings` are further ones of pages, each with the name of its reader."""
        self.documents: dict[Path, Document] = {}
        """Pages as a build shows them, by the file that a finding names. Empty without a build."""
        self._endings = endings or {}
        self._layout = Layout(root, walked)
        self._lookup = Lookup(self._layout)
        self._certainty = Certainty(self._layout)
        self._guessed: dict[tuple[Path, str], Path] = {}
        self._changed_settings: dict[Path, bool] = {}
        self._absolute, self._relative = _Remembered(_absolute), _Remembered(_relative)

    def apart(self) -> "Site":
        """For reading another version of a page, whose links must not count among the site's."""
        site = copy(self)
        site._certainty = Certainty(self._layout)
        return site

    def top(self, folder: Path) -> Path | None:
        return self._layout.top(folder)

    def is_built_output(self, file: Path) -> bool:
        folders = (own.no_pages.items() for own in self._layout.generators(file.parent))
        return any(why == "built output" and file.is_relative_to(folder) for own in folders for folder, why in own)

    def endings_in(self, folder: Path) -> dict[str, str]:
        """Those of pages that the settings name, ours or a generator's."""
        generators = (own for own in self._layout.generators(folder) if folder.is_relative_to(own.source))
        return {ending: name for own in generators for ending, name in own.endings.items()} | dict(self._endings)

    def reader_of(self, page: Path) -> PageReader | None:
        ending = page.suffix.lower()
        if ending in BY_ENDING and ending not in self._endings:
            return BY_ENDING[ending]
        return READERS.get(self.endings_in(_absolute(page).parent).get(ending, ""))

    def is_generated(self, page: Path) -> bool | None:
        """Whether a generator makes a page of this file. None where none shows."""
        file = self._absolute[page]
        if not (generators := self._layout.generators(file.parent)):
            return None
        return any(generator.builds(file) for generator in generators)

    def is_affected(self, page: Path, changed: Collection[Path]) -> bool:
        """Whether any of the run's changed files, such as a generator's settings, decides what the page shows."""
        file = self._absolute[page]
        if file.parent not in self._changed_settings:
            self._changed_settings[file.parent] = self._layout.has_changed_settings(file, changed)
        return self._changed_settings[file.parent]

    def why_unsure(self, page: Path, photo: Photo) -> str:
        """Of a photo that is missing for us: why the site may show it all the same. Empty if it is sure not to."""
        file = self._absolute[page]
        link = self._certainty.links.get(file, {}).get(photo.name)
        return self._certainty.why_unsure(link, self._resolve_links) if link and link.is_broken else ""

    def guess_files(self, page: Path) -> bool:
        """Lets the links that a rule of the site's own seems to resolve lead to their files. True if any now does."""
        file, known = self._absolute[page], len(self._guessed)
        for name, link in list(self._certainty.links[file].items()):
            if link.is_broken and (meant := self._certainty.file_by_the_sites_rule(link, self._resolve_links)):
                self._guessed[file, name] = meant
        return len(self._guessed) > known

    def passes_over(self, path: Path) -> str:
        """Why a generator publishes no page from this file or folder, as it is written."""
        generators = self._layout.generators(path.parent)
        if reason := next(filter(None, (generator.no_pages.get(path) for generator in generators)), ""):
            return reason
        builder = self._layout.builder_of(path)
        if not builder or path.stem.upper() == "README" or not (reason := builder.why_unpublished(path)):
            return ""  # a README is read in the repository
        return "" if any(not builder.why_unpublished(page) for page in self._lookup.pages_showing(path)) else reason

    def translations(self, page: Path) -> list[Path]:
        """The page in each language, the original first. Empty if it has no translation."""
        file = _absolute(page)
        top, generator = self.top(file.parent) or file.parent, self._layout.builder_of(file)
        found = translations(file, top, self._layout.disk, generator.default_language if generator else "")
        return [_shown(other, page) for other in found]

    def expect(self, file: Path) -> None:
        """Takes a file that is yet to be written for one that is there."""
        self._layout.disk.expect(_absolute(file))

    def photo(self, shown: Shown, page: Path, settings: Mapping[str, Any]) -> Photo:
        """`settings` are the page's own: its front matter, or its address."""
        name, file, front_matter = shown.written or shown.source, self._absolute[page], Config(settings)
        if len(name) > _LONGEST_PATH or name.count("/") + name.count("\\") > _DEEPEST_PATH:
            return Photo(name, flaw="" if spelling.REMOTE.match(name) else "is too long to be a file's path")
        if (plain := spelling.without_templates(shown.source.strip(), shown.link)) is None:
            ending = name.rpartition("}")[2]  # a variable names the folder
            known = self._lookup.by_name(ending, file) if PICTURE_FILE.search(ending) else None
            return Photo(name, self._if_inside(known, page))
        url, link = plain
        name = url if name.startswith("{") and not name.startswith("{{") else name
        if base := front_matter["base"].text() if file.suffix.lower().endswith("html") else "":
            url = url if url.startswith("/") or spelling.REMOTE.match(url) else base[: base.rfind("/") + 1] + url
        if spelling.THIS_COMPUTER.match(url):
            return Photo(name, flaw="is a path on its author's computer, which the site's readers cannot open")
        if (own := spelling.path_in_own_site(url, front_matter["url"].text())) is not None:
            copies = filter(os.path.isfile, self._layout.usual_places(f"/{own}", file))
            return Photo(name, next(filter(None, (self._if_inside(copy, page) for copy in copies)), None))
        if spelling.REMOTE.match(url) and not (file.suffix == ".adoc" and "//" not in url):  # or one of Antora's IDs
            return Photo(name)
        reference = Reference(spelling.path_in(url), link, file, front_matter, shown)
        if not reference.target.strip("/") and not PICTURE_FILE.search(url):  # a script or a template fills it in
            return Photo(name)
        if "\\" in url and (in_browser := self._in_browser(url, reference, shown)):
            url, reference = url.replace("\\", "/"), in_browser
        photo, found = self._local(name, url, reference, shown, page)
        is_broken, links = bool(photo.flaw) or found.outcome is Outcome.MISSING, self._certainty.links[file]
        if found.outcome is not Outcome.ELSEWHERE and (is_broken or name not in links):
            links[name] = Resolution(reference, found, is_broken)
        meant = self._if_inside(self._guessed.get((file, name)), page)
        return Photo(name, meant, path_is_guessed=True) if meant else photo

    def gallery(self, shown: Shown, page: Path, settings: Mapping[str, Any]) -> list[str] | None:
        """The names of the pictures in a folder that a page shows whole. None if there is no such folder."""
        folder = self.photo(shown, page, settings).path
        if folder is None or not os.path.isdir(folder):
            return None
        from natsort import natsorted

        names = (name for names in self._layout.disk.names(_absolute(folder)).values() for name in names)
        return natsorted(name for name in names if PICTURE_FILE.search(name) and not name.startswith("."))

    def link_to(self, page: Path, file: Path, photo: Photo) -> str | None:
        """What to write in place of `photo.name`, for the built site to show `file`. None if nothing would."""
        link = self._certainty.links.get(_absolute(page), {}).get(photo.name)
        if link is None or self._why_not_shown(link.reference):
            return None
        respelled = self._respelled(photo.name, _absolute(file), link.reference)
        return None if respelled == photo.name else respelled

    def path_to(self, file: Path, page: Path, link: Link, settings: Mapping[str, Any]) -> str | None:
        """The path for a new link, not yet escaped. None if the built site could not show the file."""
        return self._lookup.path_to(_absolute(file), Reference("", link, _absolute(page), Config(settings)))

    def _resolve_links(self, page: Path) -> None:
        from stepsight.formats.pages.page import read_page  # which asks a site for its pictures

        with suppress(InputError):  # it is reported when that page is checked
            read_page(str(page), lambda error: None, self)

    def _why_not_shown(self, reference: Reference) -> str:
        generator = self._layout.builder_of(reference.page)
        return generator.why_not_shown(reference) if generator else ""

    def _in_browser(self, url: str, reference: Reference, shown: Shown) -> Reference | None:
        """A browser takes a backslash for a slash. None where a build would escape it first, or look for the file."""
        generator = self._layout.builder_of(reference.page)
        slashed = replace(reference, target=spelling.path_in(url.replace("\\", "/")))
        if shown.link is Link.HTML:
            is_html = reference.page.suffix.lower().endswith(("html", "htm"))
            return slashed if is_html or (generator and not generator.BUNDLES_HTML) else None
        if reference.page.suffix.lower() in (".adoc", ".asciidoc"):
            return slashed
        if generator and generator.KEEPS_BACKSLASHES and shown.link is Link.MARKUP:
            as_raw = replace(slashed, link=Link.HTML) if reference.link is Link.MARKUP else slashed
            return as_raw if self._lookup.find(as_raw).outcome is Outcome.SHOWN else None
        return None

    def _local(self, name: str, url: str, reference: Reference, shown: Shown, page: Path) -> tuple[Photo, Found]:
        found, flaw = self._lookup.find(reference), ""
        if found.outcome not in _THERE and reference.target != url:  # the file's own name may have a % or a #
            literal = self._lookup.find(replace(reference, target=url.replace("\0", "")))
            found = literal if literal.outcome in _THERE else found
        is_typed = "\\" in url or "\\" in shown.written  # and no browser has made a slash of it
        if is_typed and (found.outcome not in _THERE or "\\" in reference.target):  # on Windows it is there
            typed = spelling.without_templates(name.strip().replace("\\", "/"), reference.link) or (url, None)
            found = self._lookup.find(replace(reference, target=spelling.path_in(typed[0])))
            flaw = "has a backslash, which parts no folders in such a link"
        if found.outcome is Outcome.ELSEWHERE:
            return Photo(name), found
        if (path := self._if_inside(found.file, page)) is None:
            top = self.top(reference.page.parent) or reference.page.parent
            return Photo(name, flaw=f"lies outside the site's folder, {_shown(top, page)}"), found
        if omitted := self._why_not_shown(reference):
            return Photo(name, path, flaw=omitted), replace(found, is_known=True)
        if found.outcome is Outcome.MISSING or not (flaw := flaw or self._flaw(found, reference, shown, page)):
            return Photo(name, path), found
        if found.outcome is Outcome.SHOWN:  # the file is at its place, and the fault is in the markup
            builder = self._layout.builder_of(reference.page)
            is_rewritten = shown.link is Link.MARKUP or is_typed  # a code host escapes a tag's backslashes too
            in_the_repository = is_rewritten and not self._layout.shows_a_generator(reference.page.parent)
            found = replace(found, is_known=builder.is_sure(reference) if builder else in_the_repository)
        return Photo(name, path, flaw=flaw, repair=self._respelled(name, found.file, reference) or ""), found

    def _flaw(self, found: Found, reference: Reference, shown: Shown, page: Path) -> str:
        generator = self._layout.builder_of(reference.page)
        if found.outcome is Outcome.OTHER_CASE:
            in_name = found.file.name != reference.target.rpartition("/")[2]
            spelled = found.file.name if in_name else _shown(found.file, page)
            return f"is spelled {spelled} on disk, and most servers tell the two apart"
        if generator and found.outcome is Outcome.OTHER_PLACE:
            if self._lookup.path_to(found.file, reference):
                file = _shown(found.file, page).as_posix()
                where = "its file" if file == reference.target else file
                return f"does not lead to {where} on the site that {generator.NAME} builds"
            return f"lies where {generator.NAME} does not publish it for such a link"
        if (
            generator
            and generator.COMMONMARK
            and shown.is_loose
            and " " in shown.source.strip()
            and "{" not in shown.source
        ):
            return f"has a space, so {generator.NAME} shows the markup in place of the picture"
        return ""

    def _respelled(self, name: str, file: Path, reference: Reference) -> str | None:
        """With as little change as will do: a template before the path and a query after it stay."""
        parts = re.fullmatch(r"(.*\}\}(?=.*\.)|\{\{.*?[\"']|)([^?#\"']*)(.*)", name.strip(), re.S)
        assert parts
        before, old, after = parts.groups()
        on_disk = {folded(part): part for part in file.parts}
        *folders, _ = map(spelling.path_in, re.split(r"[/\\]", old))
        path: str | None = "/".join([*(on_disk.get(folded(part), part) for part in folders), file.name])
        if self._lookup.find(reference.trying(path or "")) != Found(Outcome.SHOWN, file):
            path = self._lookup.path_to(file, reference)
        if path is None:
            return None
        is_url = reference.link is Link.HTML or reference.page.suffix.lower() not in (".rst", ".adoc")
        if is_url and reference.link not in (Link.IMPORT, Link.NAME):
            path = "/".join(part if part.startswith("@") else spelling.escaped(part) for part in path.split("/"))
        elif reference.page.suffix.lower() == ".rst":
            path = path.replace(" ", "\\ ")
        return f"{before}{path}{after}"

    def _if_inside(self, file: Path | None, page: Path) -> Path | None:
        if not (file and self._layout.holds(file, folder_of(self._absolute[page]), real=True)):
            return None
        return file if page.is_absolute() else self._relative[os.path.dirname(file)] / file.name


class _Remembered(dict[Any, Path]):
    """Unlike `functools.cache`, it can be sent to a Ray worker."""

    def __init__(self, function: Callable[[Any], Path]) -> None:
        self._function = function

    def __missing__(self, key: Any) -> Path:
        return self.setdefault(key, self._function(key))


def _relative(folder: str) -> Path:
    return Path(os.path.relpath(folder))


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _shown(path: Path, page: Path) -> Path:
    """Relative to the working folder, if the page's path is."""
    return path if page.is_absolute() else Path(os.path.relpath(path))
