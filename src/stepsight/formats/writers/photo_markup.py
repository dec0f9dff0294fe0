"""Spells a new photo the way that a page spells its others."""
# ruff: noqa: PTH100 - a link goes by its own name

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from stepsight.guide import Photo

IMAGE = "![\0alt](\0url)"
IMG = '<img src="\0url" alt="\0alt">'
WIKI = "![[\0name]]"
"""Templates, for `filled`."""

_LONGEST_LINE = 2000
_ROOTED = re.compile(r"/(?!/)|\./|\{\{|@")
_TAG = re.compile(r"(<(p|div|center)\b[^<>]*>)?\s*<img\b([^<>]*?)(\s*/?>)", re.IGNORECASE)
_LOOKS = re.compile(r"""\s(?:width|class(?:name)?|style|align|loading)=(?:"[^"]*"|'[^']*'|[\w%]+)""", re.IGNORECASE)
_IMAGE = re.compile(r"(\[)?!\[[^\]]*\]\(([^()]*)\)(\{[^{}#]*\})?(?:\]\(([^()]*)\))?")
_MARKUP = re.compile(r"""[\\`*_\[\]<>{}|"&$~\x00-\x1f]""")  # of Markdown, HTML, MDX, Liquid, AsciiDoc and tables


@dataclass(frozen=True)
class Root:
    """How a page's paths begin, such as `/` or `{{ site.baseurl }}/`, and the folder that this stands for."""

    start: str
    folder: Path

    def holds(self, file: Path) -> str:
        """The file's path below the folder, if it is there."""
        target = Path(os.path.abspath(file))
        return target.relative_to(self.folder).as_posix() if target.is_relative_to(self.folder) else ""


def root_of(photos: Sequence[Photo]) -> Root | None:
    """The commonest."""
    roots = Counter(_root(photo) for photo in photos if not photo.flaw)
    return roots.most_common(1)[0][0] if roots else None


def template_of(lines: Sequence[str], photos: Sequence[Photo], in_html: bool = False) -> str:
    """The commonest."""
    own = (lines[photo.line - 1][:_LONGEST_LINE] for photo in photos if photo.line)
    templates = Counter(_tag_template(line, wrapped=False) or IMG if in_html else _template(line) for line in own)
    return templates.most_common(1)[0][0] if templates else IMG if in_html else IMAGE


def filled(template: str, url: str, photo: Path, alt: str) -> str:
    """Neither the alt text nor the file's name can end up as markup."""
    values = {"url": url, "name": photo.name, "alt": as_text(alt)}
    wiki_can_name_it = not _MARKUP.search(photo.name.replace("_", "").replace("#", "|"))
    usable = template if template != WIKI or wiki_can_name_it else IMAGE
    return re.sub(r"\0(url|name|alt)", lambda found: values[found[1]], usable)


def as_text(words: str) -> str:
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", words)


def _template(line: str) -> str:
    if "![[" in line:
        return WIKI
    if image := _IMAGE.search(line):
        plain = IMAGE + (image[3] or "")
        return f"[{plain}](\0url)" if image[1] and image[4] == image[2] else plain
    return _tag_template(line, wrapped=True) or IMAGE


def _tag_template(line: str, wrapped: bool) -> str:
    if not (tag := _TAG.search(line)):
        return ""
    plain = f"{IMG[:-1]}{''.join(_LOOKS.findall(tag[3]))}{tag[4]}"
    return f"{tag[1]}{plain}</{tag[2]}>" if tag[1] and wrapped else plain


def _root(photo: Photo) -> Root | None:
    if not (photo.path and _ROOTED.match(photo.name)):
        return None
    parts, folder = photo.name.split("/")[:-1], Path(os.path.abspath(photo.path)).parent
    while len(parts) > 1 and unquote(parts[-1]) == folder.name:
        parts, folder = parts[:-1], folder.parent
    start = "/".join([*parts, ""])
    return Root(start, folder) if parts and start.count("{") == start.count("}") else None
