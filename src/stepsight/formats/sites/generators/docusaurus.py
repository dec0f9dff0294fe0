"""Docusaurus. It bundles what Markdown and `require` name; a plain `<img src>` finds only the static folders."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import read_config

_SOURCES = ("docs", "blog", "src/pages", "versioned_docs", "i18n")


class Docusaurus(Generator):
    NAME = "Docusaurus"
    CONFIG = re.compile(r"docusaurus\.config\.[cm]?[jt]s")
    PAGES = (".md", ".mdx")
    DRAFT = r"draft: *true"
    REWRITES_ROOTED = True

    def configure(self, file: Path) -> None:
        if (config := read_config(file)) is None:
            return
        self.is_understood = True
        self.take_base(config["baseUrl"])
        self.default_language = config["i18n"]["defaultLocale"].text("en")
        statics = self.needed(config["staticDirectories"]).texts()
        self._statics = [below(self.root, folder) for folder in statics or ["static"]]
        options = [entry.each()[-1] for key in ("presets", "plugins") for entry in config[key].each() if entry]
        options += [inner for own in options for _, inner in own.items()]
        paths = (path for own in options for path in own["path"].texts())
        self._sources = [below(self.root, folder) for folder in (*_SOURCES, *paths)]
        self._has_own_code = any("beforeDefaultRemarkPlugins" in dict(own.items()) for own in options)
        self.no_pages = {self.root / "build": "built output"}

    def builds(self, page: Path) -> bool:
        if page.suffix.lower() not in self.PAGES:
            return False
        is_versioned = page.is_relative_to(self.root) and self.inside(page).split("/")[0].endswith("_versioned_docs")
        return is_versioned or any(map(page.is_relative_to, self._sources))

    def knows(self, reference: Reference) -> bool:
        """Older versions take a backslash for a slash, and newer ones stop at it."""
        has_backslash = reference.link is Link.MARKUP and "\\" in reference.shown.written + reference.shown.source
        return not self._has_own_code and not has_backslash

    def is_elsewhere(self, reference: Reference) -> bool:
        if reference.link is Link.IMPORT:  # of a package
            return not reference.target.startswith((".", "/", "@site/")) and not reference.beside_page.parent.is_dir()
        return reference.link is Link.HTML and super().is_elsewhere(reference)

    def usual_paths(self, file: Path, like: Reference) -> list[str]:
        if like.link is not Link.IMPORT or not file.is_relative_to(self.root):
            return []
        is_near = file.is_relative_to(like.page.parent)
        return [f"./{file.relative_to(like.page.parent).as_posix()}" if is_near else f"@site/{self.inside(file)}"]

    def rewritten(self, reference: Reference) -> Iterator[Path]:
        """`require` goes to webpack as it is: a bare name is a package's, and `/` is the site's folder too."""
        target, is_required = reference.target, reference.link is Link.IMPORT
        if target.startswith("@site/"):
            yield below(self.root, target.removeprefix("@site/"))
        elif reference.is_rooted:
            yield from self.served(target, reference)
            yield from [below(self.root, target)] * is_required
        elif not is_required or target.startswith(("./", "../")):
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
