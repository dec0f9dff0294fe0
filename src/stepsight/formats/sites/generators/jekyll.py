"""Jekyll, also as GitHub Pages runs it. Links stay as they are, unless jekyll-relative-links rewrites Markdown's."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import read_config, text_of

_MOVE_FILES = re.compile(r"postfiles|polyglot|multiple-languages|assets|picture|spaceship|wikirefs|chirpy")


class Jekyll(Generator):
    NAME = "Jekyll"
    CONFIG = re.compile(r"_config\.(?:ya?ml|toml)")
    PAGES = (".md", ".markdown", ".mkd", ".html")
    COMMONMARK = False
    KEEPS_BACKSLASHES = True
    DRAFT = r"published: *false"

    def configure(self, file: Path) -> None:
        names = self.disk.names(self.root)
        if ".nojekyll" in names or "_toc.yml" in names or (config := read_config(file)) is None:  # or Jupyter Book
            return
        if config["source_dir"] or "scaffolds" in names:  # Hexo
            return
        self.is_understood, self._config = True, config
        self.source = below(self.root, config["source"].text())
        self.take_base(config["baseurl"])
        gems = text_of(self.root / "Gemfile") or text_of(self.root.parent / "Gemfile") or "github-pages"
        plugins = " ".join([re.sub("#.*", "", gems), *config["plugins"].texts(), *config["gems"].texts()])
        plugins += f" {config['theme'].text()} {config['remote_theme'].text()}"
        self._rewrites = bool(re.search("github-pages|relative-links", plugins))
        self._has_own_code = "_plugins" in self.disk.names(self.source) or bool(_MOVE_FILES.search(plugins))
        endings = (ending.strip().lower() for ending in config["markdown_ext"].text().split(","))
        self.endings = {f".{ending}": "markdown" for ending in endings if ending}
        self._collections = {
            f"_{name}" for name in (*config["collections"].texts(), *dict(config["collections"].items()))
        }
        self.no_pages = {self.source / name: "templates" for name in ("_layouts", "_includes")}
        self.no_pages[self.source / "_drafts"] = "drafts"
        self.no_pages[below(self.root, config["destination"].text("_site"))] = "built output"

    def builds(self, page: Path) -> bool:
        """A page without front matter is copied as it is, except by GitHub Pages."""
        path = self.inside(page)
        is_excluded = any(f"{path}/".startswith(f"{name.strip('/')}/") for name in self._config["exclude"].texts())
        has_front_matter = self._rewrites or page.suffix == ".html" or text_of(page).startswith("---")
        return super().builds(page) and not is_excluded and has_front_matter

    def knows(self, reference: Reference) -> bool:
        if self._has_own_code or self._config["collections_dir"]:
            return False
        return reference.is_rooted or self._permalink(reference) is not None

    def files(self, reference: Reference) -> Iterator[Path]:
        yield from super().files(reference)
        if self._has_own_code and (
            folder := reference.front_matter["media_subpath"] or reference.front_matter["img_path"]
        ):
            yield below(below(self.source, folder.text()), reference.target)  # as the theme Chirpy has it

    def rewritten(self, reference: Reference) -> Iterator[Path]:
        if self._rewrites and reference.link is Link.MARKUP:
            file = below(self.source, reference.target) if reference.is_rooted else reference.beside_page
            if file.is_relative_to(self.source) and self._is_published(self.inside(file)):
                yield file
        yield from self.requested(reference)

    def addresses(self, reference: Reference) -> list[str]:
        permalink = self._permalink(reference)
        return [self.inside(reference.page.parent) if permalink is None else posixpath.dirname(permalink)]

    def served(self, path: str, reference: Reference) -> Iterator[Path]:
        if self._is_published(path, collections=False):
            yield below(self.source, path)
        for name in sorted(self._collections):  # their files are published beside their pages
            yield below(self.source / name, path.removeprefix(f"{name[1:]}/"))

    def _is_published(self, path: str, collections: bool = True) -> bool:
        allowed = {*self._config["include"].texts(), *(self._collections if collections else ())}
        return all(
            not part.startswith(("_", ".")) or part in allowed or f"{part}/" in allowed for part in path.split("/")
        )

    def _permalink(self, reference: Reference) -> str | None:
        """None where it has placeholders, as those of posts and collections have."""
        page, path = reference.page, self.inside(reference.page)
        if permalink := reference.front_matter["permalink"].text():
            return None if ":" in permalink else permalink
        by_default = any(default["values"]["permalink"] for default in self._config["defaults"].each())
        if by_default or any(part.startswith("_") for part in path.split("/")):
            return None
        style = self._config["permalink"].text()
        as_folder = (style == "pretty" or style.endswith("/")) and page.stem not in ("index", "README")
        return f"{path.removesuffix(page.suffix)}/" if as_folder else path
