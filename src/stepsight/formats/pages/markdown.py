"""Markdown and MDX to blocks."""

import html
import re
from pathlib import Path

from markdown_it.token import Token

from stepsight.formats.pages import wording
from stepsight.formats.pages.blocks import Document, Link, Shown
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.elements import BLOCK, IMPLIED_ENDS, INLINE, VOID, photos_shown, role_of
from stepsight.formats.pages.front_matter import take_front_matter
from stepsight.formats.pages.markdown_syntax import parser
from stepsight.formats.pages.tags import Tag

_IMPORT = re.compile(r"^import\s+(\w+)\s+from\s+['\"]([^'\"\n]+)['\"]", re.M)
_LINK_COMMENT = re.compile(r"^\[[^\]\n]{0,20}\]:\s*(?:#|<>)\s*[(\"](stepsight.*)[)\"]\s*$", re.M)
_HTML = BLOCK | INLINE | VOID
_END_TAG = re.compile(r"(?:</|\{%-?\s*+end|\{[<%]\s*+/)([\w./-]+)")
_DIRECTIVE_PHOTO = re.compile(r"\{(?:image|figure)\}\s+(.+)")


def parse_markdown(text: str, file: Path) -> Document:
    builder = Builder(file)
    text = _LINK_COMMENT.sub(r"<!-- \1 -->", take_front_matter(text, builder.document))
    reader = _Reader(builder, text)
    tokens = parser().parse(text, {"mdx": file.suffix.lower() == ".mdx"})
    for token in tokens:
        reader.read(token)
    return builder.finish()


class _Reader:
    def __init__(self, builder: Builder, text: str) -> None:
        self._builder, self._lines = builder, text.split("\n")
        self._ended = {"p", *IMPLIED_ENDS, *_END_TAG.findall(text.lower())}
        self._prefixes = [""]
        self._imports: dict[str, str] = {}
        self._boxes: list[bool] = []

    def read(self, token: Token) -> None:
        builder = self._builder
        if token.map:
            builder.line = token.map[0] + 1
            builder.end = builder.line if token.nesting and token.tag[0] != "h" else max(builder.end, token.map[1])
        match token.type:
            case "inline":
                self._inline(token)
            case "paragraph_open" | "paragraph_close":
                builder.end_paragraph()
            case "fence" if photo := _DIRECTIVE_PHOTO.match(token.info):
                builder.photo(Shown(photo[1].strip()))
            case "fence" | "code_block":
                builder.code()
            case "module":
                self._imports |= dict(_IMPORT.findall(token.content))
            case "tag":
                builder.flush()
                self._tag(token.meta["tag"])
            case "box_open":
                self._open_box(token)
            case "box_close" if self._boxes:
                builder.close("box")
                self._pop_prefix(self._boxes.pop())
            case "list_item_open" | "blockquote_open":
                self._push_prefix(self._container_prefix(token))
                builder.open(token.tag)
            case "list_item_close" | "blockquote_close":
                builder.close(token.tag)
                self._pop_prefix(True)
            case _ if token.nesting < 0:
                builder.close(token.tag)
            case _ if token.tag:
                builder.open(token.tag, {name: str(value) for name, value in token.attrs.items()})

    def _container_prefix(self, token: Token) -> str:
        outer = self._prefixes[-1]
        if token.tag == "blockquote":
            return f"{outer}> "
        line = self._lines[self._builder.line - 1][:500].expandtabs(4)
        marker = re.match(r"\s*(?:[-+*]|\d+[.)])( {1,4}(?=\S)|)", line[len(outer) :])
        width = marker.end() + (not marker[1]) if marker else 0
        return outer + " " * max(width, 4)  # Python-Markdown wants four spaces, and CommonMark allows them

    def _push_prefix(self, prefix: str) -> None:
        self._prefixes.append(prefix)
        self._builder.prefix = prefix

    def _pop_prefix(self, pushed: bool) -> None:
        if pushed and len(self._prefixes) > 1:
            self._prefixes.pop()
        self._builder.prefix = self._prefixes[-1]

    def _open_box(self, token: Token) -> None:
        self._boxes.append("indent" in token.meta)
        if self._boxes[-1]:
            self._push_prefix(self._prefixes[-1] + " " * token.meta["indent"])
        if token.info in ("image", "figure"):
            self._builder.photo(Shown(token.content.strip()))
        is_step = wording.STEP_LABEL.match(token.content) or token.info.lower() == "step"
        self._builder.open("box", {"class": "step" if is_step else token.info or "tab", "title": token.content})

    def _inline(self, token: Token) -> None:
        builder, first_line, counted = self._builder, self._builder.line, 0
        line = first_line
        for child in token.children or ():
            if "at" in child.meta:
                line = first_line = first_line + token.content.count("\n", counted, child.meta["at"])
                counted = child.meta["at"]
            builder.line = line
            match child.type:
                case "text":
                    builder.text(child.content)
                case "code_inline":
                    builder.open("code")
                    builder.text(child.content)
                    builder.close("code")
                case "softbreak" | "hardbreak":
                    builder.text(" " if child.type == "softbreak" else "\n")
                    line += 1
                case "image":
                    # A line that is not indented continues a list item only by accident.
                    lazy = bool(builder.prefix) and self._lines[line - 1].startswith(("![", "[!["))
                    source = html.unescape(str(child.attrs["src"]))
                    link = Link.NAME if child.meta.get("wiki") else Link.MARKUP
                    builder.photo(Shown(source, child.content, link), in_item=not lazy)
                case "tag":
                    self._tag(child.meta["tag"], in_text=True)
                case "em_open" | "strong_open" | "link_open":
                    builder.open(child.tag, {"href": str(child.attrs.get("href", ""))})
                case "em_close" | "strong_close" | "link_close":
                    builder.close(child.tag)

    def _tag(self, tag: Tag, in_text: bool = False) -> None:
        builder = self._builder
        if tag.content is not None:
            if tag.name == "comment":
                builder.comments.read(tag.content, builder.line)
            elif "ld+json" in tag.attributes.get("type", "").lower():
                builder.document.linked_data.append((builder.line, tag.content))
            elif tag.name in ("pre", "highlight"):
                builder.code()
            return
        attributes = {name: self._imported(value) for name, value in tag.attributes.items()}
        means_something = tag.name in _HTML or role_of(tag.name, attributes) or photos_shown(tag.name, attributes)
        if tag.opens and (means_something or not in_text):  # a link's or a key's component ends no sentence
            builder.open(tag.name, attributes)
        if tag.closes or tag.name not in self._ended:  # or a placeholder such as <title> would hide the page
            builder.close(tag.name)

    def _imported(self, value: str) -> str:
        """The file behind MDX's `src={photo}`."""
        return self._imports.get(value.strip("{} ").removesuffix(".src"), value) if value.startswith("{") else value
