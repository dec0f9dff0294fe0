"""A line of AsciiDoc's text, with its macros and its formatting."""

import html
import re

from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.elements import described
from stepsight.formats.pages.tags import Tags

_ATTRIBUTE = re.compile(
    r"""\s*+(?:([\w-]++)\s*+=\s*+)?(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)'(?=\s*+(?:,|$))|([^,]*+))\s*+(?:,|$)"""
)
_BRACKETS = r"\[(?P<{}>(?:[^\]\\]|\\.){{0,2000}}+)\]"
_MARKUP = re.compile(
    r"\\(?P<escaped>image:|[*_`+])"
    rf"|image:(?P<image>[^:\s\[][^\[]{{0,1000}}+){_BRACKETS.format('options')}"
    rf"|\b(?:kbd|btn|menu):(?P<menu>[^\[]{{0,100}}+){_BRACKETS.format('control')}"
    rf"|\b(?:link:|xref:|https?:|mailto:|footnote:|icon:|anchor:)[^\s\[]{{0,1000}}+{_BRACKETS.format('label')}"
    r"|<<[^,<>]{1,200}+(?:,(?P<reference>[^<>]{0,200}+))?>>|\[\[[\w:., -]{1,200}+\]\]|\[[.#][\w.#-]{1,100}+\](?=[*_#`])"
    rf"|\+\+\+(?P<raw>.{{0,2000}}?)\+\+\+|pass:[a-z,]{{0,20}}+{_BRACKETS.format('passed')}"
    r"|(?P<twice>\*\*|__|``)(?P<anywhere>.{1,500}?)(?P=twice)"
    r"|(?<![\w;:}])(?P<once>[*_`+#])(?P<word>\S(?:.{0,500}?\S)??)(?P=once)(?!\w)"
)
_TAGS = {"*": "strong", "_": "em", "`": "code", "+": "span", "#": "span"}


def attribute_list(text: str) -> dict[str, str]:
    """Of `[alt,300,title="A"]`. An attribute without a name goes by its position, from 0."""
    found = (match for match in _ATTRIBUTE.finditer(text) if match[0])
    return {
        (match[1] or str(place)).lower(): (match[2] or match[3] or match[4] or "").replace('\\"', '"').strip()
        for place, match in enumerate(found)
    }


def show_image(builder: Builder, target: str, attributes: dict[str, str]) -> None:
    by_position = zip(("alt", "width", "height"), map(attributes.get, "012"), strict=True)
    named = {name: value for name, value in by_position if value} | attributes
    named |= {"alt": html.unescape(named["alt"])} if "alt" in named else {}
    builder.photo(described(target.strip(), named | {"class": named.get("role", "")}))


def read_inline(text: str, builder: Builder) -> None:
    position = 0
    for found in _MARKUP.finditer(text):
        builder.text(html.unescape(text[position : found.start()]))
        position = found.end()
        if found["image"]:
            show_image(builder, found["image"], attribute_list(found["options"].replace("\\]", "]")))
        elif found["control"] is not None:
            builder.marked("kbd", " > ".join(filter(None, (found["menu"], found["control"]))))
        elif mark := found["twice"] or found["once"]:
            inside = found["anywhere"] or found["word"]
            builder.open(_TAGS[mark[0]])
            builder.text(inside) if mark[0] in "`+" else read_inline(inside, builder)
            builder.close(_TAGS[mark[0]])
        elif raw := found["raw"] or found["passed"]:
            tags = Tags(raw)
            for tag in filter(None, (tags.at(start.start()) for start in re.finditer(r"(?i)<img\s", raw))):
                builder.open("img", tag.attributes)
        elif label := found["label"]:
            read_inline(f"{label}]" if "image:" in label else label.partition(",window=")[0].strip('"^'), builder)
        else:
            builder.text(found["escaped"] or found["reference"] or "")
    builder.text(html.unescape(text[position:]))
