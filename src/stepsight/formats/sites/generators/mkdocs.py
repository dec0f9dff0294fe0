"""MkDocs, with Material and static-i18n, and Zensical. It rewrites the paths in Markdown, but not those in HTML."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import Config, patterns, read_config, text_of

_LEAVE_LINKS_ALONE = re.compile(
    r"search|i18n|glightbox|minify.*|redirects|git-.*|awesome-.*|tags|social|mike|macros|mkdocstrings|autorefs|offline"
    r"|privacy|meta|blog|literate-nav|section-index|print-site|rss|table-reader|exclude.*|include-markdown|mermaid2"
    r"|markdownextradata|mkdocs-video|open-in-new-tab|typeset|with-pdf|htmlproofer|markdown-exec|llmstxt"
)
_FIND_BY_NAME = re.compile(r"autolinks|ezlinks|roamlinks|obsidian.*|pub-obsidian")


class MkDocs(Generator):
    NAME = "MkDocs"
    CONFIG = re.compile(r"mkdocs\.ya?ml|zensical\.toml")
    PAGES = (".md", ".markdown", ".mdown", ".mkd")
    COMMONMARK = False
    KEEPS_BACKSLASHES = True

    def configure(self, file: Path) -> None:
        if (config := read_config(file)) is None:
            return
        config = config["project"] or config
        if parent := self.needed(config["INHERIT"]).text():
            self.settings_files.append(below(self.root, parent))
            config = config.over(read_config(below(self.root, parent)) or Config())
        self.is_understood = True
        self.source = below(self.root, self.needed(config["docs_dir"]).text("docs"))
        self.take_base(config["site_url"])
        self._plugins = plugins = _named(self.needed(config["plugins"]))
        flat = "offline" in plugins and plugins["offline"]["enabled"].flag(True)
        styles = config["use_directory_urls"]
        is_open = not styles.is_known or not plugins.get("offline", Config())["enabled"].is_known
        self._directory_urls = [True, False] if is_open else [styles.flag(True) and not flat]
        self._rooted_in_docs = "relative_to_docs" in (
            config["validation"]["links"]["absolute_links"].text(),
            config["validation"]["absolute_links"].text(),
        )
        self._theme = [below(self.root, folder) for folder in config["theme"]["custom_dir"].texts()]
        self.no_pages = dict.fromkeys([*self._theme, self.source / "templates"], "templates")
        self.no_pages[below(self.root, config["site_dir"].text("site"))] = "built output"
        left_out = "\n".join(config[key].text() for key in ("exclude_docs", "draft_docs"))
        self.excluded = patterns([".*", "/templates/", *left_out.split("\n")])
        self._has_own_code = bool(config["hooks"]) or not all(map(_LEAVE_LINKS_ALONE.fullmatch, plugins))
        needs = (text_of(self.root / name) for name in ("requirements.txt", "pyproject.toml"))
        self._is_zensical = file.suffix == ".toml"
        self._rewrites_html = not self._is_zensical and (
            any("zensical" in text for text in needs)
            or not {"pymdownx.pathconverter", "pymdownx.b64"}.isdisjoint(_named(config["markdown_extensions"]))
        )
        self._configure_languages(plugins.get("i18n", Config()))

    def _configure_languages(self, i18n: Config) -> None:
        listed = {language["locale"].text(): language["default"].flag() for language in i18n["languages"].each()}
        self._languages = {*listed, *(locale for locale, _ in i18n["languages"].items())} - {""}
        default = (locale for locale in listed if listed[locale])
        self.default_language = next(default, i18n["default_language"].text())
        self._by_folder = i18n["docs_structure"].text() == "folder"
        self._falls_back = i18n["fallback_to_default"].flag(True)
        self._copies_defaults = not listed.keys() - {""}  # into each language's folder, as it did before version 1

    def knows(self, reference: Reference) -> bool:
        is_post = "blog" in self._plugins and "posts" in reference.page.parts  # its URL comes from its date and title
        return not self._has_own_code and not (reference.link is Link.HTML and (self._rewrites_html or is_post))

    def finds_by_name(self, reference: Reference) -> bool:
        return any(map(_FIND_BY_NAME.fullmatch, self._plugins))

    def files(self, reference: Reference) -> Iterable[Path]:
        """Zensical takes every relative path from the page's file, in HTML too."""
        if self._is_zensical and not reference.is_rooted and reference.link is not Link.BELOW_SITE:
            inside = posixpath.normpath(f"./{self.inside(reference.page.parent)}/{reference.target}")
            return [] if inside.startswith("../") else [reference.beside_page]
        return super().files(reference)

    def rewritten(self, reference: Reference) -> Iterator[Path]:
        if not reference.is_rooted or self._rooted_in_docs:
            file = below(self.source, reference.target) if reference.is_rooted else reference.beside_page
            inside = posixpath.normpath(f"./{self.inside(reference.page.parent)}/{reference.target}")
            if file.is_relative_to(self.source) and not inside.startswith("../"):  # nor by way of the folder above
                yield from self._translated(file, reference.page) if self._languages else self._published([file])
        yield from self.requested(reference)  # a path that leads to no file is left as it is

    def addresses(self, reference: Reference) -> Iterator[str]:
        language, page = self._localised(reference.page)
        prefix = "" if language == self.default_language else language
        for as_folder in self._directory_urls:
            own_folder = as_folder and page.stem not in ("index", "README")
            yield f"{prefix}/{page.parent}/{page.stem if own_folder else ''}"

    def served(self, path: str, reference: Reference) -> Iterator[Path]:
        first, _, rest = path.partition("/")
        if first in self._languages and first != self.default_language:
            yield from self._versions(PurePosixPath(rest), first)
            if self._copies_defaults:
                yield from self._versions(PurePosixPath(rest), self.default_language)
        else:
            yield from self._versions(PurePosixPath(path), self.default_language)
        yield from (below(folder, path) for folder in self._theme)

    def _translated(self, file: Path, page: Path) -> Iterator[Path]:
        """What a link to the file shows. Each language is built from its own files and the default's."""
        own, (language, path) = self._localised(page)[0], self._localised(file)
        if language in (built := (own, self.default_language)):
            yield from self._published([file]) if str(path) != self.inside(file) else ()
            yield from self._versions(path, own)
            yield from self._versions(path, self.default_language) if self._falls_back else ()
            unmarked = below(self.source, str(path))
            yield from self._published([unmarked]) if self._localised(unmarked)[0] in built else ()

    def _localised(self, file: Path) -> tuple[str, PurePosixPath]:
        """Its language, and its path without that."""
        path = PurePosixPath(self.inside(file))
        if self._by_folder and path.parts[1:] and path.parts[0] in self._languages:
            return path.parts[0], PurePosixPath(*path.parts[1:])
        stem, _, language = path.stem.rpartition(".")
        if not self._by_folder and stem and language in self._languages:
            return language, path.with_stem(stem)
        return self.default_language, path

    def _versions(self, path: PurePosixPath, language: str) -> Iterator[Path]:
        """The files that static-i18n publishes under this path for a language. An unmarked one is the default's."""
        marked = f"{language}/{path}" if self._by_folder else f"{path.parent}/{path.stem}.{language}{path.suffix}"
        files = [below(self.source, marked)] if language else []
        plain = below(self.source, str(path))
        if language == self.default_language and (self._copies_defaults or self._localised(plain)[1] == path):
            files.append(plain)
        return self._published(files)

    def _published(self, files: list[Path]) -> Iterator[Path]:
        return (file for file in files if not self.excluded.match_file(self.inside(file)))


def _named(listed: Config) -> dict[str, Config]:
    """Plug-ins and extensions are a mapping, or a list of names and mappings."""
    entries = (entry for member in listed.each() for entry in member.items() or [(member.text(), Config())])
    return {name.removeprefix("material/"): options for name, options in entries}
