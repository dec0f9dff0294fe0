"""Spells a new photo the way that a Markdown page spells its others."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from stepsight.guide import Photo

_LONGEST_LINE = 2000
_ROOTED = re.compile(r"/(?!/)|\./|\{\{|@")
_TAG = re.compile(r"(<(p|div|center)\b[^<>]*>)?\s*<img\b([^<>]*?)(\s*/?>)", re.IGNORECASE)
_LOOKS = re.compile(r"""\s(?:width|class(?:name)?|style|align|loading)=(?:"[^"]*"|'[^']*'|[\w%]+)""", re.IGNORECASE)
_IMAGE = re.compile(r"(\[)?!\[[^\]]*\]\(([^()]*)\)(\{[^{}#]*\})?(?:\]\(([^()]*)\))?")
_MARKUP = re.compile(r"""[\\`*_\[\]<>{}|"&$~\x00-\x1f]""")  # of Markdown, HTML, MDX, Liquid and tables
_NOT_IN_A_URL = re.compile(r"[^\w/.-]")
_WIKI = "![[\0name]]"


@dataclass(frozen=True)
class Style:
    template: str = "![\0alt](\0url)"
    root: tuple[str, Path] | None = None
    """How the page's paths begin, such as `/` or `{{ site.baseurl }}/`, and the folder that this stands for."""

    def markup(self, photo: Path, alt: str, page: Path) -> str:
        """Neither the alt text nor the file's name can end up as markup."""
        target, (start, folder) = Path(os.path.abspath(photo)), self.root or ("", None)  # noqa: PTH100
        if folder is None or not target.is_relative_to(folder):
            start, folder = "", page.parent
        path = Path(os.path.relpath(target, folder)).as_posix()
        url = start + _NOT_IN_A_URL.sub(lambda found: quote(os.fsencode(found[0]), safe="").replace("~", "%7E"), path)
        values = {"url": url, "name": photo.name, "alt": _MARKUP.sub(lambda found: f"&#{ord(found[0])};", alt)}
        wiki_can_name_it = not _MARKUP.search(photo.name.replace("_", "").replace("#", "|"))
        template = self.template if self.template != _WIKI or wiki_can_name_it else Style.template
        return re.sub(r"\0(url|name|alt)", lambda found: values[found[1]], template)


def style_of(lines: Sequence[str], photos: Iterable[Photo]) -> Style:
    """The commonest among the page's photos."""
    known = [(photo, lines[photo.line - 1][:_LONGEST_LINE]) for photo in photos if photo.line]
    if not known:
        return Style()
    templates = Counter(_template(line) for _, line in known)
    roots = Counter(_root(photo) for photo, _ in known)
    return Style(templates.most_common(1)[0][0], roots.most_common(1)[0][0])


def _template(line: str) -> str:
    if "![[" in line:
        return _WIKI
    if image := _IMAGE.search(line):
        plain = Style.template + (image[3] or "")
        return f"[{plain}](\0url)" if image[1] and image[4] == image[2] else plain
    if tag := _TAG.search(line):
        plain = f'<img src="\0url" alt="\0alt"{"".join(_LOOKS.findall(tag[3]))}{tag[4]}'
        return f"{tag[1]}{plain}</{tag[2]}>" if tag[1] else plain
    return Style.template


def _root(photo: Photo) -> tuple[str, Path] | None:
    if not (photo.path and _ROOTED.match(photo.name)):
        return None
    parts, folder = photo.name.split("/")[:-1], Path(os.path.abspath(photo.path)).parent  # noqa: PTH100
    while len(parts) > 1 and unquote(parts[-1]) == folder.name:
        parts, folder = parts[:-1], folder.parent
    start = "/".join([*parts, ""])
    return (start, folder) if parts and start.count("{") == start.count("}") else None
