"""A document's pictures as photos: each with its file or its bytes, and with what the page says of it."""

import os
from dataclasses import replace
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path

from stepsight import limits
from stepsight.formats.media.photos import data_url_bytes
from stepsight.formats.pages.blocks import Block, Document, Kind, Shown
from stepsight.formats.sites.site import Site
from stepsight.guide import Photo


class Pictures:
    def __init__(self, document: Document, file: Path, site: Site) -> None:
        self._document, self._file, self._site = document, file, site
        self._photos: dict[Block, Photo] = {}
        self._embedded: dict[str, bytes] = {}
        self._open_galleries()
        self._captions = {above: block.text for above, block in pairwise(document.blocks) if block.kind is Kind.CAPTION}

    def photo_of(self, block: Block) -> Photo:
        if block not in self._photos:
            shown, (line, place) = block.shown, self._document.place_of(block.line)
            self._photos[block] = replace(
                self._found(shown),
                line=line,
                place=place,
                silenced=block.silenced | self._document.silenced,
                unconfirmed=block.unconfirmed,
                alt=shown.alt,
                caption=self._captions.get(block, shown.title),
                width=shown.width,
                height=shown.height,
                inline=block.inline,
                alternative=block.alternative,
                ornament=shown.ornament,
            )
        return self._photos[block]

    def _found(self, shown: Shown) -> Photo:
        name = shown.source
        if shown.found:
            is_moved = shown.found.path and not self._file.is_absolute()
            return replace(shown.found, path=Path(os.path.relpath(shown.found.path or ""))) if is_moved else shown.found
        if shown.data is not None:
            return Photo(name, data=shown.data)
        if name.lstrip()[:5].lower() == "data:" and "{" not in name[:200]:
            if name not in self._embedded:
                self._embedded[name] = data_url_bytes(name.strip())
            return Photo(name.strip(), data=self._embedded[name])
        if name.startswith("attachment:") and self._document.places:
            return Photo(name, flaw="is not attached to its cell")
        if shown.flaw:
            return Photo(name, flaw=shown.flaw)
        photo = self._site.photo(shown, self._file, self._document.settings)
        return replace(photo, flaw=photo.flaw or "is no folder of this site") if shown.gallery and photo.path else photo

    def _open_galleries(self) -> None:
        """A gallery becomes the pictures in its folder. One whose folder is not there stays, to be reported."""
        document, opened, count = self._document, {}, 0
        for block in (block for block in document.pictures if block.shown.gallery):
            names = self._site.gallery(block.shown, self._file, document.settings)
            if names is not None:
                sources = (f"{block.shown.source.rstrip('/')}/{n}" for n in names if fnmatch(n, block.shown.gallery))
                opened[block] = [replace(block, shown=replace(block.shown, source=s, gallery="")) for s in sources]
                limits.enforce(self._file, count := count + len(opened[block]), limits.PHOTOS_PER_GUIDE, "photos")
        if opened:
            for blocks in (document.blocks, document.pictures):
                blocks[:] = [member for block in blocks for member in opened.get(block, [block])]
