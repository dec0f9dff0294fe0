"""VitePress. Vite bundles the files of Markdown and of `<img>` alike, and takes a rooted path from public/."""

import re
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import Script, globs


class VitePress(Generator):
    NAME = "VitePress"
    CONFIG = re.compile(r"\.vitepress")
    BUNDLES_HTML = True

    def configure(self, file: Path) -> None:
        configs = sorted([*file.glob("config.*"), *file.glob("config/index.*")])
        script = Script(configs[0] if configs else file)
        source = script.text("srcDir", ".")
        self.is_understood = source is not None
        self.source = below(self.root, source or ".")
        self.excluded = globs(script.texts("srcExclude"))
        self._has_own_code = script.has("alias") or script.has("publicDir") or "config" in self.disk.names(file)

    def usual_paths(self, file: Path, like: Reference) -> list[str]:
        if file.is_relative_to(self.source / "public"):
            return [f"/{file.relative_to(self.source / 'public').as_posix()}"]
        return [f"./{file.relative_to(like.page.parent).as_posix()}"] if file.is_relative_to(like.page.parent) else []

    def is_sure(self, reference: Reference) -> bool:
        return not self._has_own_code

    def files(self, reference: Reference) -> Iterator[Path]:
        if reference.is_rooted:
            yield from (below(folder, reference.target) for folder in (self.source / "public", self.source))
        elif reference.link is not Link.HTML or reference.target.startswith("."):  # else Vite looks for a package
            yield reference.beside_page
