"""An Obsidian vault. A link may give just as much of a file's path as tells it from the others, in any letter case."""

import re
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference


class Obsidian(Generator):
    NAME = "Obsidian"
    CONFIG = re.compile(r"\.obsidian")
    IGNORES_CASE = True
    COMMONMARK = False

    def configure(self, file: Path) -> None:
        self.is_understood = True

    def knows(self, reference: Reference) -> bool:
        return reference.link is Link.MARKUP

    def files(self, reference: Reference) -> Iterator[Path]:
        yield from (reference.beside_page, below(self.source, reference.target))
        if named := self.disk.anywhere(reference.target, self.source, reference.page.parent):
            yield named
