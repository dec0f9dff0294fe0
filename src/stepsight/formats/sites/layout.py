"""The folders of a site: where it ends, what builds it, and where sites of an unknown make keep their pictures."""
# Unlike pathlib, os.path neither follows links in `abspath` nor raises on a name that is too long.
# ruff: noqa: PTH100

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from stepsight.formats.sites.disk import Disk, below, folder_of
from stepsight.formats.sites.generators import generators_in
from stepsight.formats.sites.generators.asciidoctor import Asciidoctor
from stepsight.formats.sites.generators.base import Generator

_CONFIGS = re.compile(
    r"mkdocs\.ya?ml|_config\.(?:ya?ml|toml)|hugo\.(?:toml|ya?ml|json)|(?:config|book|zensical|stepsight)\.toml|conf\.py"
    r"|(?:docusaurus|astro|next)\.config\.[cm]?[jt]s|\.obsidian|\.vitepress|antora\.yml|_quarto\.ya?ml|docfx\.json"
)
_SETTINGS = re.compile(rf"{_CONFIGS.pattern}|\.?eleventy(?:\.config)?\.[cm]?js|pelicanconf\.py|\.gitbook\.yaml", re.I)
_PUBLISHED_AS_ROOT = ("", "static", "public", "docs", "src", "assets", "content", "source", ".vuepress/public")
_BESIDE_THE_PAGES = ("website", "site")


@dataclass
class Layout:
    root: Path | None
    """As the user gave it: where root-relative paths start, and what no photo may leave."""
    walked: Path | None
    """The folder that the pages were found in."""
    disk: Disk = field(default_factory=Disk)
    _tops: dict[Path, Path | None] = field(default_factory=dict)
    _roots_of: dict[Path, list[Path]] = field(default_factory=dict)
    _configured: dict[Path, bool] = field(default_factory=dict)
    _generators_in: dict[Path, list[Generator]] = field(default_factory=dict)
    _generators_of: dict[Path, list[Generator]] = field(default_factory=dict)
    _builders: dict[Path, Generator | None] = field(default_factory=dict)

    def top(self, folder: Path) -> Path | None:
        """The repository, else the outermost folder with a site's settings, else the folder that was walked."""
        if folder not in self._tops:
            above = (folder, *folder.parents)
            repositories = (a for a in above if os.path.lexists(a / ".git"))
            sites = (a for a in reversed(above) if self._has_settings(a))
            top = self.root or next(repositories, None) or next(sites, self.walked)
            self._tops[folder] = Path(os.path.abspath(top)) if top else None
        return self._tops[folder]

    def holds(self, path: Path, folder: Path, real: bool = False) -> bool:
        """Whether the path lies in the site of the pages in `folder`; with `real`, once links are followed."""
        if (top := self.top(folder)) is None:
            return True
        path, top = (self.disk.real(path), self.disk.real_folder(top)) if real else (path, top)
        return f"{path}{os.sep}".startswith(f"{str(top).rstrip(os.sep)}{os.sep}")

    def generators(self, folder: Path) -> list[Generator]:
        """Those that might build its pages, the nearest first."""
        if folder not in self._generators_of:
            top = self.top(folder)
            homes = [a for a in (folder, *folder.parents) if top and a.is_relative_to(top)]
            homes += [top / name for name in _BESIDE_THE_PAGES if top and name in self.disk.names(top)]
            for home in homes:
                if home not in self._generators_in:
                    self._generators_in[home] = generators_in(home, self.disk)
            self._generators_of[folder] = [found for home in homes for found in self._generators_in[home]]
        return self._generators_of[folder]

    def builder_of(self, page: Path) -> Generator | None:
        if page not in self._builders:
            able = (*self.generators(page.parent), Asciidoctor(page, self.disk))
            self._builders[page] = next((generator for generator in able if generator.builds(page)), None)
        return self._builders[page]

    def has_changed_settings(self, page: Path, changed: Collection[Path]) -> bool:
        """A file of settings that was deleted, or that no reader of ours knows, is told by its name and place."""
        own = [file for generator in self.generators(page.parent) for file in generator.settings_files]
        return any(
            any(map(file.is_relative_to, own)) or (_SETTINGS.fullmatch(file.name) and page.is_relative_to(file.parent))
            for file in changed
        )

    def shows_a_generator(self, folder: Path) -> bool:
        """Also one whose rules we do not know."""
        top = self.top(folder) or folder
        homes = (above for above in (folder, *folder.parents) if above.is_relative_to(top))
        return any(
            _SETTINGS.fullmatch(name) for home in homes for name in self.disk.names(home) if "stepsight" not in name
        )

    def usual_places(self, target: str, page: Path) -> Iterator[Path]:
        """Wherever some generator or repository viewer would look. The likeliest first."""
        folder, target = folder_of(page), re.sub(r"^(?:@site|[@~])/", "/", target)
        if not target.startswith("/"):
            yield below(folder, target)
            yield below(folder / page.stem, target)  # page.md is served as page/
        parts = os.path.normpath(f"/{target.lstrip('/')}").split(os.sep)[1:]  # noqa: PTH206
        if target.startswith(".."):  # Hugo and Jekyll serve a page from another folder than it lies in
            for root in self._roots(folder):
                if root.name in ("static", "public") or "_config.yml" in self.disk.names(root):
                    yield root.joinpath(*parts)
            return
        # A site may be served below a prefix, as in /project/img/a.jpg.
        for dropped in range(min(3, max(1, len(parts) - 1)) if target.startswith("/") else 1):
            for root in self._roots(folder):
                yield root.joinpath(*parts[dropped:])

    def _roots(self, folder: Path) -> list[Path]:
        if folder not in self._roots_of:
            top = self.top(folder)
            above = [a for a in (folder, *folder.parents) if (a.is_relative_to(top) if top else a.parent != a)]
            above.sort(key=lambda a: not self._has_settings(a) and a != top)
            roots = (a / name for a in above for name in _PUBLISHED_AS_ROOT)
            self._roots_of[folder] = list(dict.fromkeys(filter(os.path.isdir, roots)))
        return self._roots_of[folder]

    def _has_settings(self, folder: Path) -> bool:
        if folder not in self._configured:
            self._configured[folder] = any(map(_CONFIGS.fullmatch, self.disk.names(folder)))
        return self._configured[folder]
