"""A generator's configuration, read as data. None of it is ever run."""

import ast
import json
import logging
import re
import tomllib
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.files import read_text

log = logging.getLogger(__name__)

_STRING = r"""(?:"[^"\n]*+"|'[^'\n]*+'|`[^`$\n]*+`)"""
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//.*+|/\*(?s:.*?)(?:\*/|\Z)")


@dataclass(frozen=True)
class Config:
    """Any value of a configuration. What is absent, or of another type than is asked for, is empty."""

    value: Any = None

    def __getitem__(self, key: str) -> "Config":
        """In any letter case, as Hugo takes it."""
        return next((value for name, value in self.items() if name.lower() == key.lower()), Config())

    def __bool__(self) -> bool:
        return bool(self.value)

    def items(self) -> list[tuple[str, "Config"]]:
        return [(str(k), Config(v)) for k, v in self.value.items()] if isinstance(self.value, dict) else []

    def each(self) -> list["Config"]:
        """A list's members, or the one value."""
        return [Config(v) for v in self.value] if isinstance(self.value, list | tuple) else [self] * bool(self)

    def text(self, default: str = "") -> str:
        return self.value.replace("\0", "") if isinstance(self.value, str) else default

    def texts(self) -> list[str]:
        return [text for member in self.each() if (text := member.text())]

    def flag(self, default: bool = False) -> bool:
        word = str(self.value).lower() if isinstance(self.value, str | bool) else ""
        return word in ("true", "yes", "on") or (default and word not in ("false", "no", "off"))

    def over(self, other: "Config") -> "Config":
        return Config({name: config.value for name, config in other.items() + self.items()})


def read_config(file: Path) -> Config | None:
    """None, with a warning, if it is broken."""
    import yaml

    try:
        text = read_text(file, limits.SITE_CONFIG_BYTES)
        if file.suffix.lower() == ".py":
            return Config(_assignments(text))
        if file.suffix.lower() in (".yml", ".yaml"):
            return Config(yaml.load(text, yaml.BaseLoader))  # only strings, lists and dicts, whatever its tags ask for
        return Config(tomllib.loads(text) if file.suffix.lower() == ".toml" else json.loads(text))
    except (InputError, ValueError, SyntaxError, RecursionError, MemoryError, yaml.YAMLError) as error:
        cause = " ".join(str(error).removeprefix(f"{file}:").split())[:200] or "nested too deeply"
        log.warning("%s: not understood (%s), so pictures are looked for in all the usual places", file, cause)
        return None


def _assignments(python: str) -> dict[str, Any]:
    """A name that is given anything but a plain value is there, and None."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(python)
    found: dict[str, Any] = {}
    for node in tree.body:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            found[node.targets[0].id] = None
            with suppress(ValueError, TypeError):
                found[node.targets[0].id] = ast.literal_eval(node.value)
    return found


def patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """As in a .gitignore. One that makes no sense matches nothing."""
    understood = GitIgnoreSpec([])
    for line in lines:
        with suppress(ValueError, re.error), warnings.catch_warnings(action="ignore"):
            understood += GitIgnoreSpec.from_lines([line])
    return understood


def globs(lines: Iterable[str]) -> GitIgnoreSpec:
    """Patterns that count from the folder of sources."""
    return patterns(f"/{line.removeprefix('./').lstrip('/')}" for line in lines if line and not line.startswith("!"))


def text_of(file: Path) -> str:
    """Empty if it cannot be read: for files that only give hints."""
    try:
        return read_text(file, limits.PAGE_BYTES) if file.is_file() else ""
    except (InputError, OSError, ValueError):
        return ""


class Script:
    """A configuration in JavaScript, of which only keys with plain strings can be known."""

    def __init__(self, file: Path) -> None:
        self._code = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", text_of(file))

    def has(self, key: str) -> bool:
        return bool(re.search(rf"\b{key}\b", self._code))

    def texts(self, key: str) -> list[str]:
        """Of `key: "a"` and `key: ["a", "b"]`, wherever they stand."""
        values = re.findall(rf"""\b{key}["']?\s*+:\s*+({_STRING}|\[[^\][]*+\])\s*+[,}}]""", self._code)
        return [string[1:-1].replace("\0", "") for value in values for string in re.findall(_STRING, value)]

    def text(self, key: str, default: str) -> str | None:
        """None where only running it could tell."""
        if not re.search(rf"""\b{key}["']?\s*+[:,}}]""", self._code):
            return default
        values = self.texts(key)
        return values[0] if len(values) == 1 else None
