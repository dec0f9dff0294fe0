"""Where the photos that a page names lie on disk."""
# Unlike pathlib, os.path neither follows links in `abspath` nor raises on a name that is too long.
# ruff: noqa: PTH100, PTH113, PTH118, PTH208

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from stepsight.formats.pages.blocks import Block, Link
from stepsight.formats.pages.wording import PICTURE_FILE
from stepsight.guide import Photo

_CONFIGS = re.compile(
    r"mkdocs\.ya?ml|_config\.(?:ya?ml|toml)|hugo\.(?:toml|ya?ml|json)|config\.toml|book\.toml|conf\.py"
    r"|(?:docusaurus|astro|next)\.config\.[cm]?[jt]s|\.obsidian|stepsight\.toml"
)
_PUBLISHED_AS_ROOT = ("", "static", "public", "docs", "src", "assets", "content", "source", ".vuepress/public")
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.I)
_REPOSITORY_URL = re.compile(
    r"https?://(?:raw\.githubusercontent\.com/[^/]+/[^/]+|[^/]+/[^/]+/[^/]+(?:/-)?/(?:blob|raw))"
    r"/(?:refs/heads/)?[^/]+/(?P<path>.+)|(?:\.\./)+(?:blob|raw)/(?:main|master)/(?P<relative>.+)"
    r"|https?://[^/]+\.git(?:hub|lab)\.io/(?P<served>.+)"
)
_THIS_COMPUTER = re.compile(r"[a-z]:[\\/]|file:", re.I)
_QUOTED_PATH = re.compile(r"[\"'`]([^\"'`]+)[\"'`]")
_SITE_ADDRESS = re.compile(r"^\{\{-?\s*(?:site\.)?(?:github\.)?(?:base_?)?(?:url|root|path)\s*-?\}\}", re.I)
_LIQUID_LINK = re.compile(r"\{%-?\s*link\s+/?([^\s{}]+)\s*-?%\}")


@dataclass
class Site:
    """The folders around the pages of one run. It remembers their listings, so it lives no longer than the run."""

    root: Path | None = None
    """As the user gave it: where root-relative paths start, and what no photo may leave."""
    walked: Path | None = None
    """The folder that the pages were found in."""
    _listings: dict[Path, dict[str, str]] = field(default_factory=dict)
    _tops: dict[Path, Path | None] = field(default_factory=dict)
    _roots_of: dict[Path, list[Path]] = field(default_factory=dict)
    _configured: dict[Path, bool] = field(default_factory=dict)
    _by_name: dict[Path, dict[str, list[Path]]] = field(default_factory=dict)

    def photo(self, block: Block, page: Path, own_url: str = "") -> Photo:
        name, line, folder = block.shown.source, block.line, Path(os.path.abspath(page.parent))
        target = _without_templates(name.strip())
        if target is None:
            ending = name.rpartition("}")[2]  # a variable names the folder
            known = self._anywhere(ending, folder) if PICTURE_FILE.search(ending) else None
            is_inside = known and self._is_inside(Path(os.path.realpath(known)), folder, real=True)
            return Photo(name, _shown(known, page) if known and is_inside else None, line)
        name = target if name.startswith("{") and not name.startswith("{{") else name
        if (_REMOTE.match(target) or _REPOSITORY_URL.match(target)) and not _THIS_COMPUTER.match(target):
            return Photo(name, self._local_copy(target, folder, page, own_url), line)
        if _THIS_COMPUTER.match(target):
            return Photo(name, None, line, "is a path on its author's computer, which the site's readers cannot open")
        spellings = list(dict.fromkeys([unquote(re.split(r"[?#]", target)[0]).replace("\\", "/"), target]))

        def candidates() -> Iterator[Path]:
            paths = (path for spelling in spellings for path in self._candidates(spelling, folder, page))
            return (path for path in paths if self._is_inside(path, folder))

        found = next(filter(os.path.lexists, candidates()), None) or self._in_any_format(spellings[0], candidates())
        if found is None and block.shown.link is Link.NAME:
            found = self._anywhere(spellings[0], folder)
        flaw = ""
        for wanted in () if found else candidates():
            if found := self._in_other_case(wanted):
                if normalize("NFC", str(found)) != normalize("NFC", str(wanted)):
                    spelled = found.name if found.parent == wanted.parent else _shown(found, page)
                    flaw = f"is spelled {spelled} on disk, and most servers tell the two apart"
                break
        path = found or next(self._candidates(spellings[0], folder, page), folder / "missing")
        if not self._is_inside(Path(os.path.realpath(path)), folder, real=True):
            return Photo(
                name, None, line, f"lies outside the site's folder, {_shown(self.top(folder) or folder, page)}"
            )
        return Photo(name, _shown(path, page), line, flaw)

    def top(self, folder: Path) -> Path | None:
        """The repository, else the outermost folder with a site's settings, else the folder that was walked."""
        if self.root:
            return Path(os.path.abspath(self.root))
        if folder not in self._tops:
            above = (folder, *folder.parents)
            repositories = (a for a in above if os.path.lexists(a / ".git"))
            sites = (a for a in reversed(above) if self._has_settings(a))
            walked = Path(os.path.abspath(self.walked)) if self.walked else None
            self._tops[folder] = next(repositories, None) or next(sites, walked)
        return self._tops[folder]

    def _candidates(self, target: str, folder: Path, page: Path) -> Iterator[Path]:
        """The likeliest first, which is also what a missing photo is reported as."""
        target = re.sub(r"^(?:@site|[@~])/", "/", target.replace("\0", ""))
        if not target.startswith("/"):
            yield Path(os.path.normpath(folder / target))
            yield Path(os.path.normpath(folder / page.stem / target))  # page.md is served as page/
        parts = Path(os.path.normpath(f"/{target.lstrip('/')}")).parts[1:]
        if target.startswith(".."):  # Hugo and Jekyll serve a page from another folder than it lies in
            served = (
                r for r in self._roots(folder) if r.name in ("static", "public") or "_config.yml" in self._listing(r)
            )
            yield from (root.joinpath(*parts) for root in served)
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
            self._configured[folder] = any(map(_CONFIGS.fullmatch, self._listing(folder)))
        return self._configured[folder]

    def _is_inside(self, path: Path, folder: Path, real: bool = False) -> bool:
        top = self.top(folder)
        return top is None or f"{path}{os.sep}".startswith(os.path.join(os.path.realpath(top) if real else top, ""))

    def _local_copy(self, url: str, folder: Path, page: Path, own_url: str) -> Path | None:
        """A URL back into the repository or to the page's own host, if the file is here."""
        if repository := _REPOSITORY_URL.match(url):
            target = repository["path"] or repository["relative"] or repository["served"]
        elif _REMOTE.match(own_url) and url.split("/")[2:3] == own_url.split("/")[2:3]:
            target = "/".join(url.split("/")[3:])
        else:
            return None
        for path in self._candidates(f"/{unquote(re.split(r'[?#]', target)[0])}", folder, page):
            if os.path.isfile(path) and self._is_inside(Path(os.path.realpath(path)), folder, real=True):
                return _shown(path, page)
        return None

    @staticmethod
    def _in_any_format(target: str, candidates: Iterator[Path]) -> Path | None:
        """Sphinx takes `photo.*` for whichever format is there."""
        suffixes = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg") if target.endswith(".*") else ()
        paths = (Path(f"{str(path)[:-2]}{suffix}") for path in (candidates if suffixes else ()) for suffix in suffixes)
        return next(filter(os.path.lexists, paths), None)

    def _listing(self, folder: Path) -> dict[str, str]:
        """A folder's names, by their folded spelling."""
        if folder not in self._listings:
            try:
                self._listings[folder] = {_folded(name): name for name in sorted(os.listdir(folder))}
            except OSError:
                self._listings[folder] = {}
        return self._listings[folder]

    def _in_other_case(self, path: Path) -> Path | None:
        found = Path(path.anchor)
        for part in path.parts[1:]:
            name = part if os.path.lexists(found / part) else self._listing(found).get(_folded(part))
            if name is None:
                return None
            found /= name
        return found

    def _anywhere(self, target: str, folder: Path) -> Path | None:
        """The file of that name, wherever in the site it lies; of several, the nearest to the page."""
        top = self.top(folder) or folder
        if top not in self._by_name:
            index = self._by_name[top] = {}
            for parent, folders, files in os.walk(top):
                folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "node_modules")
                for file in filter(PICTURE_FILE.search, files):
                    index.setdefault(_folded(file), []).append(Path(parent, file))
        ending = "/" + _folded(target.lstrip("./"))
        named = self._by_name[top].get(ending.rpartition("/")[2], [])
        matches = (path for path in named if _folded(path.as_posix()).endswith(ending))
        return max(matches, key=lambda path: len(os.path.commonpath([path, folder])), default=None)


def _without_templates(source: str) -> str | None:
    """The path in `{{ site.baseurl }}/a.jpg` or `{require("./a.jpg")}`; None where only running it could tell."""
    if "{" not in source:
        return source
    source = _LIQUID_LINK.sub(r"/\1", source)
    while (shorter := _SITE_ADDRESS.sub("", source)) != source:
        source = shorter if shorter.startswith(("/", "{")) else f"/{shorter}"
    quoted = [path for path in _QUOTED_PATH.findall(source) if PICTURE_FILE.search(path)]
    if source.startswith("{") and source.endswith("}") and len(quoted) == 1 and not re.search(r"[+$]\s*[\"'{]", source):
        return quoted[0]
    return None if "{" in source else source


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def _shown(path: Path, page: Path) -> Path:
    """Relative to the working folder, if the page's path is."""
    return path if page.is_absolute() else Path(os.path.relpath(path))
