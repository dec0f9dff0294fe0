"""A folder of built HTML as a web server offers it: its pages' content, and the file behind an address."""

import html
import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urljoin, urlsplit

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.files import read_bytes
from stepsight.formats.pages import source
from stepsight.formats.pages.blocks import Document
from stepsight.formats.pages.readers import READERS
from stepsight.formats.pages.wording import PICTURE_FILE
from stepsight.formats.sites.disk import Disk, below, is_spelled_alike

_HOST = "https://built.invalid"
_MAIN = re.compile(r"<main[\s>]|<\w+\s[^<>]{0,500}?\brole=[\"']?main\b", re.I)
_ARTICLE = re.compile(r"<article[\s>]", re.I)
_TAG = re.compile(r"<[a-z/!][^<>]*+>", re.I)
_NO_CONTENT = re.compile(r"<(script|style|svg|head)[\s>]", re.I)
_PICTURE = re.compile(r"<(?:img|source)\s", re.I)
_ADDRESSED = re.compile(r"<(link|script|meta|base|img)\s([^<>]*+)>", re.I)
_ADDRESS = re.compile(r"""(?:^|\s)(?:href|src|content)\s*=\s*(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))""", re.I)
_OWN_ADDRESS = re.compile(r"""\b(?:rel=["']?canonical|property=["']?og:url)\b""", re.I)
_PAGES_THAT_TELL_THE_BASE = 30


@dataclass
class BuiltPage:
    file: Path
    path: str
    """Below the build's folder."""
    text: str
    """What its main content says, without the markup."""
    document: Document
    """Its main content. Empty if that has no picture."""
    base: str
    """As its `<base>` gives it."""
    omits_html: bool
    """Its generator says that it has left some out."""


@dataclass(frozen=True)
class Answer:
    """What a browser gets that asks for a picture."""

    url: str
    file: Path | None = None
    """None if it is on another host. Otherwise the file, or where it would be."""
    is_there: bool = True
    near: Path | None = None
    """A file in that folder that differs only in letter case, or in its ending."""
    doubt: str = ""


class Build:
    def __init__(self, folder: Path) -> None:
        self.folder, self._disk = folder, Disk()
        endings = READERS["html"].endings
        self.pages = [file for file in self._disk.files(folder).all if file.suffix.lower() in endings]

    def read(self, file: Path) -> BuiltPage:
        """Raises `InputError`."""
        whole = _text_of(file)
        start, end = _content_of(whole)
        content = _without_code(whole[start:end])
        document = (
            source.parse("\n" * whole.count("\n", 0, start) + content, file) if _PICTURE.search(content) else Document()
        )
        document.linked_data, document.problems = [], []
        bases = (address for tag, _, address in _addresses(whole[: start or end]) if tag == "base")
        text, path = html.unescape(_TAG.sub(" ", content)), file.relative_to(self.folder).as_posix()
        return BuiltPage(file, path, text, document, next(bases, ""), "raw HTML omitted" in content)

    def answer(self, address: str, page: BuiltPage, base: str | None = None) -> Answer:
        """`base` is the path that the site is served under, for a build that does not show it."""
        hosts, shown_base = self._home
        base = shown_base or base
        try:
            here = urljoin(f"{_HOST}{quote((base or '/') + page.path, errors='replace')}", page.base)
            url = urlsplit(urljoin(here, address.strip().replace("\\", "/")))
        except ValueError:
            return Answer(address)
        if url.scheme not in ("http", "https", "blob", "data"):
            return Answer(address, self.folder / "_" / posixpath.basename(url.path), is_there=False)
        if url.netloc not in hosts:
            return Answer(address)
        path = unquote(url.path).replace("\0", "")
        wrapped = (value for values in parse_qs(url.query).values() for value in values if PICTURE_FILE.search(value))
        if not PICTURE_FILE.search(path) and (inner := next(wrapped, "")):  # a service that resizes a file of the site
            return self.answer(inner, page, base)
        answer = self._at(path, base, is_rooted=address.lstrip().startswith(("/", "http")))
        return (
            answer if answer.is_there or url.netloc == urlsplit(_HOST).netloc or not answer.doubt else Answer(address)
        )

    def _at(self, path: str, base: str | None, is_rooted: bool) -> Answer:
        if not path.startswith(base or "/"):
            file = below(self.folder, path)
            is_ours = self._file_at(path) or self._disk.find(file.parent, self.folder) or not is_rooted
            doubt = "" if is_ours else f"It lies outside {base}, so another site on the same host may have it."
            return Answer(path, self.folder / "_" / file.name if self._file_at(path) else file, False, doubt=doubt)
        inside = path.removeprefix(base or "/")
        dropped = [inside.split("/", n)[-1] for n in (1, 2)] if base is None and is_rooted else []
        if served := next(filter(None, map(self._file_at, [inside, *dropped])), None):
            return Answer(path, served)
        wanted = below(self.folder, inside)
        doubt = "" if PICTURE_FILE.search(path) else "It names no picture's file, so a server may compute it."
        return Answer(path, wanted, False, self._near(wanted), doubt)

    def _file_at(self, path: str) -> Path | None:
        wanted = below(self.folder, posixpath.normpath(f"/{path}"))
        found = self._disk.find(wanted, self.folder) if wanted != self.folder else None
        return found if found and is_spelled_alike(found, wanted) and found.is_file() else None

    def _near(self, wanted: Path) -> Path | None:
        if not wanted.is_relative_to(self.folder) or wanted == self.folder:
            return None
        if (found := self._disk.find(wanted, self.folder)) and found.is_file():
            return found
        beside = [file for file in self._disk.files(self.folder).with_stem(wanted.stem) if file.parent == wanted.parent]
        return beside[0] if len(beside) == 1 and PICTURE_FILE.search(beside[0].name) else None

    @cached_property
    def _home(self) -> tuple[set[str], str | None]:
        """The site's hosts and base: from its pages' own addresses, and those of styles and scripts that it holds."""
        hosts, bases = {urlsplit(_HOST).netloc}, Counter[str]()
        for file in self.pages[:: 1 + len(self.pages) // _PAGES_THAT_TELL_THE_BASE]:
            own = re.sub(r"(?:^|(?<=/))index\.html$|\.html$", "", file.relative_to(self.folder).as_posix()).strip("/")
            for tag, attributes, address in _addresses(_text_of(file, or_empty=True)):
                if not (url := re.match(r"(?:(?:https?:)?//([^/]+))?(/[^?#]*)", address)):
                    continue
                path = unquote(url[2]).replace("\0", "")
                if _OWN_ADDRESS.search(attributes):
                    page = re.sub(r"(?<=/)index\.html$|\.html$", "", path).rstrip("/")
                    found = [page.removesuffix(own).rstrip("/") + "/"] if not own or page.endswith(f"/{own}") else []
                    hosts.update(filter(None, [url[1]] * len(found)))
                elif tag in ("link", "script"):
                    starts = [n + 1 for n, character in enumerate(path[:200]) if character == "/"]
                    found = [path[:n] for n in starts if "/" in path[n:] or n == 1 if self._file_at(path[n:])][:1]
                    found = [] if url[1] and url[1] not in hosts else found * 2
                else:
                    continue
                bases.update(found)
        return hosts, max(bases, key=bases.__getitem__, default=None)


def _text_of(file: Path, or_empty: bool = False) -> str:
    try:
        data = read_bytes(file, limits.PAGE_WITH_PICTURES_BYTES)
    except InputError:
        if or_empty:
            return ""
        raise
    return data.decode(source.encoding_of_page(data, file), "replace")


def _addresses(markup: str) -> list[tuple[str, str, str]]:
    """Each with its tag's name and attributes."""
    tags = ((tag.lower(), rest, _ADDRESS.search(rest)) for tag, rest in _ADDRESSED.findall(markup))
    return [(tag, rest, html.unescape(found[found.lastindex or 0])) for tag, rest, found in tags if found]


def _content_of(page: str) -> tuple[int, int]:
    """Where it starts and ends. Most of a built page is menus, which need not be parsed."""
    main = _MAIN.search(page)
    start, end = main.start() if main else 0, len(page)
    if main and main[0][:5].lower() == "<main" and (closed := page.rfind("</main>")) > start:
        end = closed
    articles = list(_ARTICLE.finditer(page, start, end))
    if len(articles) == 1 and (closed := page.rfind("</article>", start, end)) > articles[0].start():
        return articles[0].start(), closed
    return start, end


def _without_code(markup: str) -> str:
    """Its lines stay."""
    pieces, position = [], 0
    for found in _NO_CONTENT.finditer(markup):
        if found.start() >= position:
            if (end := markup.find(f"</{found[1]}>", found.end())) < 0:
                break
            pieces += [markup[position : found.start()], "\n" * markup.count("\n", found.start(), end)]
            position = end + len(f"</{found[1]}>")
    return "".join([*pieces, markup[position:]])
