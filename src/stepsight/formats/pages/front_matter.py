"""The YAML or TOML at the top of a Markdown page."""

import re
import tomllib
from typing import Any

from stepsight import limits
from stepsight.formats.pages.blocks import Document

_START = re.compile(r"\s*?^(---|\+\+\+)[ \t]*\n(?=\s*(?:#.*\n\s*)*(?:[\"']?[\w-]+[\"']?\s*[:=]|\[\w|---))", re.M)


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


class _YamlError(ValueError):
    line = 0


def _parsed(text: str, toml: bool) -> dict[Any, Any]:
    if len(text) > limits.FRONT_MATTER_CHARACTERS:
        raise ValueError(f"{len(text):,} characters, over the limit of {limits.FRONT_MATTER_CHARACTERS:,}")
    if toml:
        return tomllib.loads(text)
    import yaml

    try:
        settings = yaml.load(text, yaml.BaseLoader)  # only strings, lists and dicts, whatever its tags ask for
    except yaml.YAMLError as error:
        broken = _YamlError(getattr(error, "problem", None) or str(error).partition("\n")[0])
        broken.line = getattr(getattr(error, "problem_mark", None), "line", -1) + 1
        raise broken from error
    return settings if isinstance(settings, dict) else {}
