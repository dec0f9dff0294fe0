"""Markdown and MDX to blocks."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from markdown_it.token import Token

from stepsight.formats.pages import wording
from stepsight.formats.pages.blocks import Document, Link, Shown
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.elements import BLOCK, IMPLIED_ENDS, INLINE, VOID, described, photos_shown, role_of
from stepsight.formats.pages.front_matter import pictures_in, take_front_matter
from stepsight.formats.pages.markdown_syntax import parser
from stepsight.formats.pages.tags import Tag, attributes_in

_IMPORT = re.compile(r"^import\s+(\w+)\s+from\s+['\"]([^'\"\n]+)['\"]", re.M)
_IN_SCRIPT = re.compile(r"""(require\(|<img\s[^<>]{0,500}?\bsrc=)["']([^"'\n]{1,1000})["'](?!\s*\+)""")
_LINK_COMMENT = re.compile(r"^\[[^\]\n]{0,20}\]:\s*(?:#|<>)\s*[(\"](stepsight.*)[)\"]\s*$", re.M)
_HTML = BLOCK | INLINE | VOID
_END_TAG = re.compile(r"(?:</|\{%-?\s*+end|\{[<%]\s*+/)([\w./-]+)")
_DIRECTIVE = re.compile(r"\{([a-z][\w-]*)\}\s*(.*)|(mdx-code-block)")
_OPTIONS = re.compile(r"---\n(?:.*\n){0,50}?---\n|(?:\s*+:[\w-]+:.*(?:\n|$))*+")
_PICTURE_DIRECTIVES = ("image", "figure", "thumbnail")
_HOLDS_MARKDOWN = re.compile(
    r"admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning|margin|sidebar|topic|toggle|only"
    r"|dropdown|card|div|container|tabs?|tab-(?:set|item)|group-tab|grid.*|list-table|table|figure-md|mdx-code-block"
)
_ATTRIBUTE_LIST = re.compile(r"\{:?([^{}]{0,500})\}")
_NO_TEXT = re.compile(
    r"\{\{[^{}]*+\}\}+|\{[%#][^{}]*+\}|\{:[^{}]*+\}"  # templates, and kramdown's attributes
    r"|\{\s*+(?:[.#][\w:-]|[\w-]++=|-\s*+\})[^{}]*+\}"  # those of Pandoc and Python-Markdown
)
_ROLE = re.compile(r"\{[\w:-]+\}$")
_EXPRESSION = re.compile(r"\{[^{}]*+\}+")
_KNITTED = re.compile(r"""^[^#\n]*?include_graphics\(\s*+(?:path\s*+=\s*+)?["']([^"'\n]+)["']\s*+[,)]""", re.M)
_NOT_KNITTED = re.compile(r"\b(?:eval|include)\s*[=:]\s*(?:F|false)")
_NESTED_DIRECTIVES = 20  # each level is parsed again


def parse_markdown(text: str, file: Path) -> Document:
    builder = Builder(file)
    body = take_front_matter(text, builder.document)
    builder.document.pictures += pictures_in(builder.document.settings, text)
    read_markdown(body, builder, mdx=file.suffix.lower() == ".mdx")
    return builder.finish()


def read_markdown(text: str, builder: Builder, first_line: int = 1, mdx: bool = False) -> None:
    _Reader(builder, _LINK_COMMENT.sub(r"<!-- \1 -->", text), first_line, {"mdx": mdx}, {}).read_all()


class _Reader:
    def __init__(
        self, builder: Builder, text: str, first_line: int, env: dict[str, Any], imports: dict[str, str]
    ) -> None:
        self._builder, self._text, self._lines, self._first_line = builder, text, text.split("\n"), first_line
        self._env, self._imports = env, imports
        self._ended = {"p", *IMPLIED_ENDS, *_END_TAG.findall(text.lower()), *env.get("ended", ())}
        self._prefixes = [builder.prefix]
        self._boxes: list[bool] = []

    def read_all(self) -> None:
        for token in parser().parse(self._text, self._env):
            self._read(token)

    def _read(self, token: Token) -> None:
        builder, first = self._builder, self._first_line
        if token.map:
            builder.line = token.map[0] + first
            is_container = token.nesting and token.tag[0] != "h"
            builder.end = builder.line if is_container else max(builder.end, token.map[1] + first - 1)
        match token.type:
            case "inline":
                self._inline(token)
            case "paragraph_open" | "paragraph_close":
                builder.end_paragraph()
            case "fence" if re.match(r"\{r[\s,}]", token.info.strip()):
                self._r_chunk(token)
            case "fence" if directive := _DIRECTIVE.match(token.info.strip()):
                self._directive(directive[1] or directive[3], directive[2] or "", token.content)
            case "fence" | "code_block":
                builder.code(token.content)
            case "script":
                self._script(token.content)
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
        line = self._lines[self._builder.line - self._first_line][:500].expandtabs(4)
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
        builder = self._builder
        self._boxes.append("indent" in token.meta)
        if self._boxes[-1]:
            self._push_prefix(self._prefixes[-1] + " " * token.meta["indent"])
        if token.info in _PICTURE_DIRECTIVES and "." in token.content:
            builder.photo(described(token.content.strip(), token.meta.get("options", {})))
        is_step = wording.STEP_LABEL.match(token.content) or token.info.lower() == "step"
        builder.open("box", {"class": "step" if is_step else token.info or "tab", "title": token.content})

    def _directive(self, name: str, argument: str, content: str) -> None:
        """MyST's, in a fence. Docusaurus has such a fence too."""
        builder, head = self._builder, _OPTIONS.match(content)
        assert head
        body, first_line, end = content[head.end() :], builder.line + 1 + head[0].count("\n"), builder.end
        if name in _PICTURE_DIRECTIVES:
            options = dict(re.findall(r"^\s*:?([\w-]+):[ \t]*(.*)", head[0], re.M))
            builder.photo(described(argument.strip(), options))
        elif name == "eval-rst":
            from stepsight.formats.pages.rst import read_rst

            return read_rst(content, builder, builder.line + 1)
        elif not _HOLDS_MARKDOWN.fullmatch(name):
            return builder.code(content)
        if (depth := self._env.get("depth", 0) + 1) > _NESTED_DIRECTIVES:
            raise RecursionError
        env = {"mdx": name == "mdx-code-block", "depth": depth, "references": self._env.get("references", {})}
        tag = "" if env["mdx"] else "figcaption" if name in _PICTURE_DIRECTIVES else "box"
        if tag:  # the tags in Docusaurus's fence may close in a later one
            builder.open(tag, {"class": "step" if wording.STEP_LABEL.match(argument) else name, "title": argument})
        _Reader(builder, body, first_line, env | {"ended": self._ended}, self._imports).read_all()
        builder.end = end
        return builder.close(tag) if tag else None

    def _r_chunk(self, token: Token) -> None:
        """R Markdown and Quarto show a file by `knitr::include_graphics("a.png")`."""
        self._builder.code()
        for found in () if _NOT_KNITTED.search(token.info + token.content) else _KNITTED.finditer(token.content):
            caption = re.search(r"""fig[.-]cap\s*[=:]\s*["']([^"'\n]*)""", token.info + token.content)
            alt = re.search(r"""fig[.-]alt\s*[=:]\s*["']([^"'\n]*)""", token.info + token.content) or caption
            down = 1 + token.content.count("\n", 0, found.start(1))
            self._builder.photo(Shown(found[1], alt and alt[1], title=caption[1] if caption else "", lines_down=down))

    def _script(self, code: str) -> None:
        """JavaScript is no step, but the files that it names must be there."""
        self._imports |= dict(_IMPORT.findall(code))
        for found in _IN_SCRIPT.finditer(code):
            if wording.PICTURE_FILE.search(found[2]):
                link, down = Link.HTML if "<" in found[1] else Link.IMPORT, code.count("\n", 0, found.start(2))
                self._builder.photo(Shown(found[2], link=link, ornament="script", lines_down=down))

    def _inline(self, token: Token) -> None:
        builder, first_line, counted = self._builder, self._builder.line, 0
        line = first_line
        children = token.children or []
        for child, following in zip(children, [*children[1:], None], strict=False):
            if "at" in child.meta:
                line = first_line = first_line + token.content.count("\n", counted, child.meta["at"])
                counted = child.meta["at"]
            builder.line = line
            match child.type:
                case "text":
                    builder.text(self._words(child.content, token.content, following))
                case "code_inline":
                    builder.marked("code", child.content)
                case "softbreak" | "hardbreak":
                    builder.text(" " if child.type == "softbreak" else "\n")
                    line += 1
                case "image":
                    # A line that is not indented continues a list item only by accident.
                    own_line = "".join(self._lines[line - self._first_line : line - self._first_line + 1])
                    lazy = bool(builder.prefix) and own_line.startswith(("![", "[!["))
                    builder.photo(_image(child, following), in_item=not lazy)
                case "tag":
                    self._tag(child.meta["tag"], in_text=True)
                case "em_open" | "strong_open" | "link_open":
                    builder.open(child.tag, {"href": str(child.attrs.get("href", ""))})
                case "em_close" | "strong_close" | "link_close":
                    builder.close(child.tag)

    def _words(self, text: str, source: str, following: Token | None) -> str:
        """Braces are text, as in "Type {name}", unless the page's dialect takes them for its own."""
        if "{" not in text:
            return text
        if self._env["mdx"]:
            return _EXPRESSION.sub(lambda found: found[0] * (f"\\{found[0][:-1]}" in source), text)
        return _NO_TEXT.sub("", _ROLE.sub("", text) if following and following.type == "code_inline" else text)

    def _tag(self, tag: Tag, in_text: bool = False) -> None:
        builder = self._builder
        if tag.content is not None:
            if tag.name == "comment":
                builder.comments.read(tag.content, builder.line)
            elif "ld+json" in tag.attributes.get("type", "").lower():
                builder.document.linked_data.append((builder.line, tag.content))
            elif tag.name in ("pre", "highlight", "code", "codeblock", "prism", "sourcecode"):
                builder.code(tag.content)
            return
        if tag.is_template:
            builder.components = max(0, builder.components + tag.opens - tag.closes)
        attributes = {name: self._imported(value) for name, value in tag.attributes.items()}
        means_something = tag.name in _HTML or role_of(tag.name, attributes) or photos_shown(tag.name, attributes)
        if tag.opens and (means_something or not in_text):  # a link's or a key's component ends no sentence
            builder.open(tag.name, attributes)
        if tag.closes or tag.name not in self._ended:  # or a placeholder such as <title> would hide the page
            builder.close(tag.name)

    def _imported(self, value: str) -> str:
        """The file behind MDX's `src={photo}`."""
        file = self._imports.get(value.strip("{} ").removesuffix(".src")) if value.startswith("{") else None
        return f'{{require("{file}")}}' if file else value


def _image(token: Token, following: Token | None) -> Shown:
    listed = _ATTRIBUTE_LIST.match(following.content) if following and following.type == "text" else None
    attributes = attributes_in(listed[1]) if listed else {}
    attributes["class"] = " ".join(v.lstrip(".") for name, v in attributes.items() if name == "class" or v[:1] == ".")
    attributes |= {name: str(value) for name, value in token.attrs.items()}
    attributes["alt"] = attributes.get("fig-alt") or _plain(token)
    shown = described(str(token.attrs["src"]), attributes, Link.NAME if "wiki" in token.meta else Link.MARKUP)
    written, is_loose = token.meta.get("written", ""), "loose" in token.meta
    return replace(shown, written=written, is_loose=is_loose) if written or is_loose else shown


def _plain(token: Token) -> str:
    if token.type.endswith("break"):
        return " "
    return "".join(map(_plain, token.children)) if token.children else token.content
