"""Quarto. It publishes whatever file a page names, in Markdown or in HTML; `/` is the project's folder."""

import re
from pathlib import Path

from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import read_config


class Quarto(Generator):
    NAME = "Quarto"
    CONFIG = re.compile(r"_quarto\.ya?ml")
    PAGES = (".qmd", ".rmd", ".md", ".ipynb")
    COMMONMARK = False
    REWRITES_ROOTED = KEEPS_BACKSLASHES = True
    DRAFT = r"draft: *true"

    def configure(self, file: Path) -> None:
        if (config := read_config(file)) is None:
            return
        project = config["project"]
        self.is_understood = True
        self.take_base(config["website"]["site-url"] or config["book"]["site-url"])
        self._has_own_code = bool(project["pre-render"] or project["post-render"])
        outputs = {"_site", "_book", "_freeze", project["output-dir"].text("_site")} - {".", "./"}
        self.no_pages = {below(self.root, name): "built output" for name in outputs}
        self.no_pages[self.root / "_extensions"] = "templates"

    def knows(self, reference: Reference) -> bool:
        """A part, whose name starts with `_`, goes by the page that includes it."""
        is_part = "/_" in f"/{self.inside(reference.page)}"
        return not self._has_own_code and not is_part and "." in reference.target.rpartition("/")[2]

    def files(self, reference: Reference) -> list[Path]:
        file = below(self.source, reference.target) if reference.is_rooted else reference.beside_page
        return [file] if file.suffix else [file, Path(f"{file}.png"), Path(f"{file}.svg")]
