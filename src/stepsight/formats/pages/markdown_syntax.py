"""A markdown-it parser that also knows what MkDocs, Docusaurus, Hugo, Jekyll and Obsidian add to Markdown."""

import re
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from stepsight import limits
from stepsight.formats.pages.tags import Tag, Tags

_INDENTED_BOX = re.compile(r"(?:!!!|\?\?\?\+?|===[+!]?)\s*(?=[\w\"])([\w -]*)(?:\"(.*)\")?\s*$")
_FENCED_BOX = re.compile(r"(?::{3,}|/{3,})\s*\{?([\w-]*)\}?[\s|\[]*(.*?)\]?$")
_MODULE_LINE = re.compile(r"import\s.*(?:['\"];?|\{)\s*$|export\s+(?:const|default|function)\s")
_LOOSE_IMAGE = re.compile(r"!\[([^\]\n]{0,1000})\]\(((?:[^()\n]|\([^()\n]{0,200}\)){1,1000})\)")
_AFTER_PATH = re.compile(r"\s(?:\"[^\"]*\"|'[^']*'|=\d*%?x?\d*%?)$")
_WIKI_IMAGE = re.compile(r"!\[\[([^\]|\n]{1,500}\.\w{3,4})(?:\\?\|[^\]\n]{0,500})?\]\]")
_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]


@cache
def parser() -> MarkdownIt:
    """Its `env` must hold "mdx": whether indentation never means code."""
    markdown = MarkdownIt("commonmark", {"maxNesting": limits.PAGE_NESTING + 2}).enable(["table", "strikethrough"])
    markdown.disable(["code", "html_block", "html_inline"])
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is rendered
    markdown.normalizeLink = lambda url: url  # type: ignore[method-assign]
    blocks = markdown.block.ruler
    blocks.before("table", "indented_code", _indented_code)
    blocks.before("table", "module", _module)
    blocks.before("table", "box", _box, {"alt": _INTERRUPTS})
    blocks.before("table", "tag_line", _tag_line, {"alt": _INTERRUPTS})
    markdown.inline.ruler.at("image", _image)
    markdown.inline.ruler.after("autolink", "tag", _inline_tag)
    markdown.core.ruler.before("inline", "bracket_depth", _limit_brackets)
    return markdown


def _limit_brackets(state: StateCore) -> None:
    """Each `[` makes the parser look ahead through all that are still open."""
    for token in state.tokens:
        if token.type == "inline" and token.content.count("[") > limits.PAGE_NESTING:
            changes = (1 if bracket == "[" else -1 for bracket in re.findall(r"[\[\]]", token.content))
            if max(accumulate(changes, lambda depth, change: max(0, depth + change))) > limits.PAGE_NESTING:
                raise RecursionError


def _start(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def _line(state: StateBlock, line: int) -> str:
    return state.src[_start(state, line) : state.eMarks[line]].rstrip()


def _indented_code(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Inside tags, authors indent for looks."""
    if state.sCount[first] - state.blkIndent < 4 or state.env["mdx"] or state.env.get("open_tags"):
        return False
    if state.blkIndent and _line(state, first).startswith(("![", "[![", "<img")):
        return False  # dialects differ on how far a list's content may be indented
    line = first
    while line < end and (state.isEmpty(line) or state.sCount[line] - state.blkIndent >= 4):
        line += 1
    while state.isEmpty(line - 1):
        line -= 1
    state.line = line
    state.push("code_block", "code", 0).map = [first, line]
    return True


def _module(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """MDX's imports and exports, which run to the next empty line."""
    if state.level or not _MODULE_LINE.match(_line(state, first)[:500]):
        return False
    state.line = next((line for line in range(first, end) if state.isEmpty(line)), end)
    state.push("module", "", 0).content = state.getLines(first, state.line, 0, False)
    return True


def _box(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Admonitions and tabs: `!!! note` above indented lines, or `:::note` up to `:::`."""
    if not state.src.startswith(("!!!", "???", "===", ":::", "///"), _start(state, first)):
        return False
    text = _line(state, first)[:500]
    found = _INDENTED_BOX.match(text) or _FENCED_BOX.match(text)
    if silent or not found:
        return bool(found)
    state.line = first + 1
    token = state.push("box_open" if found[1] or found.re is _INDENTED_BOX else "box_close", "", 0)
    token.map, token.info, token.content = [first, first + 1], found[1].strip(), found[2] or ""
    if found.re is _INDENTED_BOX:
        body = state.skipEmptyLines(first + 1)
        if body < end and state.sCount[body] > state.sCount[first]:
            outer, state.blkIndent = state.blkIndent, min(state.sCount[body], state.sCount[first] + 4)
            token.meta["indent"] = state.blkIndent - outer
            state.level += 1
            state.md.block.tokenize(state, first + 1, end)
            state.level -= 1
            state.blkIndent = outer
        state.push("box_close", "", 0)
    return True


def _tags(state: StateBlock | StateInline) -> Tags:
    known = state.env.setdefault("tags", {})
    if state.src not in known:
        known[state.src] = Tags(state.src)
    return known[state.src]


def _tag_line(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Tags that have their lines to themselves. Unlike in CommonMark, the lines below are Markdown again."""
    position, line = _start(state, first), first
    found: list[tuple[Tag, int, int]] = []
    while state.src.startswith(("<", "{"), position) and (tag := _tags(state).at(position)):
        tag_line = line
        while line < end and state.eMarks[line] < tag.end:
            line += 1
        found.append((tag, tag_line, line))
        position = tag.end
        while state.src.startswith((" ", "\t"), position):
            position += 1
    if not found or line >= end:
        return False
    if position < state.eMarks[line] and (line == first or not found[-1][0].is_opaque):
        return False
    if silent:
        return True
    for tag, tag_line, last_line in found:
        token = state.push("tag", "", 0)
        token.map, token.meta = [tag_line, last_line + 1], {"tag": tag}
        state.env["open_tags"] = max(0, state.env.get("open_tags", 0) + tag.nesting)
    state.line = line + 1
    if position < state.eMarks[line]:  # text goes on after a long comment
        state.line, state.tShift[line] = line, position - state.bMarks[line]
        state.sCount[line] = state.blkIndent
    return True


def _inline_tag(state: StateInline, silent: bool) -> bool:
    tag = _tags(state).at(state.pos) if state.src[state.pos] in "<{" else None
    if not tag or tag.end > state.posMax:
        return False
    if not silent:
        state.push("tag", "", 0).meta = {"tag": tag, "at": state.pos}
    state.pos = tag.end
    return True


def _image(state: StateInline, silent: bool) -> bool:
    """As in CommonMark, and also with raw spaces, a template or a size in the path, and as `![[name.png]]`."""
    start = state.pos
    if not state.src.startswith("![", start):
        return False
    if wiki := _WIKI_IMAGE.match(state.src, start, state.posMax):
        source, alt, state.pos = wiki[1], "", wiki.end()
    elif (loose := _LOOSE_IMAGE.match(state.src, start, state.posMax)) and not re.match(r"\s*<|.*\\[() _]", loose[2]):
        source, alt, state.pos = _AFTER_PATH.sub("", loose[2].strip()).strip(), loose[1], loose.end()
    elif rules_inline.image(state, silent):
        if not silent:
            state.tokens[-1].meta["at"] = start
        return True
    else:
        return False
    if not silent:
        token = state.push("image", "img", 0)
        token.attrs, token.content, token.meta = {"src": source}, alt, {"at": start, "wiki": bool(wiki)}
    return True
