"""Where the photos that a page names lie on disk."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from stepsight.formats.pages.blocks import Document
from stepsight.formats.pages.wording import PICTURE_FILE
from stepsight.guide import Photo

_CONFIGS = re.compile(
    r"mkdocs\.ya?ml|_config\.(?:ya?ml|toml)|hugo\.(?:toml|ya?ml|json)|config\.toml|book\.toml|conf\.py"
    r"|(?:docusaurus|astro|next)\.config\.[cm]?[jt]s|\.obsidian|stepsight\.toml"
)
_PUBLISHED_AS_ROOT = ("", "static", "public", "docs", "src", "assets", "content", "source")
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.I)
_REPOSITORY_URL = re.compile(
    r"https?://(?:raw\.githubusercontent\.com/(?P<raw>[^/]+/[^/]+)|[^/]+/(?P<name>[^/]+/[^/]+)(?:/-)?/(?:blob|raw))"
    r"/(?:refs/heads/)?[^/]+/(?P<path>.+)"
)
_QUOTED_PATH = re.compile(r"[\"'`]([^\"'`]+)[\"'`]")
_SITE_ADDRESS = re.compile(r"^\{\{-?\s*[\w.]*(?:url|base|root|path)\s*-?\}\}", re.I)


@dataclass
class Site:
    """The folders around the pages of one run. It remembers their listings, so it lives no longer than the run."""

    root: Path | None = None
    """As the user gave it: where root-relative paths start, and what no photo may leave."""
    walked: Path | None = None
    """The folder that the pages were found in."""
    _listings: dict[Path, dict[str, str]] = field(default_factory=dict)
    _tops: dict[Path, Path | None] = field(default_factory=dict)
    _by_name: dict[Path, dict[str, Path]] = field(default_factory=dict)

    def photo(self, source: str, line: int, page: Path, document: Document) -> Photo:
        name = source[2:-2] if source.startswith("[[") else source
        target = _without_templates(name.strip())
        name = target if target and name.startswith("{") and not name.startswith("{{") else name
        folder = Path(os.path.abspath(page.parent))
        if target is None:
            return Photo(name, None, line)
        if _REMOTE.match(target) and not re.match(r"[a-z]:[\\/]", target, re.I):
            return Photo(name, self._local_copy(target, folder, page, document), line)
        spellings = dict.fromkeys([unquote(re.split(r"[?#]", target)[0]).replace("\\", "/"), target])
        candidates = [path for spelling in spellings for path in self._candidates(spelling, folder, page, document)]
        inside = [path for path in candidates if self._is_inside(path, folder)]
        found = next((path for path in inside if os.path.lexists(path)), None)
        if found is None and source.startswith("[["):
            found = self._anywhere(Path(target).name, folder)
        if found is None and (similar := next(filter(None, map(self._in_other_case, inside)), None)):
            flaw = f"is spelled {similar.name if similar.name != Path(target).name else _shown(similar, page)} on disk, and most servers tell the two apart"
            differs = normalize("NFC", str(similar)) not in {normalize("NFC", str(path)) for path in inside}
            return Photo(name, _shown(similar, page), line, flaw if differs else "")
        path = found or candidates[0]
        if not self._is_inside(Path(os.path.realpath(path)), folder, real=True):
            return Photo(
                name, None, line, f"lies outside the site, which ends at {_shown(self._top(folder) or folder, page)}"
            )
        return Photo(name, _shown(path, page), line)

    def _candidates(self, target: str, folder: Path, page: Path, document: Document) -> Iterator[Path]:
        """The likeliest first, which is also what a missing photo is reported as."""
        target = re.sub(r"^(?:@site|[@~])/", "/", target.replace("\0", ""))
        if not target.startswith("/"):
            yield Path(os.path.normpath(folder / target))
            yield Path(os.path.normpath(folder / page.stem / target))  # page.md is served as page/
        parts = Path(os.path.normpath(f"/{target.lstrip('/')}")).parts[1:]
        if target.startswith(".."):
            return
        # A site may be served below a prefix, as in /project/img/a.jpg.
        for dropped in range(2 if target.startswith("/") and len(parts) > 2 else 1):
            for root in self._roots(folder):
                yield root.joinpath(*parts[dropped:])

    def _roots(self, folder: Path) -> list[Path]:
        top = self._top(folder)
        above = [a for a in (folder, *folder.parents) if (a.is_relative_to(top) if top else a.parent != a)]
        above.sort(key=lambda a: not any(map(_CONFIGS.fullmatch, self._listing(a))) and a != top)
        return [a / name for a in above for name in _PUBLISHED_AS_ROOT if not name or name in self._listing(a)]

    def _top(self, folder: Path) -> Path | None:
        """The repository, else the outermost folder with a site's settings, else the folder that was walked."""
        if self.root:
            return Path(os.path.abspath(self.root))
        if folder not in self._tops:
            above = (folder, *folder.parents)
            repositories = (a for a in above if os.path.lexists(a / ".git"))
            sites = (a for a in reversed(above) if any(map(_CONFIGS.fullmatch, self._listing(a))))
            walked = Path(os.path.abspath(self.walked)) if self.walked else None
            self._tops[folder] = next(repositories, None) or next(sites, walked)
        return self._tops[folder]

    def _is_inside(self, path: Path, folder: Path, real: bool = False) -> bool:
        top = self._top(folder)
        return top is None or f"{path}{os.sep}".startswith(os.path.join(os.path.realpath(top) if real else top, ""))

    def _local_copy(self, url: str, folder: Path, page: Path, document: Document) -> Path | None:
        """A URL back into the repository or to the page's own host, if the file is here."""
        own = str(document.settings.get("url", ""))
        if repository := _REPOSITORY_URL.match(url):
            target = repository["path"]
        elif _REMOTE.match(own) and url.split("/")[2:3] == own.split("/")[2:3]:
            target = "/".join(url.split("/")[3:])
        else:
            return None
        for path in self._candidates(f"/{unquote(re.split(r'[?#]', target)[0])}", folder, page, document):
            if os.path.isfile(path) and self._is_inside(Path(os.path.realpath(path)), folder, real=True):
                return _shown(path, page)
        return None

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

    def _anywhere(self, name: str, folder: Path) -> Path | None:
        """A wiki link names a file, wherever in the site it lies."""
        top = self._top(folder) or folder
        if top not in self._by_name:
            index = self._by_name[top] = {}
            for parent, folders, files in os.walk(top):
                folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "node_modules")
                index |= {
                    _folded(f): Path(parent, f) for f in files if _folded(f) not in index and PICTURE_FILE.search(f)
                }
        return self._by_name[top].get(_folded(name))


def _without_templates(source: str) -> str | None:
    """The path in `{{ site.baseurl }}/a.jpg` or `{require("./a.jpg")}`; None where only running it could tell."""
    if "{" not in source:
        return source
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
