"""Docusaurus. It bundles what Markdown and `require` name; a plain `<img src>` finds only the static folders."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import Script

_SOURCES = ("docs", "blog", "src/pages", "versioned_docs", "i18n")


class Docusaurus(Generator):
    NAME = "Docusaurus"
    CONFIG = re.compile(r"docusaurus\.config\.[cm]?[jt]s")
    PAGES = (".md", ".mdx")
    DRAFT = r"draft: *true"

    def configure(self, file: Path) -> None:
        script = Script(file)
        self.is_understood = True
        self.base = self.base_of(script.text("baseUrl", ""))
        self.default_language = script.text("defaultLocale", "en") or ""
        statics = script.texts("staticDirectories")
        self._statics = [below(self.root, folder) for folder in statics or ["static"]]
        self._sources = [below(self.root, folder) for folder in (*_SOURCES, *script.texts("path"))]
        self._has_own_code = script.has("beforeDefaultRemarkPlugins") or (
            script.has("staticDirectories") and not statics
        )
        self.no_pages = {self.root / "build": "built output"}

    def builds(self, page: Path) -> bool:
        return page.suffix.lower() in self.PAGES and any(map(page.is_relative_to, self._sources))

    def is_sure(self, reference: Reference) -> bool:
        return not self._has_own_code

    def is_elsewhere(self, reference: Reference) -> bool:
        return reference.link is Link.HTML and super().is_elsewhere(reference)

    def rewritten(self, reference: Reference) -> Iterator[Path]:
        if reference.target.startswith("@site/"):
            yield below(self.root, reference.target.removeprefix("@site/"))
        elif reference.is_rooted:
            yield from self.served(reference.target, reference)
        else:
            yield reference.beside_page

    def addresses(self, reference: Reference) -> Iterator[str]:
        """Slugs, route paths and a server's trailing slash move a page, so each folder above it counts."""
        address = self.inside(reference.page.with_suffix("")) if reference.page.is_relative_to(self.root) else ""
        is_at_top = reference.target.startswith("..") or address.count("/") < 2
        while address:
            yield address
            address = posixpath.dirname(address)
        if is_at_top or reference.is_rooted:
            yield ""

    def served(self, path: str, reference: Reference) -> list[Path]:
        return [below(folder, path) for folder in self._statics]
