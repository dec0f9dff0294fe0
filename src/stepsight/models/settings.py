"""Changes a model's config by name, from `--set KEY=VALUE` or from a checkpoint."""

import difflib
import math
from collections.abc import Callable, Mapping
from dataclasses import field, fields, replace
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from stepsight.errors import StepsightError

T = TypeVar("T")

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def changed(config: Any, changes: Mapping[str, Any]) -> Any:
    """A copy of a config dataclass. Values may be text, as they are typed."""
    hints = get_type_hints(type(config))
    kinds = {setting.name: hints[setting.name] for setting in fields(config)}
    values = {}
    for given, value in changes.items():
        key = setting_name(given)
        if key not in kinds:
            close = difflib.get_close_matches(key, kinds, 1)
            advice = f"did you mean {close[0]}?" if close else f"use {', '.join(kinds)}"
            raise StepsightError(f"unknown setting {given!r}: {advice}")
        values[key] = _parsed(key, str(value).strip(), kinds[key])
    return replace(config, **values)


def added(default: T) -> T:
    """A setting that is newer than the first release. Its default must be what older runs did.

    That value is never stored, so those runs keep their names in a study and can be resumed.
    """
    return field(default=default, metadata={"added": True})


def added_defaults(config: Any) -> dict[str, Any]:
    return {setting.name: setting.default for setting in fields(config) if setting.metadata.get("added")}


def stored_settings(config: Any) -> dict[str, Any]:
    unsaid = added_defaults(config).items()
    settings = ((setting.name, getattr(config, setting.name)) for setting in fields(config))
    return dict(pair for pair in settings if pair not in unsaid)


def setting_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def means(typed: Any, value: Any) -> bool:
    """Whether what was typed stands for this value of a setting."""
    if isinstance(value, str):
        return str(typed).strip().lower() == value.lower()
    try:
        return bool(_parsed("", str(typed).strip(), bool if isinstance(value, bool) else float) == value)
    except StepsightError:
        return False


def require(config: Any, wanted: str, holds: Callable[[Any], bool], *keys: str) -> None:
    """For a config's `__post_init__`."""
    for key in keys:
        if not holds(getattr(config, key)):
            raise StepsightError(f"setting {key} is {getattr(config, key)!r}, and must be {wanted}")


def _parsed(key: str, text: str, kind: Any) -> Any:
    if kind is str:
        return text
    if kind is bool or get_origin(kind) is Literal:
        allowed = _TRUTH if kind is bool else {str(option).lower(): option for option in get_args(kind)}
        if text.lower() in allowed:
            return allowed[text.lower()]
        wanted = "true or false" if kind is bool else f"one of {', '.join(allowed)}"
    else:
        try:
            if 0 <= kind(text) < math.inf:
                return kind(text)
        except ValueError:
            pass
        wanted = f"a {'whole ' if kind is int else ''}number, 0 or more"
    raise StepsightError(f"setting {key} is {text!r}, and must be {wanted}")
