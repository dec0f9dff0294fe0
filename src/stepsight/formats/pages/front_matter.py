"""The YAML or TOML at the top of a Markdown page."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from stepsight import limits
from stepsight.formats.pages.blocks import Block, Document, Kind, Link, Shown
from stepsight.formats.pages.wording import PICTURE_FILE

_START = re.compile(r"\s*?^(---|\+\+\+)[ \t]*\n(?=\s*(?:#.*\n\s*)*(?:[\"']?[\w-]+[\"']?\s*[:=]|\[\w|---))", re.M)
_TAB_IN_A_LINE = re.compile(r"(?<=\S) *+\t")  # YAML allows it, and PyYAML does not
_PICTURE_KEY = re.compile(r"image|img|cover|thumb|banner|hero|photo|picture|screenshot|poster|teaser|feature", re.I)
_MOST_VALUES = 10_000  # YAML's aliases would multiply
FRONT_MATTER = "front matter"
"""The ornament that a cover or a thumbnail is."""


def take_front_matter(text: str, document: Document) -> str:
    """The text with empty lines in place of its front matter, which goes into the document."""
    if not (start := _START.match(text[:10_000])):
        return text
    first_line = text.count("\n", 0, start.end())
    end = re.compile(rf"^(?:{re.escape(start[1])}|\.\.\.)[ \t]*$", re.M).search(text, start.end())
    if not end:
        document.problems.append((first_line, f"broken front matter: no `{start[1]}` ends it"))
        return text
    try:
        settings = _parsed(text[start.end() : end.start()], toml=start[1] == "+++")
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        document.problems.append((first_line + getattr(error, "line", 0), f"broken front matter: {cause}"))
    else:
        document.settings = {str(key).lower(): value for key, value in settings.items()}
        title = document.settings.get("title")
        document.title = title if isinstance(title, str) else ""
    return "\n" * text.count("\n", 0, end.end()) + text[end.end() :]


def pictures_in(settings: dict[str, Any], text: str) -> list[Block]:
    """Those that the front matter at the top of `text` gives, for a theme to show."""
    named = (value for _, value in zip(range(_MOST_VALUES), _values(settings, False), strict=False))
    blocks = []
    for source in dict.fromkeys(filter(None, named)):
        line = text.count("\n", 0, max(0, text.find(source))) + 1
        blocks.append(Block(Kind.PHOTO, "", line, line, shown=Shown(source, link=Link.NAME, ornament=FRONT_MATTER)))
    return blocks


def _values(value: Any, is_for_a_picture: bool) -> Iterator[str]:
    """A picture's name, or an empty string, for each value."""
    is_path = is_for_a_picture and isinstance(value, str) and not re.search(r"[*<>\n(]", value)
    yield value.strip(" ![]") if is_path and PICTURE_FILE.search(value.rstrip("]")) else ""
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from _values(inner, str(key) != "alt" and (is_for_a_picture or bool(_PICTURE_KEY.search(str(key)))))
    for inner in value if isinstance(value, list) else ():
        yield from _values(inner, is_for_a_picture)


class _YamlError(ValueError):
    line = 0


def _parsed(text: str, toml: bool) -> dict[Any, Any]:
    if len(text) > limits.FRONT_MATTER_CHARACTERS:
        raise ValueError(f"{len(text):,} characters, over the limit of {limits.FRONT_MATTER_CHARACTERS:,}")
    if toml:
        return tomllib.loads(text)
    import yaml

    try:
        settings = yaml.load(
            _TAB_IN_A_LINE.sub(" ", text), yaml.BaseLoader
        )  # only strings, lists and dicts, whatever its tags ask for
    except yaml.YAMLError as error:
        broken = _YamlError(getattr(error, "problem", None) or str(error).partition("\n")[0])
        broken.line = getattr(getattr(error, "problem_mark", None), "line", -1) + 1
        raise broken from error
    return settings if isinstance(settings, dict) else {}
