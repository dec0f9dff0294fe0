"""Antora. A picture is named by an ID, `version@component:module:path`, and lies in its module's images/."""

import re
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import read_config

_ID = re.compile(
    r"(?:(?P<version>[^@:$/]+)@)?(?:(?:(?P<component>[^@:$/]+):)?(?P<module>[^@:$/]*):)?(?:image\$)?(?P<path>.*)", re.S
)


class Antora(Generator):
    NAME = "Antora"
    CONFIG = re.compile(r"antora\.yml")
    PAGES = (".adoc",)

    def configure(self, file: Path) -> None:
        if (config := read_config(file)) is None:
            return
        self.is_understood = True
        self.source = self.root / "modules"
        self._name = config["name"].text()
        self._is_collected = bool(config["ext"])  # an extension adds files as the site is built

    def usual_paths(self, file: Path, like: Reference) -> list[str]:
        found = re.fullmatch(r"([^/]+)/(?:assets/)?images/(.+)", self.inside(file))
        return [found[2], f"{found[1]}:{found[2]}"] if found else []

    def knows(self, reference: Reference) -> bool:
        in_pages = self.inside(reference.page).split("/")[1:2] == ["pages"]  # a partial goes by the page that shows it
        return in_pages and reference.link is Link.MARKUP and not self._is_collected

    def is_elsewhere(self, reference: Reference) -> bool:
        named = _ID.fullmatch(reference.target)
        assert named
        is_absent = named["module"] and not self.disk.names(below(self.source, named["module"]))
        return bool(named["version"] or named["component"] not in (None, self._name) or is_absent)

    def files(self, reference: Reference) -> Iterator[Path]:
        named = _ID.fullmatch(reference.target)
        assert named
        if self.is_elsewhere(reference):
            return
        own, *folders = self.inside(reference.page.parent).split("/")
        module, path = named["module"] or ("ROOT" if named["component"] else own), named["path"]
        if reference.link is Link.HTML:  # the images are published in _images/, beside the pages
            path = path.rpartition("_images/")[2] if "_images/" in path else "/"
        elif path.startswith("./"):
            path = "/".join([*folders[1:], path])
        path = "/".join(part for part in path.split("/") if part not in ("", ".", ".."))  # it drops those
        yield from (below(self.source, f"{module}/{name}/{path}") for name in ("images", "assets/images") if path)
