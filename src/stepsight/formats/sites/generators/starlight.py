"""Starlight and other Astro sites. Relative paths in Markdown and imports are bundled; the rest come from public/."""

import re
from collections.abc import Iterable
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import Script

_ALIAS = re.compile(r"[~@#$]")


class Starlight(Generator):
    NAME = "Astro"
    CONFIG = re.compile(r"astro\.config\.[cm]?[jt]s")
    PAGES = (".md", ".mdx", ".mdoc")
    DRAFT = r"draft: *true"

    def configure(self, file: Path) -> None:
        script = Script(file)
        source, public = script.text("srcDir", "src"), script.text("publicDir", "public")
        self.is_understood = source is not None and public is not None
        self.source, self._public = below(self.root, source or "."), below(self.root, public or ".")
        self.base = self.base_of(script.text("base", ""))
        self._has_own_code = script.has("rehypePlugins") or script.has("remarkPlugins")
        self.no_pages = {self.root / "dist": "built output"}

    def is_sure(self, reference: Reference) -> bool:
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
