"""In `--help`, what a user would type, in place of Python's names for types."""

from enum import Enum
from pathlib import Path
from typing import Any, get_args, get_type_hints

from typer.core import TyperArgument


def name_values(command: Any, context: Any) -> None:
    hints = get_type_hints(command.callback)
    for parameter in command.get_params(context):
        if isinstance(parameter, TyperArgument):
            parameter.metavar = parameter.metavar or str(parameter.name).upper()
            vars(parameter)["display_type_rich"] = lambda ctx: None  # Typer has no option to leave the type out
        elif parameter.metavar is None:
            parameter.metavar = _value_name(max(parameter.opts, key=len), hints.get(parameter.name, bool))


def _value_name(flag: str, kind: Any) -> str:
    while inner := get_args(kind):  # of a list, or of `X | None`
        kind = inner[0]
    if isinstance(kind, type) and issubclass(kind, Enum):
        return "|".join(member.value for member in kind)
    return {bool: "", Path: "PATH", int: "N", float: "NUMBER"}.get(kind, flag.rpartition("-")[2].upper())
