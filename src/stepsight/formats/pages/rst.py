"""reStructuredText to blocks. Sphinx's directives and roles are read without Sphinx, and none of them is run."""

import re
from itertools import takewhile
from pathlib import Path

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import directives

from stepsight import limits
from stepsight.formats.pages import wording
from stepsight.formats.pages.blocks import Document
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.elements import described

_OURS = "stepsight-any"
_DIRECTIVE = re.compile(r"^([ \t]*+(?:(?:[-*+]|(?:\d+|#)[.)])[ \t]++){0,3}\.\.[ \t]++)([\w:+.-]+?) ?::(?=\s|$)", re.M)
_LEFT_TO_DOCUTILS = ("list-table", "table")
_PICTURES = ("image", "figure")
_LISTING = re.compile(r"code.*|sourcecode|literalinclude|parsed-literal|math|csv-table|graphviz|mermaid|doctest|prompt")
_UNSEEN = re.compile(r"include|toctree|contents|meta|index|role|highlight|youtube|video|auto\w+|todo")
_OPTION = re.compile(r":([\w-]+):(?:\s+(.*))?$")
_IN_A_PATH = re.compile(r"\s*[^\s:]")
_ROLE = re.compile(r"^:[\w:.+-]+:`~?|\s*(?:<[^<>]*>)?`$")
_ROLES_OF_TERMS = (":guilabel:", ":menuselection:", ":kbd:", ":command:", ":file:", ":samp:")
_TAGS = {
    "bullet_list": "ul",
    "enumerated_list": "ol",
    "list_item": "li",
    "table": "table",
    "row": "tr",
    "entry": "td",
    "caption": "figcaption",
    "emphasis": "em",
    "strong": "strong",
    "literal": "code",
    "transition": "hr",
}


class _AnyDirective(rst.Directive):
    """Stands in for every directive: it keeps the name, argument and options, and parses what could hold photos."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name, _, argument = self.content[0].partition(" ")
        node = nodes.container(directive=name.lower(), argument=argument.strip(), options={})
        node.line, start = self.lineno, 1
        for line in takewhile(_IN_A_PATH.match, self.content[1:] if name.lower() in _PICTURES else ()):
            node["argument"] += line.strip()  # a path may start on the next line, and run over several
            start += 1
        while start < len(self.content) and (option := _OPTION.match(self.content[start])):
            node["options"][option[1]] = option[2] or ""
            start += 1
        node["body"], node["body_line"] = "\n".join(self.content[start:]), self.lineno + start
        if not (_LISTING.fullmatch(node["directive"]) or _UNSEEN.fullmatch(node["directive"]) or name == "raw"):
            self.state.nested_parse(self.content[start:], self.content_offset + start, node)
        return [node]


directives.register_directive(_OURS, _AnyDirective)


def parse_rst(text: str, file: Path) -> Document:
    builder = Builder(file)
    read_rst(text, builder)
    return builder.finish()


def read_rst(text: str, builder: Builder, first_line: int = 1) -> None:
    file = builder.file
    limits.enforce(
        file, max(map(len, re.split(r"\n[ \t]*\n", text))), limits.RST_PARAGRAPH_CHARACTERS, "characters in a paragraph"
    )
    settings = frontend.get_default_settings(rst.Parser)  # unlike a publisher, this reads no docutils.conf
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    settings.line_length_limit = limits.PAGE_BYTES
    tree = utils.new_document(str(file), settings)
    rst.Parser().parse(_DIRECTIVE.sub(_redirected, re.sub("[\x1c-\x1e\x85\u2028\u2029]", " ", text)), tree)
    _Reader(builder, tree, first_line - 1).read(tree)


def _redirected(found: re.Match[str]) -> str:
    return found[0] if found[2].lower() in _LEFT_TO_DOCUTILS else f"{found[1]}{_OURS}:: {found[2]}"


def _may_show_a_picture(node: nodes.Node) -> bool:
    return isinstance(node, nodes.container | nodes.image | nodes.substitution_reference)


class _Reader:
    def __init__(self, builder: Builder, tree: nodes.document, lines_above: int) -> None:
        self.builder, self._tree, self._lines_above = builder, tree, lines_above
        self._level = 0

    def read(self, node: nodes.Node) -> None:
        builder = self.builder
        if isinstance(node, nodes.paragraph | nodes.title | nodes.image | nodes.container) and node.line:
            is_underlined = isinstance(node, nodes.title) and isinstance(node.parent, nodes.section)
            builder.line = self._lines_above + node.line - is_underlined
            builder.end = builder.line + node.rawsource.count("\n")
        match node:
            case nodes.Text():
                builder.text(node.astext().replace("\n", " "))
            case nodes.comment():
                builder.comments.read(node.astext(), self._lines_above + node.line if node.line else builder.end + 1)
            case nodes.system_message() | nodes.Invisible():
                pass
            case nodes.field() if not any(node.findall(_may_show_a_picture)):
                pass
            case nodes.problematic():
                tag = "code" if node.astext().startswith(_ROLES_OF_TERMS) else "span"
                builder.marked(tag, _ROLE.sub("", node.astext()[:500]))
            case nodes.literal_block() | nodes.doctest_block():
                builder.code(node.astext())
            case nodes.image():
                builder.photo(described(node["uri"], node.attributes | {"class": ""}))
            case nodes.substitution_reference():
                self._substitute(node["refname"])
            case nodes.container() if "directive" in node:
                self._directive(node)
            case nodes.section():
                self._level += 1
                self._inside(node, "section")
                self._level -= 1
            case nodes.title() if isinstance(node.parent, nodes.section):
                self._inside(node, f"h{min(self._level, 6)}")
            case nodes.Element():
                tag = _TAGS.get(node.tagname or "", "span" if isinstance(node, nodes.Inline) else "div")
                self._inside(node, tag, {"start": str(node.get("start", 1))})

    def _inside(self, node: nodes.Element, tag: str, attributes: dict[str, str] | None = None) -> None:
        self.builder.open(tag, attributes)
        for child in node.children:
            self.read(child)
        self.builder.close(tag)

    def _substitute(self, name: str) -> None:
        """One level deep, so that definitions which name each other cannot multiply."""
        definition = self._tree.substitution_defs.get(self._tree.substitution_names.get(name.lower(), name))
        image = next(definition.findall(nodes.image), None) if definition else None
        if image is None:
            self.builder.text(definition.astext()[:200] if definition else name)
        else:
            self.builder.photo(described(image["uri"], image.attributes | {"class": ""}))

    def _directive(self, node: nodes.container) -> None:
        builder, name, argument, options = self.builder, node["directive"], node["argument"], node["options"]
        if name == "raw":
            if "html" in argument.lower():
                from stepsight.formats.pages.html import read_html

                read_html(node["body"], builder, self._lines_above + node["body_line"])
        elif _LISTING.fullmatch(name):
            builder.code(node["body"])
        elif name in _PICTURES or (len(argument.split()) == 1 and wording.PICTURE_FILE.search(argument)):
            builder.photo(described(argument.replace("\\ ", " "), options))
            self._inside(node, "figcaption")
        elif not _UNSEEN.fullmatch(name):
            is_step = bool(wording.STEP_LABEL.match(argument))
            builder.open("box", {"class": "step" if is_step else name, "title": argument})
            if not is_step and len(argument.split()) > 2:  # a note may start on its first line
                builder.text(argument)
            self._inside(node, "div")
            builder.close("box")
