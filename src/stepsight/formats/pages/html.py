"""HTML to blocks, from the tree that a browser would make of it."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from justhtml import JustHTML

from stepsight import limits
from stepsight.formats.pages.blocks import Document
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.front_matter import take_front_matter

_MAIN = re.compile(r"<main[\s>]|\srole\s*=\s*[\"']?main\b", re.I)
_ARTICLE = re.compile(r"<article[\s>]", re.I)
_TEMPLATE_TAG = re.compile(r"\{%[^%]{0,500}%\}")
_TEMPLATE_VALUE = re.compile(r"\{\{[^{}]{0,500}\}\}")
_TEMPLATE_IN_QUOTES = re.compile(r'(?<=src=")\{\{[^{}\n]{0,500}\}\}')
_FORMATTING = re.compile(r"<(/?)(b|big|code|em|font|i|s|small|strike|strong|tt|u)(?=[\s>])([^<>]*+)>", re.I)


def parse_html(text: str, file: Path) -> Document:
    builder = Builder(file)
    body = take_front_matter(text, builder.document)
    builder.components = int(body is not text)  # only a template has front matter
    read_html(body, builder, first_offset=len(text) - len(body))
    return builder.finish()


def read_html(text: str, builder: Builder, first_line: int = 1, first_offset: int | None = None) -> None:
    limits.enforce(builder.file, _unended_formats(text), limits.PAGE_NESTING, "levels of nesting")
    content = "main" if _MAIN.search(text) else "article" if len(_ARTICLE.findall(text)) == 1 else None
    text = _TEMPLATE_IN_QUOTES.sub(lambda found: found[0].replace('"', "'"), text)  # Liquid runs before a browser does
    tree = JustHTML(text, sanitize=False, track_node_locations=True)
    _Reader(builder, content, first_line - 1, first_offset).read(tree.root, content is None, 0)


def _unended_formats(text: str) -> int:
    """The standard opens each again in every later paragraph, though no more than three that are alike."""
    tags = _FORMATTING.findall(text)
    opened = Counter((name.lower(), attributes) for end, name, attributes in tags if not end)
    return min(2 * opened.total() - len(tags), sum(min(3, count) for count in opened.values()))


class _Reader:
    """Where a page marks its `content`, the menus, teasers and comments around that are no part of a step."""

    def __init__(self, builder: Builder, content: str | None, lines_above: int, offset: int | None) -> None:
        self._builder, self._content = builder, content
        self._lines_above, self._first_offset = lines_above, offset

    def read(self, parent: Any, in_content: bool, depth: int) -> None:
        limits.enforce(self._builder.file, depth, limits.PAGE_NESTING, "levels of nesting")
        for node in parent.children or ():
            self._move(node)
            if node.name == "#comment":
                self._builder.comments.read(node.data, self._builder.line)
            elif node.name == "#text" and in_content:
                self._text(node.data)
            elif node.name[0].isalpha():
                self._element(node, in_content, depth)

    def _element(self, node: Any, in_content: bool, depth: int) -> None:
        builder, tag = self._builder, node.name.lower()
        attributes = {name: value or "" for name, value in node.attrs.items()}
        if attributes.get("rel") == "canonical" or attributes.get("property") == "og:url":
            builder.document.settings.setdefault("url", attributes.get("href") or attributes.get("content", ""))
        if tag == "script" and "ld+json" in attributes.get("type", "").lower() and node.children:
            self._move(node.children[0])
            builder.document.linked_data.append((builder.line, node.children[0].data))
        elif tag == "title":
            builder.document.settings.setdefault("title", " ".join(node.to_text().split()))
        elif tag == "base":
            builder.document.settings.setdefault("base", attributes.get("href", ""))
        elif in_content or self._content in (tag, attributes.get("role")):
            builder.open(tag, attributes if in_content else {})  # the content's own classes describe the layout
            self.read(node, True, depth + 1)
            builder.close(tag)
            if tag == "pre":
                builder.code(node.to_text(separator="", strip=False))
        else:
            builder.outside_content(tag, attributes)
            self.read(node, False, depth + 1)

    def _text(self, text: str) -> None:
        builder = self._builder
        builder.end = builder.line + text.rstrip().count("\n")
        last_line = builder.line + text.count("\n")
        builder.line += text.count("\n", 0, len(text) - len(text.lstrip())) if text.strip() else 0
        text = _TEMPLATE_TAG.sub("", text)
        builder.text((_TEMPLATE_VALUE.sub("", text) if builder.components else text).replace("\n", " "))
        builder.line = builder.end = last_line  # where an end tag would stand

    def _move(self, node: Any) -> None:
        """An element that the parser supplies has no line, and one that it opens again has that of the first."""
        if node.origin_line and (node.name == "#text" or not _FORMATTING.match(f"<{node.name}>")):
            self._builder.line = self._builder.end = self._lines_above + node.origin_line
            if self._first_offset is not None:
                self._builder.offset = self._first_offset + node.origin_offset
