"""A Word file as Markdown, with all of its text. Mammoth reads it, and markdownify spells it."""

import io
import logging
import mimetypes
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import mammoth
from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from stepsight.errors import InputError, StepsightError
from stepsight.formats.pages.blocks import Kind
from stepsight.formats.pages.word import parse_word
from stepsight.formats.writers.draft_page import escaped
from stepsight.formats.writers.photo_markup import as_text

log = logging.getLogger(__name__)

_STYLES = """
p[style-name='Title'] => h1.title:fresh
p[style-name='caption'] => p.within:fresh > em
p[style-name='List Paragraph'] => p.within:fresh
p[style-name='List Continue'] => p.within:fresh
"""
_LISTS = "\n".join(  # before the styles above, which list items have too
    f"p:{kind}ordered-list({level + 1}) => {'ul|ol > li > ' * level}{tag} > li:fresh"
    for kind, tag in (("", "ol"), ("un", "ul"))
    for level in range(9)
)
_SAFE_LINK = re.compile(r"(https?|mailto|tel|ftp):|[^:]*$", re.IGNORECASE)
_HEADINGS = [f"h{level}" for level in range(1, 7)]
_BODY = re.compile(r"word/document\d*\.xml")
_CROPPED = re.compile(rb'<a:srcRect [^>]*"[1-9]')

SavePicture = Callable[[bytes, str], str]
"""Gets a picture and its usual suffix, and gives the link to it."""


def word_as_markdown(data: bytes, file: Path, save: SavePicture) -> str:
    blocks = parse_word(data, file).blocks  # which refuses what is damaged, locked or too large

    def picture(image: Any) -> dict[str, str]:
        with image.open() as stream:
            kind = image.content_type or ""
            suffix = mimetypes.guess_extension(kind) or "." + re.sub(r".*\W", "", kind or "bin")[:5]
            return {"src": save(stream.read(), suffix)}

    try:
        converted = mammoth.convert_to_html(
            io.BytesIO(data),
            style_map=_LISTS + _STYLES,
            include_embedded_style_map=False,
            convert_image=mammoth.images.img_element(picture),
        )
    except StepsightError:
        raise
    except Exception as error:  # it meets damage in parts that the reader of pages does not open
        raise InputError(f"{file}: a damaged Word file ({type(error).__name__})") from error
    for message in converted.messages:
        if not re.search(r"\bstyle\b|web browsers", message.message):
            log.warning("%s: %s", file, message.message)
    if _crops_pictures(data):
        log.warning("%s: pictures that it crops are saved whole; see that they show nothing private", file)
    page = BeautifulSoup(converted.value, "html.parser")
    _put_the_title_on_top(page)
    firsts = (b.text for b in blocks if b.kind is Kind.TEXT and b.item and b.item.numbered and b.item.first)
    _join_lists(page, set(map(_opening, firsts)))
    return _Converter(heading_style="ATX", bullets="-", table_infer_header=False).convert_soup(page).strip() + "\n"


def _crops_pictures(data: bytes) -> bool:
    with zipfile.ZipFile(io.BytesIO(data)) as parts:
        return any(_CROPPED.search(parts.read(name)) for name in parts.namelist() if _BODY.fullmatch(name))


def _put_the_title_on_top(page: BeautifulSoup) -> None:
    """In Word it stands above the first level of headings."""
    for heading in page.find_all(_HEADINGS[:-1]) if page.select_one("h1.title") else ():
        if not heading.get("class"):
            heading.name = f"h{int(heading.name[1]) + 1}"


def _join_lists(page: BeautifulSoup, restarts: set[str]) -> None:
    """In Word a count goes on past a picture or a paragraph. In Markdown those have to be inside the item."""
    last: Tag | None = None
    between: list[Tag] = []
    for element in page.find_all(recursive=False):
        items = element.find_all("li", recursive=False) if element.name == "ol" else []
        if items and last and not any(_opening(items[0].get_text()).startswith(words) for words in restarts if words):
            if all(other.name not in _HEADINGS for other in between):
                _last_item(last).extend(between)
                last.extend(items)
                element.decompose()
                between = []
                continue
            element["start"] = str(int(str(last.get("start", "1"))) + len(last.find_all("li", recursive=False)))
        if items:
            last, between = element, []
        elif last and not between and element.name == "p" and (element.get("class") or not element.get_text().strip()):
            _last_item(last).append(element)
        else:
            between.append(element)


def _last_item(items: Tag) -> Tag:
    return items.find_all("li", recursive=False)[-1]


def _opening(text: str) -> str:
    return "".join(text.split())[:60]


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: Any) -> str:
        return escaped(text)

    def convert_img(self, el: Any, text: str, parent_tags: Any) -> str:
        """Also in a table or a heading, where markdownify would leave only its alt text."""
        return f"![{as_text(el.get('alt', ''))}]({el['src']})" if el.get("src") else ""

    def convert_a(self, el: Any, text: str, parent_tags: Any) -> str:
        """Word's own bookmarks have no counterpart in the page."""
        target = el.get("href", "#").strip()
        if target.startswith("#") or not text.strip() or not _SAFE_LINK.match(target):
            return text
        return f"[{text}]({quote(target, safe=':/?#@!$&+,;=%~')})"
