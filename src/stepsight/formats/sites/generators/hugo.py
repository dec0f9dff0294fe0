"""Hugo. It leaves every link as it is, unless a render hook rewrites those of Markdown."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import below
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.generators.config import Config, read_config

_FILE = r"(?:hugo|config)\.(?:toml|ya?ml|json)"
_OMITTED = "is raw HTML, which Hugo leaves out unless markup.goldmark.renderer.unsafe is set"
_HOOKS = ("layouts/_markup", "layouts/_default/_markup", "layouts/*/_markup")


class Hugo(Generator):
    NAME = "Hugo"
    CONFIG = re.compile(rf"{_FILE}|config")
    PAGES = (".md", ".markdown", ".html")
    DRAFT = r"draft ?[:=] *true"

    def configure(self, file: Path) -> None:
        if file.stem != "hugo" and not {"content", "archetypes"} & set(self.disk.names(self.root)):
            return
        config = self._merged(file)
        if not (config["baseURL"].value is not None or config["theme"] or (config and file.stem == "hugo")):
            return
        self.is_understood = True
        self.source = below(self.root, config["contentDir"].text("content"))
        self.take_base(config["baseURL"])
        self.default_language = config["defaultContentLanguage"].text("en").lower()
        self._contents = {self.default_language: self.source} | {
            code.lower(): below(self.root, own["contentDir"].text()) if own["contentDir"] else self.source
            for code, own in config["languages"].items()
        }
        self._config = config
        self._mounts = [(m["source"].text(), m["target"].text()) for m in config["module"]["mounts"].each()]
        names = config["theme"].texts() + [module["path"].text() for module in config["module"]["imports"].each()]
        themes = [below(below(self.root, config["themesDir"].text("themes")), name) for name in names]
        owners = (config, *dict(config["languages"].items()).values())
        keys = ["staticDir", *(f"staticDir{number}" for number in range(11))]
        statics = [folder for own in owners for key in keys for folder in own[key].texts()]
        is_replaced = config["staticDir"] or any(_is_below(target, "static") for _, target in self._mounts)
        self._statics = [below(self.root, folder) for folder in dict.fromkeys(statics + ["static"] * (not is_replaced))]
        self._mounted = [below(self.root, source) for source, target in self._mounts if _is_below(target, "content")]
        self._statics += [theme / "static" for theme in themes]
        self._has_unseen_theme = not all("layouts" in self.disk.names(theme) for theme in themes)
        present = filter(os.path.isdir, (self.root, *themes))  # unlike `glob`, it takes a name that is too long
        self._has_hook = any(any(f.glob(f"{hooks}/render-image*")) for f in present for hooks in _HOOKS)
        hook = config["markup"]["goldmark"]["renderHooks"]["image"]
        self._has_hook |= bool(hook)
        self._has_embedded_hook = len(self._contents) > 1  # Hugo's own, which a multilingual site has unasked
        markup = config["markup"]
        is_open = config["_merge"] or markup["_merge"] or markup["defaultMarkdownHandler"] or config["blackfriday"]
        self._omits_html = not is_open and not markup["goldmark"]["renderer"]["unsafe"].flag()
        self._copies_bundles = markup["goldmark"]["duplicateResourceFiles"].flag()
        self.settings_files += [self.root / "config", self.root / "layouts", self.root / "go.mod"]
        self.no_pages = {self.root / name: "templates" for name in ("layouts", "archetypes", "themes", "_vendor")}
        self.no_pages[below(self.root, config["publishDir"].text("public"))] = "built output"

    def _merged(self, file: Path) -> Config:
        config, folders = Config(), [self.root / "config/_default", self.root / "config/production"]
        files = [file] * (file.name != "config") + [
            f / names[0] for f in folders for names in self.disk.names(f).values()
        ]
        for part in files:
            if re.fullmatch(_FILE, part.name):
                config = (read_config(part) or Config()).over(config)
            elif re.fullmatch(r"(?:languages|module|markup|permalinks)\.(?:toml|ya?ml|json)", part.name):
                config = Config({part.stem: (read_config(part) or Config()).value}).over(config)
        return config

    def builds(self, page: Path) -> bool:
        folders = (*self._contents.values(), *self._mounted)
        return page.suffix.lower() in self.PAGES and any(map(page.is_relative_to, folders))

    def why_not_shown(self, reference: Reference) -> str:
        is_raw = reference.link is Link.HTML and reference.page.suffix != ".html" and not reference.shown.in_component
        return _OMITTED if is_raw and self._omits_html else ""

    def usual_paths(self, file: Path, like: Reference) -> list[str]:
        """page.md is served as page/, and a path from there needs no render hook."""
        if like.is_rooted or self._config["uglyURLs"] or self._parts(like.page)[2] in ("index", "_index"):
            return []
        return [Path(os.path.relpath(file, like.page.with_suffix(""))).as_posix()]

    def knows(self, reference: Reference) -> bool:
        if reference.link is Link.MARKUP and (self._has_hook or self._has_unseen_theme):
            return False
        is_mounted = not any(map(reference.page.is_relative_to, self._contents.values()))
        moved = self._config["permalinks"] or is_mounted or any(s == "content" != t for s, t in self._mounts)
        return not moved and not self._config["uglyURLs"].items()

    def files(self, reference: Reference) -> Iterator[Path]:
        yield from super().files(reference)
        if reference.is_rooted and (self._config["canonifyURLs"].flag() or self._config["relativeURLs"].flag()):
            yield from self.served(reference.target.lstrip("/"), reference)
        if reference.link is Link.MARKUP and (self._has_embedded_hook or not self.knows(reference)):  # as hooks do
            yield from self._known_to_a_hook(reference)

    def _known_to_a_hook(self, reference: Reference) -> Iterator[Path]:
        """Hugo's own knows a bundle's files, where a.fi.png goes by a.png too, and the assets."""
        yield from [below(self.root / "assets", reference.target)] * (not reference.target.startswith("../"))
        is_resource = self._parts(reference.page)[2] in ("index", "_index") and not reference.target.startswith(
            ("/", "../")
        )
        stem, dot, ending = reference.target.rpartition(".")
        for bundle in self._bundles(reference.page) if is_resource or not self.knows(reference) else ():
            yield below(bundle, reference.target)
            yield from (below(bundle, f"{stem}.{code}{dot}{ending}") for code in self._contents)

    def addresses(self, reference: Reference) -> Iterator[str]:
        folder = self._own_folder(reference)
        if not self._config["uglyURLs"].flag() or reference.front_matter["url"]:
            yield folder
            return
        yield posixpath.dirname(folder.rstrip("/"))
        if self._parts(reference.page)[2] == "_index":  # a section's address differs between versions
            yield folder

    def _own_folder(self, reference: Reference) -> str:
        """Where the page would be an index.html, and where a bundle's files are published."""
        language, folder, name = self._parts(reference.page)
        own_prefix = language != self.default_language or self._config["defaultContentLanguageInSubdir"].flag()
        prefix, slug = language * own_prefix, reference.front_matter["slug"].text()
        if url := reference.front_matter["url"].text():
            url = posixpath.dirname(url) if url.endswith(".html") else url
            return url if url.startswith("/") else f"{prefix}/{url}"
        if name == "_index" or (name == "index" and not slug):
            return self._in_url(f"{prefix}/{folder}")
        return self._in_url(f"{prefix}/{posixpath.dirname(folder) if name == 'index' else folder}/{slug or name}")

    def served(self, path: str, reference: Reference) -> Iterator[Path]:
        if self._parts(reference.page)[2] in ("index", "_index"):
            address = posixpath.normpath(f"/{self._own_folder(reference).strip('/')}").lstrip("/")
            if path.startswith(f"{address}/"):  # a bundle's files move with its page
                yield from self._resources(path.removeprefix(address), reference.page)
        yield from (below(folder, path) for folder in self._statics)
        for source, target in self._mounts:
            for mounted in (f"static/{path}", f"content/{path}"):
                if _is_below(mounted, target):
                    yield below(below(self.root, source), mounted.removeprefix(target.strip("/")))
        first, _, rest = path.partition("/")
        language = first if first in self._contents else self.default_language
        file = self._in_content(self._contents[language], rest if first in self._contents else path)
        if self._is_published_for(language, file):
            yield file

    def _resources(self, path: str, page: Path) -> Iterator[Path]:
        language = self._parts(page)[0]
        files = (below(bundle, path) for bundle in (self._bundles(page) if self._copies_bundles else [page.parent]))
        return (file for file in files if self._is_published_for(language, file))

    def _is_published_for(self, language: str, file: Path) -> bool:
        """Since version 0.123 a file that the languages share is published once, with the default language's page."""
        if self._copies_bundles or self._contents[language] != self.source:
            return True
        if language == self.default_language:
            return self._parts(file)[0] == language
        pages = [name for name in self.disk.names(file.parent) if name.startswith(("index.", "_index."))]
        has_default = not pages or any(self._parts(file.with_name(name))[0] == self.default_language for name in pages)
        return self._parts(file)[0] == language or not has_default

    def _parts(self, page: Path) -> tuple[str, str, str]:
        """Its language, its folder below the content, and its name."""
        holders = [code for code, folder in self._contents.items() if page.is_relative_to(folder)]
        language = max(holders, key=lambda code: len(self._contents[code].parts), default=self.default_language)
        folder = "/".join(page.parent.parts[len(self._contents[language].parts) :])
        name, _, suffix = page.stem.rpartition(".")
        return (suffix.lower(), folder, name) if suffix.lower() in self._contents else (language, folder, page.stem)

    def _bundles(self, page: Path) -> list[Path]:
        """The page's own folder, and its translations', whose files it inherits."""
        return list(dict.fromkeys([page.parent, *(below(c, self._parts(page)[1]) for c in self._contents.values())]))

    def _in_url(self, path: str) -> str:
        path = re.sub(r"[^\w/.+~#@-]", "", re.sub(r"\s+", "-", path))
        return path if self._config["disablePathToLower"].flag() else path.lower()

    def _in_content(self, folder: Path, path: str) -> Path:
        """Folders are spelled in a URL as their pages are."""
        *parts, name = path.split("/")
        for part in parts:
            own = (name for names in self.disk.names(folder).values() for name in names)
            folder /= next((name for name in own if self._in_url(name) == part), part)
        return below(folder, name)


def _is_below(path: str, folder: str) -> bool:
    return f"{path.strip('/')}/".startswith(f"{folder.strip('/')}/")
