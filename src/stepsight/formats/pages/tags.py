"""The tags that stand in Markdown: HTML, JSX, Liquid, Hugo's shortcodes, and the comments of each."""

import html
import re
from dataclasses import dataclass, field

from stepsight.formats.pages.elements import INLINE, VOID

_QUOTED = r"\"[^\"]{0,100000}+\"|'[^']{0,100000}+'"
_BRACED = r"\{(?:[^{}]++|" * 7 + r"\{[^{}]*+\}" + r")*+\}" * 7
_ELEMENT = re.compile(rf"<(/?)([a-z][\w.-]*+)((?:[\s/](?:=\s*+(?:{_QUOTED})|{_BRACED}|[^<>{{])*+)?)>", re.I)
_TEMPLATE = re.compile(r"\{(?:\{[<%]|%-?)\s*+(/?)([\w./-]++)((?:[^{}%>]++|\{\{[^{}]*+\}\}|[%>](?!\}))*+)[%>]\}\}?")
_ATTRIBUTE = re.compile(rf"(?:([\w:.-]++)\s*+=\s*+)?({_QUOTED}|{_BRACED}[^\s\"']*+|[^\s\"']++)")
_OPAQUE = re.compile(
    r"(?P<html><!--)|(?P<mdx>\{/\*)|(?P<hugo>\{\{[<%]?/\*)|\{%-?\s*(?P<liquid>comment|highlight|raw|codeblock)\b[^%]{0,200}%\}"
    r"|\{\{[<%]\s*(?P<shortcode>highlight|code)(?=[\s>])|\[(?P<bracketed>prism|code|sourcecode)(?:\s[^\]\n]{0,200})?\](?![(:\[])"
    r"|<(?P<element>script|style|pre|svg)\b(?P<attributes>[^<>]*+)>",
    re.I,
)
_ENDS = {
    "html": r"-->",
    "mdx": r"\*/\}",
    "hugo": r"\*/[>%]?\}\}",
    "liquid": r"\{%-?\s*endNAME\s*-?%\}",
    "shortcode": r"\{\{[<%]\s*/NAME\s*[>%]\}\}",
    "bracketed": r"\[/NAME\]",
    "element": r"</NAME\s*>",
}
_COMMENTS = ("<!--", "{/*", "comment")


@dataclass(frozen=True)
class Tag:
    name: str
    end: int
    attributes: dict[str, str] = field(default_factory=dict)
    opens: bool = False
    closes: bool = False
    is_template: bool = False
    content: str | None = None
    """Of a comment, script or listing, whose inside is no Markdown."""

    @property
    def is_opaque(self) -> bool:
        return self.content is not None

    @property
    def nesting(self) -> int:
        return 0 if self.name in VOID or self.name in INLINE else self.opens - self.closes


class Tags:
    """Finds the tags of one text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._never_found: set[str] = set()  # or each of many unclosed comments would search the whole page
        self._closed: set[str] | None = None

    def at(self, position: int) -> Tag | None:
        if start := _OPAQUE.match(self._text, position):
            return self._opaque(start)
        if found := _ELEMENT.match(self._text, position):
            name, rest = found[2].lower(), found[3].rstrip()
            alone = rest.endswith("/")
            return Tag(name, found.end(), attributes_in(rest.removesuffix("/")), not found[1], bool(found[1]) or alone)
        if found := _TEMPLATE.match(self._text, position):
            name = found[2].lower()
            if found[1] or name.startswith("end"):
                return Tag(name.removeprefix("end"), found.end(), closes=True, is_template=True)
            attributes = attributes_in(found[3].rstrip("-/ "))
            if name in ("assign", "set"):
                attributes = {}
            name = "image" if name == "img" else name  # unlike HTML's, it may name its file in any argument
            return Tag(name, found.end(), attributes, True, name not in self._closed_templates(), is_template=True)
        return None

    def _closed_templates(self) -> set[str]:
        """Only a closing tag somewhere tells a block from a tag that stands alone."""
        if self._closed is None:
            self._closed = set(re.findall(r"\{(?:%-?\s*+end|\{?[<%]\s*+/)([\w./-]+)", self._text.lower()))
        return self._closed

    def _opaque(self, start: re.Match[str]) -> Tag | None:
        syntax = next(name for name in _ENDS if start[name])
        name = start[syntax].lower()
        pattern = _ENDS[syntax].replace("NAME", name)
        end = None if pattern in self._never_found else re.compile(pattern, re.I).search(self._text, start.end())
        if not end:
            self._never_found.add(pattern)
            return None
        content = self._text[start.end() : end.start()]
        return Tag(
            "comment" if name in _COMMENTS else name,
            end.end(),
            attributes_in(start["attributes"] or ""),
            content=content,
        )


def attributes_in(text: str) -> dict[str, str]:
    """An argument without a name goes by its position."""
    found = _ATTRIBUTE.findall(text)
    named = {name.lower() or str(place): value for place, (name, value) in enumerate(found)}
    named = {"class" if name == "classname" else name: value for name, value in named.items()}
    return {name: html.unescape(value[1:-1] if value[0] in "\"'" else value) for name, value in named.items()}
