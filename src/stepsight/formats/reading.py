"""Guides from whatever the user names: guides files, pages, and folders of pages."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from stepsight.errors import InputError, OnError, fail
from stepsight.formats import guides_file
from stepsight.formats.pages import page
from stepsight.formats.pages.blocks import Stand
from stepsight.formats.pages.site import Site
from stepsight.guide import Guide


def read_guides(
    paths: Iterable[str], on_error: OnError = fail, photos: Stand | None = None, site_root: Path | None = None
) -> Iterator[Guide]:
    """Streams the guides. In a folder, pages that are no guide are passed over."""
    site = Site(site_root)
    for path in paths:
        suffix = Path(path).suffix.lower()
        if os.path.isdir(path):
            yield from _read_folder(path, on_error, photos, Site(site_root, Path(path)))
        elif suffix in page.SUFFIXES:
            try:
                guides = page.read_page(path, on_error, site, photos).guides
                if not guides:
                    raise InputError(f"{path}: no steps")
            except InputError as error:
                on_error(error)
            else:
                yield from guides
        elif suffix in guides_file.SUFFIXES or not os.path.isfile(path):
            yield from guides_file.read_guides_file(Path(path), on_error)
        else:
            on_error(InputError(f"{path}: not a page (.md, .mdx, .html, .rst) or a guides file (.jsonl)"))


def _read_folder(folder: str, on_error: OnError, photos: Stand | None, site: Site) -> Iterator[Guide]:
    from stepsight.formats.walking import walk

    for path in walk(folder, page.SUFFIXES, on_error):
        try:
            read = page.read_page(path, on_error, site, photos)
        except InputError as error:
            on_error(error)
        else:
            yield from read.guides if read.is_guide else ()
