"""What all generators share: a page gets an address, files get theirs, and a browser joins a link to the first."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote

from stepsight.formats.pages.blocks import Link, Shown
from stepsight.formats.sites.disk import Disk, below, folder_of
from stepsight.formats.sites.generators.config import Config, patterns, text_of

_URL_PATH = re.compile(r"(?:(?:https?:)?//[^/]*)?([^?#]*)")
_FRONT_MATTER = re.compile(r"\s*+(---|\+\+\+)(.*?)^\1", re.S | re.M)


@dataclass(frozen=True)
class Reference:
    """A path that a page gives, without its query and its escapes."""

    target: str
    link: Link
    page: Path
    front_matter: Config = field(default_factory=Config)
    shown: Shown = field(default=Shown(""), compare=False)
    """The markup that gave the path. Empty for a new link."""

    @property
    def is_rooted(self) -> bool:
        return self.target.startswith("/")

    def trying(self, target: str) -> "Reference":
        """Another path in the same place of the page."""
        return replace(self, target=target, shown=replace(self.shown, source=self.shown.source and ".", written=""))

    @cached_property
    def beside_page(self) -> Path:
        return below(folder_of(self.page), self.target)


class Generator:
    NAME: ClassVar[str]
    CONFIG: ClassVar[re.Pattern[str]]
    """The name, in lower case, of the file or folder that marks such a site."""
    PAGES: ClassVar[tuple[str, ...]] = (".md",)
    COMMONMARK: ClassVar[bool] = True
    """Whether a space ends a path in its Markdown."""
    KEEPS_BACKSLASHES: ClassVar[bool] = False
    """Whether those in the path of a Markdown image reach the browser unescaped."""
    BUNDLES_HTML: ClassVar[bool] = False
    """Whether the build opens the file of a raw `<img>`, so that no browser sees its path."""
    REWRITES_ROOTED: ClassVar[bool] = False
    """Whether the build finds the file of a `/path` in the page's own markup, so that the base has no say."""
    IGNORES_CASE: bool = False
    DRAFT: ClassVar[str] = ""
    """The line of front matter that keeps a page from being published."""

    def __init__(self, config_file: Path, disk: Disk) -> None:
        self.root = self.source = config_file.parent
        self.disk = disk
        self.is_understood = False
        """Whether the file is this generator's configuration, and could be read."""
        self.base: str | None = None
        """The path that the site is served under, with a slash at each end. None if the configuration is silent."""
        self.default_language = ""
        self.no_pages: dict[Path, str] = {}
        """Folders of templates or of built output, with which of those they are."""
        self.excluded = patterns([])
        """The files that it does not publish, by their paths below the sources."""
        self.endings: dict[str, str] = {}
        """Further endings of pages that its settings name, each with the name of its reader."""
        self.settings_files = [config_file]
        """With the folders of such files."""
        self._is_computed = self._base_is_computed = False
        self.configure(config_file)

    def configure(self, file: Path) -> None:
        raise NotImplementedError

    def builds(self, page: Path) -> bool:
        return page.suffix.lower() in (*self.PAGES, *self.endings) and page.is_relative_to(self.source)

    def why_unpublished(self, page: Path) -> str:
        if self.excluded.match_file(self.inside(page)):
            return f"left out by the settings of {self.NAME}"
        front_matter = _FRONT_MATTER.match(text_of(page)[:10_000]) if self.DRAFT else None
        return "a draft" if front_matter and re.search(rf"^{self.DRAFT}\b", front_matter[2], re.M | re.I) else ""

    def files(self, reference: Reference) -> Iterable[Path]:
        """If any of these is there, the built site shows it. The likeliest first."""
        if reference.link is Link.BELOW_SITE:
            return self.served(reference.target.lstrip("/"), reference)
        return self.requested(reference) if reference.link is Link.HTML else self.rewritten(reference)

    def usual_paths(self, file: Path, like: Reference) -> list[str]:
        """What to try first for a new link to the file."""
        return []

    def can_spell(self, path: str, like: Reference) -> bool:
        return True

    def is_sure(self, reference: Reference) -> bool:
        """Whether `files` is complete. It is not where a setting that it rests on is unknown."""
        is_rewritten = reference.link is Link.BELOW_SITE or (self.REWRITES_ROOTED and reference.link is not Link.HTML)
        if self._is_computed or (self._base_is_computed and reference.is_rooted and not is_rewritten):
            return False
        return self.knows(reference)

    def knows(self, reference: Reference) -> bool:
        """Not where a theme or a plug-in may rewrite such a link."""
        return True

    def why_not_shown(self, reference: Reference) -> str:
        """Why the built page has no picture for this markup, wherever its file lies."""
        return ""

    def needed(self, setting: Config) -> Config:
        """A setting that decides where links lead."""
        self._is_computed |= not setting.is_known
        return setting

    def finds_by_name(self, reference: Reference) -> bool:
        return False

    def is_elsewhere(self, reference: Reference) -> bool:
        """Whether the file would come from another site on the same host, or from another repository."""
        if (
            not reference.is_rooted
            or reference.link is Link.BELOW_SITE
            or reference.target.startswith(self.base or "/")
        ):
            return False
        first, _, rest = reference.target.lstrip("/").partition("/")
        return bool(rest) and not any(self.disk.names(folder) for folder in self.served(first, reference))

    def rewritten(self, reference: Reference) -> Iterable[Path]:
        """The files for a link in the page's own markup."""
        return self.requested(reference)

    def addresses(self, reference: Reference) -> Iterable[str]:
        """The folder of the page's URL, below the base. Several, where the configuration leaves it open."""
        return [self.inside(reference.page.parent)]

    def served(self, path: str, reference: Reference) -> Iterable[Path]:
        """The files that would be published at this path below the base."""
        return [below(self.source, path)]

    def requested(self, reference: Reference) -> Iterator[Path]:
        """The files for a link that reaches the browser as it is."""
        base = self.base or "/"
        for address in self.addresses(reference):
            url = posixpath.normpath(posixpath.join(base, address.strip("/"), reference.target))
            if url.startswith(base):
                yield from self.served(url.removeprefix(base), reference)
            first, _, rest = url[1:].partition("/")
            if self.base is None and rest and re.search(rf"/{re.escape(first)}(?![\w-])", self._own_names, re.I):
                yield from self.served(rest, reference)

    def inside(self, path: Path) -> str:
        """Its path below the sources."""
        return "/".join(path.parts[len(self.source.parts) :])

    def take_base(self, url: Config) -> None:
        """A CNAME file says that the site has a host of its own, whatever its URL was before."""
        found, self._base_is_computed = _URL_PATH.match(url.text()), not url.is_known
        if url.text() and found and "cname" not in self.disk.names(self.source):
            self.base = posixpath.join("/", unquote(found[1]).strip("/"), "")

    @cached_property
    def _own_names(self) -> str:
        """GitHub and GitLab serve a site under its repository's name, which need not stand in the configuration."""
        top = next((a for a in (self.root, *self.root.parents) if ".git" in self.disk.names(a)), self.root)
        return " ".join([f"/{top.name}", *re.findall(r"\burl = .*(/[^/\n]+)", text_of(top / ".git/config"))])
