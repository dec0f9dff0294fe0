"""HTML to blocks."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

from stepsight.errors import InputError
from stepsight.formats.pages.blocks import Document
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.elements import photos_shown
from stepsight.formats.pages.front_matter import take_front_matter

_MAIN = re.compile(r"<main[\s>]|\srole\s*=\s*[\"']?main\b", re.I)
_ARTICLE = re.compile(r"<article[\s>]", re.I)
_TEMPLATE_TAG = re.compile(r"\{%[^%]{0,500}%\}")
_UNFINISHED_TAG = re.compile(r"<[a-z/!?][^>]{1000}", re.I)


def parse_html(text: str, file: Path) -> Document:
    builder = Builder(file)
    read_html(take_front_matter(text, builder.document), builder, file)
    return builder.finish()


def read_html(text: str, builder: Builder, file: Path, first_line: int = 1) -> None:
    # The parser would scan such an ending again from each of its characters.
    if unfinished := _UNFINISHED_TAG.search(text, text.rfind(">") + 1):
        text = text[: unfinished.start()]
    content = "main" if _MAIN.search(text) else "article" if len(_ARTICLE.findall(text)) == 1 else None
    reader = _Reader(builder, content, first_line - 1)
    try:
        reader.feed(text if text.count("<!--") <= text.count("-->") else f"{text}-->")
        reader.close()
    except AssertionError as error:  # the parser's way to refuse a declaration
        raise InputError(f"{file}:{builder.line}: broken HTML: {error}") from error


class _Reader(HTMLParser):
    """Where a page marks its `content`, the menus, teasers and comments around that are left out."""

    def __init__(self, builder: Builder, content: str | None, lines_above: int) -> None:
        super().__init__()
        self._builder, self._content, self._lines_above = builder, content, lines_above
        self._content_tag, self._depth = "", 0
        self._last: tuple[str, dict[str, str]] = ("", {})

    @property
    def _in_content(self) -> bool:
        return self._content is None or self._depth > 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        self._last = (tag, attributes)
        self._move(self.get_starttag_text() or "")
        if attributes.get("rel") == "canonical" or attributes.get("property") == "og:url":
            self._builder.document.settings.setdefault("url", attributes.get("href") or attributes.get("content", ""))
        if not self._in_content and self._content in (tag, attributes.get("role")):
            self._content_tag, attributes = tag, {}  # its classes describe the layout
        self._depth += tag == self._content_tag
        if self._in_content:
            self._builder.open(tag, attributes)
        elif tag == "img":
            for shown in photos_shown(tag, attributes):
                self._builder.photo(replace(shown, ornament="navigation"))

    def handle_endtag(self, tag: str) -> None:
        self._last = ("", {})
        self._move("")
        if self._in_content:
            self._builder.close(tag)
            if tag == "pre":
                self._builder.code()
            self._depth -= tag == self._content_tag
            self._content_tag = self._content_tag if self._depth else ""

    def handle_data(self, data: str) -> None:
        (tag, attributes), document = self._last, self._builder.document
        self._move(data.rstrip())
        if tag == "script" and "ld+json" in attributes.get("type", "").lower():
            document.linked_data.append((self._builder.line, data))
        elif tag == "title":
            document.settings.setdefault("title", " ".join(data.split()))
        elif self._in_content:
            self._builder.line += data.count("\n", 0, len(data) - len(data.lstrip()))
            self._builder.text(_TEMPLATE_TAG.sub("", data).replace("\n", " "))

    def handle_comment(self, data: str) -> None:
        self._builder.comments.read(data, self._lines_above + self.getpos()[0])

    def _move(self, spanned: str) -> None:
        self._builder.line = self._lines_above + self.getpos()[0]
        self._builder.end = self._builder.line + spanned.count("\n")
