"""Docsify, which renders in the browser. It joins a Markdown image to its page's folder, and leaves raw HTML alone."""

import re
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import text_of


class Docsify(Generator):
    NAME = "Docsify"
    CONFIG = re.compile(r"index\.html")

    def configure(self, file: Path) -> None:
        page = text_of(file)
        self.is_understood = "$docsify" in page
        self._has_own_code = bool(re.search(r"\b(?:basePath|routerMode|renderer|beforeEach|afterEach)\b|<base\b", page))

    def knows(self, reference: Reference) -> bool:
        return not self._has_own_code and not reference.is_rooted

    def rewritten(self, reference: Reference) -> list[Path]:
        return [reference.beside_page] if reference.link is Link.MARKUP else []

    def addresses(self, reference: Reference) -> list[str]:
        """The route follows a #, so the browser stays at index.html."""
        return [""]
