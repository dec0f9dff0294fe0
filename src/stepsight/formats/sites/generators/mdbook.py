"""mdBook. It publishes its folder of sources as it is, with each page beside its pictures."""

import re
from pathlib import Path
from urllib.parse import unquote

from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator
from stepsight.formats.sites.generators.config import read_config, text_of


class MdBook(Generator):
    NAME = "mdBook"
    CONFIG = re.compile(r"book\.toml")
    KEEPS_BACKSLASHES = True  # as version 0.5 does

    def configure(self, file: Path) -> None:
        if (config := read_config(file)) is None:
            return
        self.is_understood = True
        self.source = below(self.root, config["book"]["src"].text("src"))
        self.take_base(config["output"]["html"]["site-url"])
        self.settings_files.append(self.source / "SUMMARY.md")
        self.no_pages = {self.root / "theme": "templates"}
        self.no_pages[below(self.root, config["build"]["build-dir"].text("book"))] = "built output"
        self._summary = unquote(text_of(self.source / "SUMMARY.md"))

    def why_unpublished(self, page: Path) -> str:
        is_listed = not self._summary or page.name == "SUMMARY.md" or self.inside(page) in self._summary
        return "" if is_listed else "not in mdBook's SUMMARY.md"
