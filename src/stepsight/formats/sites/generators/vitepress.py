"""VitePress. Vite bundles the files of Markdown and of `<img>` alike, and takes a rooted path from public/."""

import re
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import Config, globs, read_config


class VitePress(Generator):
    NAME = "VitePress"
    CONFIG = re.compile(r"\.vitepress")
    BUNDLES_HTML = True

    def configure(self, file: Path) -> None:
        configs = sorted([*file.glob("config.*"), *file.glob("config/index.*")])
        config = (read_config(configs[0]) if configs else None) or Config()
        self.is_understood = True
        self.source = below(self.root, self.needed(config["srcDir"]).text("."))
        self.excluded = globs(config["srcExclude"].texts())
        self._has_own_code = bool(config["vite"]["resolve"]["alias"] or config["vite"]["publicDir"])

    def usual_paths(self, file: Path, like: Reference) -> list[str]:
        if file.is_relative_to(self.source / "public"):
            return [f"/{file.relative_to(self.source / 'public').as_posix()}"]
        return [f"./{file.relative_to(like.page.parent).as_posix()}"] if file.is_relative_to(like.page.parent) else []

    def knows(self, reference: Reference) -> bool:
        return not self._has_own_code

    def files(self, reference: Reference) -> Iterator[Path]:
        if reference.is_rooted:
            yield from (below(folder, reference.target) for folder in (self.source / "public", self.source))
        elif reference.link is not Link.HTML or reference.target.startswith("."):  # else Vite looks for a package
            yield reference.beside_page
