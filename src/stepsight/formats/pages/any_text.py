"""The pictures that a text of unknown syntax names, and the comments that speak of them. It has no steps."""

import re
from pathlib import Path

from stepsight.formats.pages.blocks import Document, Link, Shown
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.wording import PICTURE_ENDINGS

_ENDING_OR_COMMENT = re.compile(
    rf"(?P<comment>stepsight:\s*(?:ignore|unconfirmed|photos)[\w -]*)|\.(?:{PICTURE_ENDINGS})(?![\w-]|\.\w)", re.I
)
_BEFORE_A_PATH = re.compile(r"""[\s"'`()<>\[\]{}|=,!;]|(?<=\w):(?!//)""")
_LONGEST_PATH = 300


def parse_any_text(text: str, file: Path) -> Document:
    builder, counted = Builder(file), 0
    for found in _ENDING_OR_COMMENT.finditer(text):
        builder.line = builder.end = builder.line + text.count("\n", counted, found.start())
        counted = found.start()
        if found["comment"]:
            builder.comments.read(found["comment"].rstrip("- "), builder.line)
        elif path := _BEFORE_A_PATH.split(text[max(0, counted - _LONGEST_PATH) : counted])[-1]:
            builder.photo(Shown(path + found[0], link=Link.NAME))
    return builder.finish()
