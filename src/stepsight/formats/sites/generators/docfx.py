"""DocFX and Microsoft Learn. A path counts from the file that gives it, also an included one; `~/` is the docset."""

import re
from pathlib import Path

from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference


class DocFx(Generator):
    NAME = "DocFX"
    CONFIG = re.compile(r"docfx\.json")

    def configure(self, file: Path) -> None:
        self.is_understood = True
        homes = (self.root, *self.root.parents[:4])
        self.IGNORES_CASE = any(".openpublishing.publish.config.json" in self.disk.names(home) for home in homes)
        self.no_pages = {self.root / "_site": "built output"}

    def knows(self, reference: Reference) -> bool:
        return not reference.is_rooted

    def is_elsewhere(self, reference: Reference) -> bool:
        """Learn serves all docsets on one host, and checks other repositories out beside one as it builds."""
        if not self.IGNORES_CASE:
            return False
        first, _, rest = re.sub(r"^(?:~/)?(?:\.\./)*", "", reference.target).partition("/")
        homes = (self.root, self.root.parent)
        is_absent = bool(rest) and not any(first.casefold() in self.disk.names(home) for home in homes)
        return reference.is_rooted or (reference.target.startswith("~/") and is_absent)

    def files(self, reference: Reference) -> list[Path]:
        if reference.target.startswith(("~/", "/")):
            return [below(self.root, reference.target.removeprefix("~"))]
        return [reference.beside_page]
