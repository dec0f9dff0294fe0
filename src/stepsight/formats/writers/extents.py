"""All the markup that belongs to a picture in a page: the link or figure around it, its options and its caption."""

import re
from collections.abc import Iterator

from stepsight.formats.writers.links import Span
from stepsight.formats.writers.paragraphs import is_empty, margin
from stepsight.guide import Photo

_REACH = 3000  # characters on each side
_BRACKETS = r"\[(?:[^\[\]\\]|\\.|\[[^\[\]]*\])*+\]"
_TARGET = r"\((?:<[^<>\n]*>|[^()]|\([^()]*\))*+\)"
_ATTRIBUTES = r"(?:\{(?![/%{])[^{}\n]*\})?"
_REFERENCE = re.compile(rf"!{_BRACKETS}(?:\[[^\[\]]*\])?(?![(\[]){_ATTRIBUTES}|<[A-Za-z][^<>]*=\{{\w[^<>]*>")
_IMAGES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"!\[\[[^\[\]]*\]\]",
        rf"!{_BRACKETS}{_TARGET}{_ATTRIBUTES}",
        r"""<[A-Za-z](?:"[^"]*"|'[^']*'|[^<>"'])*+>""",
        r"\{\{[<%].*?[>%]\}\}|\{%.*?%\}",
        r"(`{3,}|:{3,})\{(?:figure|image)\}.*?\n[\s>]*\1",
        r":::image .*?:::",
    )
]
_MACRO = re.compile(r"image::?[^\s\[][^\[\n]*\[(?:\"[^\"\n]*\"|[^\]\n])*\]")
_ABOVE_A_MACRO = re.compile(r"(?:^(?:\[.*\]|\.[^\s.].*)[ \t]*\r?\n)*\Z", re.MULTILINE)
_DIRECTIVE = re.compile(r"\.\. +(?:image|figure|thumbnail)::[^|]*")
_CAPTION = r"(?:\s*<figcaption\b.*?</figcaption>)?"
_WRAPPERS = [
    (re.compile(rf"{before}\Z", re.I | re.S), re.compile(after, re.I | re.S))
    for before, after in (
        (r"\[", rf"\](?:{_TARGET}|\[[^\[\]]*\]){_ATTRIBUTES}"),
        (r"<picture\b[^<>]*>(?:\s*<source\b[^<>]*>)*\s*", r"\s*</picture>"),
        (rf"<figure\b[^<>]*>{_CAPTION}[\s>]*", rf"{_CAPTION}\s*</figure>"),
        *((rf"<{tag}\b[^<>]*>\s*", rf"\s*</{tag}>") for tag in ("a", "p", "div", "center", "span", "kbd")),
    )
]
_LINE_BREAK = re.compile(r"<br\s*/?>\Z", re.IGNORECASE)
_LIST_MARKER = re.compile(r"[\s>]*(?:[-*+]|(?:\d+|#)[.)])\s+")
_NEXT_PARAGRAPH = re.compile(r"(?:[ \t>]*\r?\n)*[ \t>]*((?:<p\b[^<>]*>)?[^\n]*?(?:</p>|(?=\r?\n|\Z)))")


def own_markup(text: str, syntax: str, link: Span, line: Span) -> Span | None:
    """Of the picture alone, which stands on `line`, and whose file is named at `link`. None if it cannot be told."""
    if syntax == "rst":
        return _directive(text, link)
    around = sorted(_around(text, link, [_MACRO] if syntax == "asciidoc" else _IMAGES), key=lambda s: s[1] - s[0])
    if around:
        start, end = around[0]
        is_block = text.startswith("image::", start)
        above = _ABOVE_A_MACRO.search(text, max(0, start - _REACH), start) if is_block else None
        return above.start() if above else start, end
    references = [found.span() for found in _REFERENCE.finditer(text, *line)]
    return references[0] if len(references) == 1 else None


def wrapped(text: str, span: Span) -> Span:
    """With every link, figure and paragraph that holds nothing else."""
    start, end = span
    for before, after in _WRAPPERS:
        closing = after.match(text, end, end + _REACH)
        if closing and (opening := before.search(text, max(0, start - _REACH), start)):
            return wrapped(text, (opening.start(), closing.end()))
    return span


def captioned(text: str, span: Span, photo: Photo) -> Span:
    """With the paragraph below, if the reader took that for the caption."""
    below = _NEXT_PARAGRAPH.match(text, span[1], span[1] + _REACH)
    return (span[0], below.end()) if below and _letters(below[1]) == _letters(photo.caption) != "" else span


def lifted(text: str, span: Span) -> str:
    """The markup, without the margin that its lines have where it stands."""
    before = text[line_start(text, span[0]) : span[0]]
    indent = len(before) if is_empty(before) or _LIST_MARKER.fullmatch(before) else len(margin(before))
    first, *rest = re.split(r"\r?\n", text[slice(*span)])
    return "\n".join([first, *(line[min(indent, len(margin(line))) :] for line in rest)])


def with_its_room(text: str, span: Span) -> Span:
    """What must go with it, for the page to be as if it had never been there."""
    start, end = span
    first, last = line_start(text, start), _line_end(text, end)
    if not (is_empty(text[first:start]) and not text[end:last].strip()):
        if line_break := _LINE_BREAK.search(text, max(first, start - 10), start):
            return line_break.start(), end
        return (start - 1 if start > first and text[start - 1] == " " else start), end
    above = text[line_start(text, first - 1) : first] if first else ""
    is_last = last == len(text)
    if above.strip() == "+" or (above and is_empty(above) and is_empty(text[last : _line_end(text, last)])):
        first -= len(above)
    elif not first and is_empty(text[last : _line_end(text, last)]):
        last = _line_end(text, last)
    if is_last and not text.endswith("\n"):
        first -= 2 if text.endswith("\r\n", 0, first) else text.endswith("\n", 0, first)
    return first, last


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _line_end(text: str, offset: int) -> int:
    return text.find("\n", offset) + 1 or len(text)


def _around(text: str, link: Span, patterns: list[re.Pattern[str]]) -> Iterator[Span]:
    first, last = max(0, link[0] - _REACH), link[1] + _REACH
    for pattern in patterns:
        for found in pattern.finditer(text, first, last):
            if found.start() < link[0] and link[1] < found.end():
                yield found.span()


def _directive(text: str, link: Span) -> Span | None:
    first = line_start(text, link[0])
    if not (found := _DIRECTIVE.search(text, first, link[0])):
        return None
    at = _line_end(text, link[1])
    end = len(text[:at].rstrip())
    while line := text[at : _line_end(text, at)]:
        if line.strip():
            if len(margin(line).expandtabs()) <= len(text[first : found.start()].expandtabs()):
                break
            end = at + len(line.rstrip())
        at += len(line)
    return found.start(), end


def _letters(markup: str) -> str:
    return "".join(re.findall(r"[^\W_]", re.sub(r"<[^<>]*>", "", markup)))
