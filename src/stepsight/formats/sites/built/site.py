"""A site whose build says which pictures each page shows, and whether they are there."""
# Unlike pathlib, os.path neither follows links in `abspath` nor raises on a name that is too long.
# ruff: noqa: PTH100, PTH112, PTH113, PTH202

import filecmp
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.pages.blocks import Block, Document, Kind, Link, Shown
from stepsight.formats.pages.elements import VARIANT
from stepsight.formats.pages.readers import ANY_TEXT, PageReader
from stepsight.formats.pages.wording import PICTURE_FILE
from stepsight.formats.sites.built.build import Answer, Build
from stepsight.formats.sites.built.sources import Source, Sources, file_name
from stepsight.formats.sites.built.views import View, views_of
from stepsight.formats.sites.site import Site
from stepsight.formats.sites.spelling import REMOTE
from stepsight.formats.sites.texts import text_files
from stepsight.guide import Photo

_NEVER_SOURCES = re.compile(r"\.(?:svg|s?css|less|map|lock|min\.js|po|pot)$|lock\.(?:json|yaml)$", re.I)
_PAGES_OF_A_FRAME = 3
_NOT_BUILT = "no page of the build is made from it"


class BuiltSite(Site):
    """It reads the whole build at once, since any of its pages may show a part of any source."""

    def __init__(self, built: Path, paths: Sequence[str], root: Path | None, endings: Mapping[str, str]) -> None:
        if not built.is_dir():
            raise InputError(f"{built}: the built site must be a folder")
        self._build = Build(Path(os.path.abspath(built)))
        if not self._build.pages:
            raise InputError(f"{built}: no HTML pages in this folder; build the site first")
        asked = [path for path in map(Path, map(os.path.abspath, paths)) if not path.is_relative_to(self._build.folder)]
        folders = [path if os.path.isdir(path) else path.parent for path in asked]
        super().__init__(root, Path(os.path.commonpath([*folders, self._build.folder])), endings)
        self.unread: list[tuple[Path, str]] = []
        """Pages of the build that could not be read, and sources that it has no page for."""
        self._doubts: dict[tuple[Path, str], str] = {}
        self._repairs: dict[tuple[Path, str], str] = {}
        self._mended: dict[tuple[Path, str], Path] = {}
        self._names: dict[Path, set[str]] = defaultdict(set)
        self._trace(Sources(self._sources(asked)), reports_the_rest=not asked or any(map(os.path.isdir, asked)))

    def reader_of(self, page: Path) -> PageReader | None:
        return super().reader_of(page) or (ANY_TEXT if self._absolute[page] in self.documents else None)

    def is_built_output(self, file: Path) -> bool:
        return file.is_relative_to(self._build.folder) or super().is_built_output(file)

    def why_unsure(self, page: Path, photo: Photo) -> str:
        return self._doubts.get((self._absolute[page], photo.name), "")

    def is_affected(self, page: Path, changed: Collection[Path]) -> bool:
        """The build's copy of a picture is no file of the repository, so its name counts."""
        names = self._names.get(self._absolute[page], ())
        return super().is_affected(page, changed) or any(file_name(file.name) in names for file in changed)

    def photo(self, shown: Shown, page: Path, settings: Mapping[str, Any]) -> Photo:
        """A repair that the build has given holds, whatever our own rules make of it."""
        if file := self._mended.get((self._absolute[page], shown.source)):
            return Photo(shown.source, file)
        photo = super().photo(shown, page, settings)
        if repair := self._repairs.get((self._absolute[page], photo.name)):
            return replace(photo, repair=repair)
        return photo if not photo.repair or self._knows_the_rule(page, photo) else replace(photo, repair="")

    def link_to(self, page: Path, file: Path, photo: Photo) -> str | None:
        return super().link_to(page, file, photo) if self._knows_the_rule(page, photo) else None

    def _knows_the_rule(self, page: Path, photo: Photo) -> bool:
        file = self._absolute[page]
        link, generator = self._certainty.links[file].get(photo.name), self._layout.builder_of(file)
        return bool(link and generator and link.reference.link is not Link.NAME and generator.is_sure(link.reference))

    def _sources(self, asked: list[Path]) -> Iterator[Source]:
        """Any text among those asked for. Of the others only pages, so that what is built from them is known."""
        seen = {self._build.folder}
        for top in dict.fromkeys([*(self.top(path if os.path.isdir(path) else path.parent) for path in asked), *asked]):
            for file, data in (
                text_files(top, limits.PAGE_BYTES, lambda file: self._is_source(file, asked, seen)) if top else ()
            ):
                seen.add(file)
                is_asked_for = any(map(file.is_relative_to, asked))
                yield Source(file, data.decode("utf-8-sig", "replace"), super().reader_of(file), is_asked_for)

    def _is_source(self, file: Path, asked: list[Path], seen: set[Path]) -> bool:
        if file in seen or file.is_relative_to(self._build.folder) or _NEVER_SOURCES.search(file.name):
            return False
        return any(map(file.is_relative_to, asked)) or (file.suffix != ".json" and bool(super().reader_of(file)))

    def _trace(self, sources: Sources, reports_the_rest: bool) -> None:
        views: dict[Source | Path, list[View]] = defaultdict(list)
        pages_showing = Counter[str]()
        for file in self._build.pages:
            try:
                page = self._build.read(file)
            except InputError as error:
                self.unread.append((file, str(error).removeprefix(str(file)).lstrip(":0123456789 ")))
                continue
            for view in views_of(page, sources):
                views[view.source or file].append(view)
                pages_showing.update({self._answer(p, view).url for p in view.pictures if p not in view.mentions})
        # What no source names and many pages show is a template's. If it is broken, that is said once.
        self._frame = {url for url, count in pages_showing.items() if count >= _PAGES_OF_A_FRAME}
        self._reported: set[str] = set()
        for key, own in views.items():
            if (
                key.is_asked_for
                if isinstance(key, Source)
                else reports_the_rest and (own[0].pictures or not sources.all)
            ):
                main, *others = sorted(own, key=lambda view: -view.score)
                self.documents[key.file if isinstance(key, Source) else key] = self._document(main, others)
        for source in sources.all:
            is_page = source.reader and source.file.suffix != ".json" and PICTURE_FILE.search(source.text)
            if source.is_asked_for and source not in views and is_page:
                self.unread.append((source.file, _NOT_BUILT))

    def _document(self, main: View, others: list[View]) -> Document:
        """Of the source's other built pages, such as a list or a version for print, only what is broken counts."""
        written = main.source.document if main.source else main.page.document
        document = Document(title=written.title, stand=written.stand, silenced=written.silenced)
        document.problems = [(_placed(document, n, ""), why) for n, why in written.problems if "stepsight:" in why]
        kept: dict[Block, Block] = {}
        for block in main.in_order():
            if block.kind is not Kind.PHOTO:
                line = _placed(document, main.lines.get(block, block.line), "")
                kept[block] = replace(block, line=line, end=line)
            elif traced := self._picture(block, main, document):
                kept[block] = traced
        document.blocks, document.pictures = (
            [kept[b] for b in own if b in kept] for own in (main.blocks, main.pictures)
        )
        broken = {main.mentions.get(p) for p in main.pictures if not self._answer(p, main).is_there}
        for view in others:
            for picture, mention in view.mentions.items():
                if mention not in broken and not self._answer(picture, view).is_there:
                    broken.add(mention)
                    document.pictures += filter(None, [self._picture(picture, view, document)])
        document.pictures += self._left_out([main, *others], document)
        return document

    def _picture(self, picture: Block, view: View, document: Document) -> Block | None:
        """The built picture at its source's line, under its source's name. None for one that is no part of the page."""
        mention, answer = view.mentions.get(picture), self._answer(picture, view)
        if not mention and (answer.url in self._frame or picture.shown.ornament in ("navigation", VARIANT)):
            if answer.is_there or answer.url in self._reported:
                return None
            self._reported.add(answer.url)
        if mention and picture.shown.ornament == VARIANT != mention.shown.ornament and answer.is_there:
            return None  # a size that the build has made
        place = view.source.document.place_of(mention.line)[1] if view.source and mention else ""
        line = _placed(document, view.lines.get(picture, picture.line), place)
        shown = replace(picture.shown, found=self._found(picture, mention, answer, view))
        said = mention or picture
        return replace(picture, line=line, end=line, shown=shown, silenced=said.silenced, unconfirmed=said.unconfirmed)

    def _found(self, picture: Block, mention: Block | None, answer: Answer, view: View) -> Photo | None:
        """None for a `data:` URL that only the built page has."""
        file = view.source.file if view.source else view.page.file
        own = self._in_the_sources(mention, view)
        name, is_sound = own.name if own else picture.shown.source, bool(own and own.path and os.path.isfile(own.path))
        self._names[file].add(file_name(name))
        if picture.shown.source.startswith("data:"):
            return Photo(name, own.path) if own and is_sound else None
        if answer.file is None:
            return Photo(name if REMOTE.match(name) else answer.url)
        if answer.is_there:
            return Photo(name, self._original(answer.file, own.path if own and is_sound else None, file))
        self._doubts[file, name] = answer.doubt
        flaw = f"is not in the built site: {view.page.path} asks for {answer.url}"
        old = answer.file.name
        if answer.near and answer.near.name != old and name.count(old) == 1:
            repair = name.replace(old, answer.near.name)
            self._repairs[file, name] = repair
            self._mended[file, repair] = meant = self._original(answer.near, None, file)
            return Photo(name, meant, flaw=flaw, repair=repair)
        if own and own.repair:
            return Photo(name, own.path, flaw=flaw, repair=own.repair)
        return Photo(name, own.path if own and own.path and not is_sound else answer.file, flaw=flaw)

    def _in_the_sources(self, mention: Block | None, view: View) -> Photo | None:
        if not mention or not view.source or mention.shown.data or mention.shown.source.startswith("data:"):
            return None
        return self.photo(mention.shown, view.source.file, view.source.document.settings)

    def _original(self, built: Path, linked: Path | None, page: Path) -> Path:
        """The repository's file, whose history is known and which a maintainer would change. Else the build's copy."""
        namesakes = self._layout.disk.files(self.top(page.parent) or page.parent).with_stem(built.stem)
        others = (file for file in namesakes if not file.is_relative_to(self._build.folder))
        for file in filter(None, (linked, *others)) if not page.is_relative_to(self._build.folder) else ():
            if (
                os.path.isfile(file)
                and os.path.getsize(file) == os.path.getsize(built)
                and filecmp.cmp(file, built, False)
            ):
                return file
        return linked if linked and linked.name != built.name else built

    def _left_out(self, views: list[View], document: Document) -> Iterator[Block]:
        """The pictures of the source that its built page does not have. A condition or a script may be why."""
        source, page = views[0].source, views[0].page
        if not source or not source.reader or not PICTURE_FILE.search(source.text):
            return
        shown = {mention for view in views for mention in view.mentions.values()}
        for mention in source.document.pictures:
            if mention in shown or mention.shown.ornament or mention.shown.link is Link.NAME:
                continue
            if not (own := self._in_the_sources(mention, views[0])) or not (own.path or own.flaw):
                continue
            is_printed = any(spelled in page.text for spelled in (own.name, unquote(own.name)))
            is_omitted = page.omits_html and mention.shown.link is Link.HTML
            why = "prints its markup as text" if is_printed else "leaves raw HTML out" if is_omitted else "lacks it"
            doubt = "" if is_printed or is_omitted else "A condition may leave it out, or a script may add it."
            self._doubts[source.file, own.name] = doubt
            found = Photo(
                own.name, own.path if own.repair else None, flaw=f"is not shown: {page.path} {why}", repair=own.repair
            )
            place = source.document.place_of(mention.line)
            line = _placed(document, place[0] or 1, place[1])
            yield replace(mention, line=line, end=line, shown=replace(mention.shown, found=found))

    def _answer(self, picture: Block, view: View) -> Answer:
        if picture.shown.source.startswith("data:"):
            return Answer(picture.shown.source[:100])
        generator = self._layout.builder_of(view.source.file) if view.source else None
        return self._build.answer(picture.shown.source, view.page, generator.base if generator else None)


def _placed(document: Document, line: int, place: str) -> int:
    """The number by which a block of the document stands for this place in the file."""
    document.places.append((line, place))
    return len(document.places)
