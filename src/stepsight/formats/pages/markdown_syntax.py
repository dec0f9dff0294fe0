"""A markdown-it parser that also knows what MkDocs, Docusaurus, Hugo, Obsidian, Pandoc and others add to Markdown."""

import re
from functools import cache

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from stepsight import limits
from stepsight.formats.pages.tags import Tag, Tags, attributes_in
from stepsight.formats.pages.wording import PICTURE_FILE

_INDENTED_BOX = re.compile(r"(?:!!!|\?\?\?\+?|===[+!]?)\s*(?=[\w\"])([\w -]*)(?:\"(.*)\")?\s*$")
_FENCED_BOX = re.compile(r"(?::{3,}|/{3,})\s*\{?([\w-]*)\}?[\s|\[]*(.*?)\]?$")
_OPTION = re.compile(r":([a-z][a-z-]*):(?:\s+|$)(.*)")
_MODULE_LINE = re.compile(r"import\s.*(?:['\"];?|\{)\s*$|export\s+(?:const|let|var|default|function|class|async|\{)")
_SCRIPT_PIECE = re.compile(r"""[(){}\[\]]|"[^"\n]*+"|(?<!\w)'[^'\n]*+'|`[^`]{0,10000}+`|(?<!\S)//.*|\n[ \t]*\n""")
_EXPRESSION = re.compile(r"\{(?![{%:#.]|/\*)")
_SPACED_HEADING = re.compile(r"(#{1,6})[^\S \t\n]\s*(\S.*)")
_BRACKET = re.compile(r"\\.|[\[\]]")
_FEW_BRACKETS = 20
_LONGEST_SCRIPT = 100_000
_LOOSE_IMAGE = re.compile(r"!\[([^\]\n]{0,1000})\]\(((?:[^()\n]|\([^()\n]{0,200}\)){1,1000})\)")
_AFTER_PATH = re.compile(r"(?:\s=\d*%?x?\d*%?)?(?:\s+(?P<title>\".*\"|'[^']*'))?$")
_WRITTEN_PATH = re.compile(r"\(\s*+(<[^>]*+>|\S+?(?=\s|\)$))")
_WIKI_IMAGE = re.compile(r"!\[\[([^\]|#\n]{1,500}\.\w{3,4})(?:#[^\]|\n]{0,200}?)?(?:\\?\|([^\]\n]{0,500}))?\]\]")
_LEARN_IMAGE = re.compile(r""":::\s?image((?:\s++[\w-]++\s*+=\s*+(?:"(?:\\"|[^"])*+"|'[^']*+'))++)\s*+:::""")
_PANDOC_DIV = re.compile(r":{3,}\s*+\{((?:[.#]|[\w-]++=)[^{}]*+)\}[\s:]*")
_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]


@cache
def parser() -> MarkdownIt:
    """Its `env` must hold "mdx": whether braces hold JavaScript, and indentation never means code."""
    markdown = MarkdownIt("commonmark", {"maxNesting": limits.PAGE_NESTING + 2}).enable(["table", "strikethrough"])
    markdown.disable(["code", "html_block", "html_inline"])
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is rendered
    markdown.normalizeLink = lambda url: url  # type: ignore[method-assign]
    blocks = markdown.block.ruler
    blocks.before("table", "indented_code", _indented_code)
    blocks.before("table", "module", _module)
    blocks.before("table", "expression", _expression, {"alt": _INTERRUPTS})
    blocks.before("table", "spaced_heading", _spaced_heading, {"alt": _INTERRUPTS})
    blocks.before("table", "box", _box, {"alt": _INTERRUPTS})
    blocks.before("table", "tag_line", _tag_line, {"alt": _INTERRUPTS})
    markdown.inline.ruler.at("image", _image)
    markdown.inline.ruler.after("image", "learn_image", _learn_image)
    markdown.inline.ruler.after("autolink", "tag", _inline_tag)
    markdown.inline.ruler.before("link", "lone_bracket", _lone_bracket)
    return markdown


def _lone_bracket(state: StateInline, silent: bool) -> bool:
    """For each `[` the parser looks ahead to its `]`. One that has none is text, with no need to look."""
    if state.src[state.pos] != "[" or state.pos not in _lone_brackets(state):
        return False
    if not silent:
        state.push("text", "", 0).content = "["
    state.pos += 1
    return True


def _lone_brackets(state: StateInline) -> set[int]:
    known = state.env.setdefault("lone_brackets", {})
    if state.src not in known:
        opened: list[list[int]] = []  # each with its position, and how deep the pairs in it are nested
        for found in _BRACKET.finditer(state.src):
            if found[0] == "[":
                opened.append([found.start(), 0])
            elif found[0] == "]" and opened:
                depth = opened.pop()[1] + 1
                if depth > limits.PAGE_NESTING:
                    raise RecursionError
                for outer in opened[-1:]:
                    outer[1] = max(outer[1], depth)
        # Code may hold a bracket, so among few the parser decides.
        known[state.src] = {position for position, _ in opened} if len(opened) > _FEW_BRACKETS else set()
    return known[state.src]


def _start(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def _line(state: StateBlock, line: int) -> str:
    return state.src[_start(state, line) : state.eMarks[line]].rstrip()


def _indented_code(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Inside and straight below tags, authors indent for looks."""
    if state.sCount[first] - state.blkIndent < 4 or state.env["mdx"]:
        return False
    below_quote = state.tokens and state.tokens[-1].type == "blockquote_close" and not state.isEmpty(first - 1)
    if state.env.get("open_tags") or state.env.get("below_markup") == first or below_quote:
        return _is_stray_fence(state, first) and rules_block.paragraph(state, first, end, silent)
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


def _is_stray_fence(state: StateBlock, line: int) -> bool:
    """An indented one that no indented one closes. It is text, and must not hide the rest of the page."""
    if not state.src.startswith(("```", "~~~"), start := _start(state, line)):
        return False
    closing = state.src.find(state.src[start : start + 3], state.eMarks[line])
    return closing < 0 or state.src[closing - 1] not in " \t"


def _module(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """MDX's imports and exports, which run to the next empty line outside their brackets."""
    if state.level or state.sCount[first] or not _MODULE_LINE.match(_line(state, first)[:500]):
        return False
    stop = _end_of_script(state, _start(state, first), to_empty_line=True) or state.eMarks[first]
    last = next((line for line in range(first, end) if state.eMarks[line] >= stop), end - 1)
    return _push_script(state, first, next((line for line in range(last, end) if state.isEmpty(line)), end))


def _expression(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """JavaScript in braces that have their lines to themselves. Docusaurus takes .md for MDX too."""
    start = _start(state, first)
    if not _EXPRESSION.match(state.src, start) or not (stop := _end_of_script(state, start, to_empty_line=False)):
        return False
    last = next((line for line in range(first, end) if state.eMarks[line] >= stop), None)
    if last is None or state.src[stop : state.eMarks[last]].strip():
        return False
    if not state.env["mdx"] and not re.search(r"=>|&&|require\(", state.src[start:stop]):
        return False
    return silent or _push_script(state, first, last + 1)


def _end_of_script(state: StateBlock, start: int, to_empty_line: bool) -> int | None:
    """None if its brackets do not close. After a few such searches no more are made, as each may cross the page."""
    if state.env.get("unclosed_scripts", 0) > _FEW_BRACKETS:
        return None
    depth, stop = 0, min(len(state.src), start + _LONGEST_SCRIPT)
    for piece in _SCRIPT_PIECE.finditer(state.src, start, stop):
        depth += (piece[0] in "({[") - (piece[0] in ")}]")
        if depth <= 0 and (piece[0].isspace() or not to_empty_line):
            return piece.start() if to_empty_line else piece.end()
    state.env["unclosed_scripts"] = state.env.get("unclosed_scripts", 0) + 1
    return stop if depth == 0 and stop == len(state.src) else None


def _push_script(state: StateBlock, first: int, end: int) -> bool:
    token = state.push("script", "", 0)
    token.content, token.map, state.line = state.getLines(first, end, 0, False), [first, end], end
    return True


def _spaced_heading(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A no-break space after the `#`, as many keyboards type it while the key for `#` is still held."""
    if not state.src.startswith("#", _start(state, first)) or not (found := _SPACED_HEADING.match(_line(state, first))):
        return False
    if not silent:
        tag, state.line = f"h{len(found[1])}", first + 1
        state.push("heading_open", tag, 1).map = [first, first + 1]
        text = state.push("inline", "", 0)
        text.content, text.map, text.children = found[2].rstrip("# "), [first, first + 1], []
        state.push("heading_close", tag, -1)
    return True


def _box(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Admonitions and tabs: `!!! note` above indented lines, or `:::note` up to `:::`."""
    if not state.src.startswith(("!!!", "???", "===", ":::", "///"), _start(state, first)):
        return False
    text = _line(state, first)
    if re.match(r":::\s?image\s+[\w-]+\s*=", text):  # Microsoft Learn's, which is inline
        return False
    text = _as_named_box(text[:500]) + text[500:]
    found = _INDENTED_BOX.match(text[:500]) or _FENCED_BOX.match(text[:500])
    if silent or not found:
        return bool(found)
    state.line = first + 1
    token = state.push("box_open" if found[1] or found.re is _INDENTED_BOX else "box_close", "", 0)
    token.map, token.info, token.content = [first, first + 1], found[1].strip(), found[2] or ""
    options = token.meta["options"] = {}
    while re.match(r":+\s*\{", text) and state.line < end and (option := _OPTION.match(_line(state, state.line))):
        options[option[1]], state.line = option[2], state.line + 1
    token.map, state.env["below_markup"] = [first, state.line], state.line
    if "![" in text or "<img" in text.lower():
        title = state.push("inline", "", 0)
        title.content, title.map, title.children, token.content = text[3:], [first, first + 1], [], ""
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


def _as_named_box(line: str) -> str:
    """Pandoc's `::: {.callout-note}`, and Microsoft Learn's `::: zone pivot="linux"` up to `::: zone-end`."""
    if div := _PANDOC_DIV.fullmatch(line):
        named = re.search(r"\.(?:callout-)?([\w-]+)", div[1])
        return f"::: {named[1] if named else 'div'}"
    if re.fullmatch(r":::\s*[a-z]+-end\s*(?::::)?", line):
        return ":::"
    if alternative := re.match(r""":::\s*(?:zone|moniker)\s+\w+\s*=\s*["']?([^"']*)""", line):
        return f"::: tab {alternative[1]}"
    return line


def _tags(state: StateBlock | StateInline) -> Tags:
    known = state.env.setdefault("tags", {})
    if state.src not in known:
        known[state.src] = Tags(state.src)
    return known[state.src]


def _tag_line(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Tags that have their lines to themselves. Unlike in CommonMark, the lines below are Markdown again."""
    position, line = _start(state, first), first
    found: list[tuple[Tag, int, int]] = []
    while state.src.startswith(("<", "{", "["), position) and (tag := _tags(state).at(position)):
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
    state.line = state.env["below_markup"] = line + 1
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
    """As in CommonMark. Failing that, as `![[name.png]]`, or with raw spaces, a template or a size in the path."""
    start = state.pos
    if not state.src.startswith("![", start) or start + 1 in _lone_brackets(state):
        return False
    if not rules_inline.image(state, silent):
        state.pos = start
        return _other_image(state, silent)
    if not silent:
        token = state.tokens[-1]
        token.meta["at"] = start
        path = _WRITTEN_PATH.match(state.src, start + len(f"![{token.content}]"), state.pos)
        if path and "\\" in path[1] and "\\(" not in path[1]:
            token.meta["written"] = path[1].strip("<>")
    return True


def _learn_image(state: StateInline, silent: bool) -> bool:
    """`:::image type="content" source="a.png" alt-text="A":::`"""
    found = _LEARN_IMAGE.match(state.src, state.pos, state.posMax) if state.src[state.pos] == ":" else None
    if not found:
        return False
    if not silent:
        given, token = attributes_in(found[1].replace('\\"', "&quot;")), state.push("image", "img", 0)
        token.attrs = {"src": given.get("source", ""), "class": given.get("type", "")}
        token.content, token.meta = given.get("alt-text", ""), {"at": state.pos}
    state.pos = found.end()
    return True


def _other_image(state: StateInline, silent: bool) -> bool:
    start = state.pos
    meta: dict[str, object]
    if found := _WIKI_IMAGE.match(state.src, start, state.posMax):
        label = found[2] or ""
        size = re.search(r"(?:^|\|)(\d{1,5})(?:x\d+)?$", label)
        alt, meta = label[: size.start()] if size else label, {"wiki": True}
        attributes = {"src": found[1].strip()} | ({"width": size[1]} if size else {})
    elif found := _LOOSE_IMAGE.match(state.src, start, state.posMax):
        inside = found[2].strip()
        after = _AFTER_PATH.search(inside)
        assert after
        path = inside[: after.start()].strip()
        if path.startswith("<") or not (PICTURE_FILE.search(path) or "{" in path or "//" in path):
            return False
        alt, meta = unescapeAll(found[1]), {"loose": True, "written": path if "\\" in path else ""}
        attributes = {"src": unescapeAll(path), "title": (after["title"] or "")[1:-1]}
    else:
        return False
    if not silent:
        token = state.push("image", "img", 0)
        token.attrs, token.content, token.meta = dict(attributes), alt, {"at": start, **meta}
    state.pos = found.end()
    return True
