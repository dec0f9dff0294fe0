"""Sphinx. It copies the files that directives and MyST's images name into _images/, and leaves raw HTML alone."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.pages.readers import BY_ENDING
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import Config, globs, read_config, text_of

_BUILD_FILES = ("conf.py", "Makefile", "*.y*ml", "*.toml", "*.ini", "*.sh", "noxfile.py", ".github/workflows/*")


class Sphinx(Generator):
    NAME = "Sphinx"
    CONFIG = re.compile(r"conf\.py")
    PAGES = (".rst", ".md", ".ipynb")
    REWRITES_ROOTED = True

    def configure(self, file: Path) -> None:
        code = text_of(file)
        if not re.search(r"^(?:project|extensions|html_theme|master_doc|root_doc)\b", code, re.M):
            return
        if (config := read_config(file)) is None:
            return
        self.is_understood = True
        indexes = {"index.rst", "index.md", "index.txt", "contents.rst", f"{config['master_doc'].text().lower()}.rst"}
        self._has_index = not indexes.isdisjoint(self.disk.names(self.root))  # else the build names the sources
        self.take_base(config["html_baseurl"])
        self.excluded = globs(config["exclude_patterns"].texts())
        self._reads_markdown = not config["extensions"].is_known or bool(
            re.search(r"myst|recommonmark|m2r|mdinclude", code)
        )
        self._converts_html = bool(re.search(r"html_image|m2r|mdinclude", code))
        self._statics = [below(self.root, folder) for folder in config["html_static_path"].texts() or ["_static"]]
        self._statics_are_known = config["html_static_path"].is_known and config["html_extra_path"].is_known
        self._language = config["language"].text("en")
        self._figure_name = self.needed(config["figure_language_filename"]).text("{root}.{language}{ext}")
        self._language_is_open = not config["language"].is_known or bool(config["locale_dirs"].texts())
        named = config["source_suffix"].items() or [(ending, Config()) for ending in config["source_suffix"].texts()]
        self.endings = {
            ending.lower(): "markdown" if re.search("markdown|myst", kind.text()) else "rst"
            for ending, kind in named
            if ending.lower() not in BY_ENDING
        }
        self._extras = [below(self.root, folder) for folder in config["html_extra_path"].texts()]
        self.no_pages = {below(self.root, folder): "templates" for folder in config["templates_path"].texts()}
        self.no_pages[self.root / "_build"] = "built output"

    def builds(self, page: Path) -> bool:
        return super().builds(page) and (self._reads_markdown or page.suffix.lower() != ".md")

    def can_spell(self, path: str, like: Reference) -> bool:
        """MyST escapes a path as a URL, and Sphinx then looks for a file with the escapes in its name."""
        return like.page.suffix == ".rst" or like.link is Link.HTML or bool(re.fullmatch(r"[\w./-]+", path, re.A))

    def knows(self, reference: Reference) -> bool:
        if reference.link is Link.HTML:
            is_left_alone = reference.page.suffix == ".rst" or (
                reference.page.suffix == ".md" and not self._converts_html
            )
            return is_left_alone and self._statics_are_known
        return self._has_index

    def rewritten(self, reference: Reference) -> Iterator[Path]:
        if reference.page.suffix == ".rst" and "%" in reference.shown.source:  # it is no URL, and nothing is unquoted
            reference = replace(reference, target=reference.shown.source.replace("\0", ""))
        file = below(self.source, reference.target) if reference.is_rooted else reference.beside_page
        yield from self._in_language(file, self._language, reference)
        yield file
        for name in self.disk.names(file.parent) if self._language_is_open else ():  # the build names the language
            if name.startswith(f"{file.stem.casefold()}.") and name.count(".") > file.name.count("."):
                yield from self._in_language(file, name.split(".")[-2], reference)
        # Where there is no such file, the page gets its path from the sources, which may happen to lead to _static/.
        path = posixpath.normpath(posixpath.join(self.inside(reference.page.parent), reference.target)).lstrip("/")
        if not path.startswith("../" * (len(reference.page.parts) - len(self.source.parts))):
            yield from self.requested(replace(reference, target=path))

    def _in_language(self, file: Path, language: str, reference: Reference) -> list[Path]:
        path, folder = Path(os.path.relpath(file, self.source)), self.inside(reference.page.parent)
        values = {
            "root": path.as_posix().removesuffix(path.suffix),
            "path": f"{path.parent.as_posix()}/",
            "basename": path.stem,
            "docpath": folder and f"{folder}/",
            "ext": path.suffix,
            "language": language,
        }
        return [below(self.source, re.sub(r"\{(\w+)\}", lambda key: values.get(key[1], ""), self._figure_name))]

    def addresses(self, reference: Reference) -> list[str]:
        """For the builders html and dirhtml."""
        folder = self.inside(reference.page.parent)
        return [folder, f"{folder}/{reference.page.stem}"] if self._may_use_dirhtml else [folder]

    @cached_property
    def _may_use_dirhtml(self) -> bool:
        """The builder is named by whatever starts the build."""
        folders = (self.root, *self.root.parents[:2])
        files = (file for folder in folders for pattern in _BUILD_FILES for file in folder.glob(pattern))
        return any("dirhtml" in text_of(file) for file in files)

    def served(self, path: str, reference: Reference) -> Iterator[Path]:
        first, _, rest = path.partition("/")
        if first == "_static":
            yield from (below(folder, rest) for folder in self._statics)
        elif first == "_images" and (file := self.disk.anywhere(rest, self.source, reference.page.parent)):
            yield file.with_name(rest.rpartition("/")[2])
        yield from (below(folder, path) for folder in self._extras)
