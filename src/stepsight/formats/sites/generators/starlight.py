"""Starlight and other Astro sites. Relative paths in Markdown and imports are bundled; the rest come from public/."""

import re
from collections.abc import Iterable
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import read_config

_ALIAS = re.compile(r"[~@#$]")


class Starlight(Generator):
    NAME = "Astro"
    CONFIG = re.compile(r"astro\.config\.[cm]?[jt]s")
    PAGES = (".md", ".mdx", ".mdoc")
    DRAFT = r"draft: *true"

    def configure(self, file: Path) -> None:
        if (config := read_config(file)) is None:
            return
        self.is_understood = True
        self.source = below(self.root, self.needed(config["srcDir"]).text("src"))
        self._public = below(self.root, self.needed(config["publicDir"]).text("public"))
        self.take_base(config["base"])
        self._has_own_code = bool(config["markdown"]["rehypePlugins"] or config["markdown"]["remarkPlugins"])
        self.no_pages = {self.root / "dist": "built output"}

    def knows(self, reference: Reference) -> bool:
        return not self._has_own_code and not _ALIAS.match(reference.target)

    def finds_by_name(self, reference: Reference) -> bool:
        return bool(_ALIAS.match(reference.target))

    def rewritten(self, reference: Reference) -> Iterable[Path]:
        if not reference.is_rooted:
            return [reference.beside_page]
        return [below(self.root, reference.target)] if reference.link is Link.IMPORT else self.requested(reference)

    def addresses(self, reference: Reference) -> list[str]:
        path = re.sub(r"^(?:content/docs|content|pages)/|/?index$", "", self.inside(reference.page.with_suffix("")))
        return [reference.front_matter["slug"].text() or path.lower()]

    def served(self, path: str, reference: Reference) -> list[Path]:
        return [below(self._public, path)]
