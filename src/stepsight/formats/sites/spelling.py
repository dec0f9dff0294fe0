"""From a picture's name as a page spells it to a path or an address."""

import re
from urllib.parse import quote, unquote

from stepsight.formats.pages.blocks import Link
from stepsight.formats.pages.wording import PICTURE_FILE

REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.I)
THIS_COMPUTER = re.compile(r"[a-z]:[\\/]|file:", re.I)
_REPOSITORY_URL = re.compile(
    r"https?://(?:raw\.githubusercontent\.com/[^/]+/[^/]+|[^/]+/[^/]+/[^/]+(?:/-)?/(?:blob|raw))"
    r"/(?:refs/heads/)?[^/]+/(?P<path>.+)|(?:\.\./)+(?:blob|raw)/(?:main|master)/(?P<relative>.+)"
    r"|https?://[^/]+\.git(?:hub|lab)\.io/(?P<served>.+)"
)
_QUOTED_PATH = re.compile(r"[\"'`]([^\"'`]+)[\"'`]")
_SITE_ADDRESS = re.compile(r"^\{\{-?\s*(?:site\.)?(?:github\.)?(?:base_?)?(?:url|root|path)\s*-?\}\}", re.I)
_LIQUID_LINK = re.compile(r"\{%-?\s*link\s+/?([^\s{}]+)\s*-?%\}")
_ADDS_THE_BASE = re.compile(r"useBaseUrl|withBase|relative_url|absolute_url|baseurl|relURL|absURL")
_NOT_IN_A_URL = re.compile(r"[^\w/.-]")


def without_templates(source: str, link: Link) -> tuple[str, Link] | None:
    """The path in `{{ site.baseurl }}/a.jpg` or `{require("./a.jpg")}`; None where only running it could tell."""
    if source.startswith("pathname://"):  # Docusaurus then adds the base, and bundles nothing
        return source.removeprefix("pathname://"), Link.BELOW_SITE
    if "{" not in source:
        return source, link
    path = _LIQUID_LINK.sub(r"/\1", source)
    while (shorter := _SITE_ADDRESS.sub("", path)) != path:
        path = shorter if shorter.startswith(("/", "{")) else f"/{shorter}"
    if "{" not in path:
        return path, link if link is Link.NAME else Link.BELOW_SITE
    quoted = [name for name in _QUOTED_PATH.findall(path) if PICTURE_FILE.search(name) and "{" not in name]
    if not (path.startswith("{") and path.endswith("}") and len(quoted) == 1) or re.search(r"[+$]\s*[\"'{]", path):
        return None
    if _ADDS_THE_BASE.search(path):
        return quoted[0], Link.BELOW_SITE
    return quoted[0], Link.IMPORT if "require(" in path else link if re.match(r"\{\s*[\"'`]", path) else Link.NAME


def path_in(url: str) -> str:
    return unquote(re.split(r"[?#]", url)[0]).replace("\0", "")


def path_in_own_site(url: str, own_url: str) -> str | None:
    """Of a URL back into a repository, or to the page's own host."""
    if repository := _REPOSITORY_URL.match(url):
        return path_in(repository["path"] or repository["relative"] or repository["served"])
    if REMOTE.match(url) and REMOTE.match(own_url) and url.split("/")[2:3] == own_url.split("/")[2:3]:
        return path_in("/".join(url.split("/")[3:]))
    return None


def escaped(path: str) -> str:
    """As a URL in which no character can be taken for markup."""
    return _NOT_IN_A_URL.sub(lambda found: quote(found[0], safe="", errors="surrogateescape").replace("~", "%7E"), path)
