"""Asciidoctor without Antora. It has no configuration but a page's attributes, and puts `imagesdir` before a path."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference


class Asciidoctor(Generator):
    NAME = "Asciidoctor"
    CONFIG = re.compile(r"(?!)")
    PAGES = (".adoc", ".asciidoc")

    def configure(self, file: Path) -> None:
        self.is_understood = True

    def usual_paths(self, file: Path, like: Reference) -> list[str]:
        folders = (below(like.page.parent, folder) for folder in _folders(like))
        return [Path(os.path.relpath(file, folder)).as_posix() for folder in folders]

    def knows(self, reference: Reference) -> bool:
        """A page that sets no folder may be given one by its build."""
        folders = _folders(reference)
        is_plain = len(folders) == 1 and not folders[0].startswith("/") and not reference.is_rooted
        return is_plain and reference.link is Link.MARKUP and not self.finds_by_name(reference)

    def finds_by_name(self, reference: Reference) -> bool:
        folders = _folders(reference)
        return any("{" in folder for folder in folders) or (not folders and reference.front_matter["includes"].flag())

    def is_elsewhere(self, reference: Reference) -> bool:
        return any("://" in folder for folder in _folders(reference))

    def files(self, reference: Reference) -> Iterator[Path]:
        folders = _folders(reference) if reference.link is Link.MARKUP else []
        for folder in folders or (".", "images", "../images"):
            if not reference.is_rooted and "{" not in folder:
                yield below(below(reference.page.parent, folder), reference.target)


def _folders(reference: Reference) -> list[str]:
    """What `imagesdir` may be where the picture stands. For a new link, any value that the page gives it."""
    if reference.shown.source:
        return list(reference.shown.imagesdir)
    return [folder.text() for folder in reference.front_matter["imagesdir"].each()]
