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
from enum import Enum, auto
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.files import read_text

log = logging.getLogger(__name__)


class _Unknown(Enum):
    UNKNOWN = auto()


UNKNOWN = _Unknown.UNKNOWN
"""Stands for a value that is computed, or comes from the environment."""
OTHER_KEYS = "<<"
"""A mapping that has this key may have any other, as in YAML."""
_SCRIPTS = re.compile(r"\.[cm]?[jt]s")


@dataclass(frozen=True)
class Config:
    """Any value of a configuration. What is absent, or of another type than is asked for, is empty."""

    value: Any = None

    def __getitem__(self, key: str) -> "Config":
        """In any letter case, as Hugo takes it."""
        if not isinstance(self.value, dict):
            return Config(UNKNOWN if self.value is UNKNOWN else None)
        own = (value for name, value in self.value.items() if str(name).lower() == key.lower())
        return Config(next(own, UNKNOWN if OTHER_KEYS in self.value else None))

    @property
    def is_known(self) -> bool:
        """Of a value, or of a list's members."""
        return all(member.value is not UNKNOWN for member in self.each())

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

    def over(self, other: "Config", depth: int = 3) -> "Config":
        """Mappings that both have are merged, as Hugo and MkDocs merge them."""
        merged = {name: config.value for name, config in other.items()}
        for name, own in self.items():
            are_mappings = isinstance(own.value, dict) and isinstance(merged.get(name), dict)
            merged[name] = own.over(Config(merged[name]), depth - 1).value if are_mappings and depth else own.value
        return Config(merged)


def read_config(file: Path) -> Config | None:
    """None, with a warning, if it is broken."""
    import yaml

    if _SCRIPTS.fullmatch(file.suffix.lower()):
        from stepsight.formats.sites.generators.script import read_script

        return read_script(file)
    try:
        text = read_text(file, limits.SITE_CONFIG_BYTES)
        if file.suffix.lower() == ".py":
            return Config(_assignments(text))
        if file.suffix.lower() in (".yml", ".yaml"):
            return Config(_yaml(text))
        return Config(tomllib.loads(text) if file.suffix.lower() == ".toml" else json.loads(text))
    except (InputError, ValueError, SyntaxError, RecursionError, MemoryError, yaml.YAMLError) as error:
        cause = " ".join(str(error).removeprefix(f"{file}:").split())[:200] or "nested too deeply"
        log.warning("%s: not understood (%s), so pictures are looked for in all the usual places", file, cause)
        return None


def _yaml(text: str) -> Any:
    """Only strings, lists and dicts. What a tag such as `!ENV` would make is unknown."""
    import yaml

    class Loader(yaml.BaseLoader):
        pass

    for prefix in ("!", "tag:yaml.org,2002:python/"):
        Loader.add_multi_constructor(prefix, lambda *_: UNKNOWN)
    return yaml.load(text, Loader)


def _assignments(python: str) -> dict[str, Any]:
    """A name that anything but plain values was put into is unknown."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(python)
    found: dict[str, Any] = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
                found[name] = _literal(value)
            case ast.AugAssign(ast.Name(name), ast.Add(), value) | ast.Expr(
                ast.Call(ast.Attribute(ast.Name(name), "extend"), [value])
            ):
                found[name] = _joined(found.get(name), _literal(value))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [value])):
                found[name] = _joined(found.get(name), [_literal(value)])
            case _:
                changed = [name for node in ast.walk(statement) if (name := _changed_by(node))]
                found |= dict.fromkeys([*found, OTHER_KEYS] if OTHER_KEYS in changed else changed, UNKNOWN)
    return found


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return list(map(_literal, node.elts))
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return UNKNOWN


def _joined(first: Any, second: Any) -> list[Any]:
    return [member for part in (first, second) for member in (part if isinstance(part, list) else [UNKNOWN])]


def _changed_by(node: ast.AST) -> str:
    match node:
        case ast.Name(name, ast.Store()) | ast.Subscript(ast.Name(name), _, ast.Store()):
            return name
        case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "insert" | "remove" | "update")):
            return name
        case ast.alias("*") | ast.Call(ast.Name("exec" | "globals")):
            return OTHER_KEYS
    return ""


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
