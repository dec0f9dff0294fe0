"""Describes all that a program can rely on, and says what a later description has broken.

`released.json` is 4a70357's own description and `released-3702f08.json` the next release's. Neither is ever edited:

    git worktree add ../release 4a70357
    PYTHONPATH=../release/src python tests/api/surface.py > tests/api/released.json
"""

import dataclasses
import enum
import inspect
import json
import sys
import typing
from functools import cached_property

import typer.main

import stepsight
from stepsight.cli import app

_POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def surface():
    """Flat: a name such as `place(in_order)`, `Guide.where` or `stepsight check --format`, and what holds of it."""
    found = {}
    for name in stepsight.__all__:
        thing = getattr(stepsight, name)
        if inspect.isclass(thing):
            found |= class_surface(name, thing) | _constructor(name, thing)
        else:
            found |= function_surface(name, thing)
    for kind in _handed_over():
        found |= class_surface(kind.__name__, kind)
    group = typer.main.get_command(app)
    found |= command_surface("stepsight", group)
    for name, command in group.commands.items():
        found |= command_surface(f"stepsight {name}", command)
    return found


def breaks(released, now):
    """Anything may be added, unless an old caller or subclass would have to supply it."""
    found = [f"{name} is gone" for name in released if name not in now]
    for name, facts in now.items():
        before = released.get(name, {})
        for fact, then in before.items():
            if fact != "required_by" and not _holds(then, facts.get(fact)):
                found.append(f"{name}: {fact} was {then}, and is {facts.get(fact)}")
        if facts.get("required_by") in released and "required_by" not in before:
            found.append(f"{name} is now required")
    return found


def _holds(then, now):
    return set(then) <= set(now) if isinstance(then, list) and isinstance(now, list) else then == now


def function_surface(name, function):
    found = {name: {}}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        kind, facts = parameter.kind.name, {}
        if kind.startswith("VAR_"):
            found[f"{name}({'*' if kind == 'VAR_POSITIONAL' else '**'})"] = {}
            continue
        if kind in _POSITIONAL:
            facts["position"] = position
        if kind != "POSITIONAL_ONLY":
            facts["by_keyword"] = True
        given = parameter.default is not parameter.empty
        facts |= {"default": _spelled(parameter.default)} if given else {"required_by": name}
        found[f"{name}({parameter.name})"] = facts
    return found


def _constructor(name, kind):
    own = any("__init__" in vars(base) for base in _own_bases(kind)) and not issubclass(kind, enum.Enum)
    return function_surface(f"{name}.__init__", kind.__init__) if own else {}


def class_surface(name, kind):
    public = [base.__name__ for base in kind.__mro__[1:] if not _is_ours(base) or base.__name__ in stepsight.__all__]
    found = {name: {"bases": [base for base in public if base not in ("object", "ABC", "Generic", "ReprEnum")]}}
    if issubclass(kind, enum.Enum):
        return found | {f"{name}.{member.name}": {"value": member.value} for member in kind}
    for base in reversed(_own_bases(kind)):
        for member in (m for m in (*inspect.get_annotations(base), *vars(base)) if not m.startswith("_")):
            found |= _member(name, kind, member)
    return found


def _member(owner, kind, member):
    name, value = f"{owner}.{member}", getattr(kind, member, None)
    if inspect.isroutine(value) and not isinstance(value, cached_property):
        abstract = {"required_by": owner} if member in getattr(kind, "__abstractmethods__", ()) else {}
        return function_surface(name, value) | {name: abstract}
    is_constant = value is not None and not dataclasses.is_dataclass(kind) and not hasattr(value, "__get__")
    return {name: {"default": _spelled(value)} if is_constant else {}}


def _handed_over():
    """Types outside `__all__` that a program meets all the same: in results, and as arguments of a model's methods."""
    public = [getattr(stepsight, name) for name in stepsight.__all__]
    models = [kind for kind in public if inspect.isclass(kind) and issubclass(kind, stepsight.Model)]
    methods = [v for kind in models for k, v in vars(kind).items() if inspect.isfunction(v) and k != "__init__"]
    waiting, seen = [*public, *methods], []
    while waiting:
        thing = waiting.pop()
        if thing is None:
            continue
        waiting += thing if isinstance(thing, list) else [*typing.get_args(thing), typing.get_origin(thing)]
        if _is_ours(thing) and thing not in seen:
            seen.append(thing)
            if inspect.isfunction(thing) or dataclasses.is_dataclass(thing):
                waiting += inspect.get_annotations(thing).values()
    return [kind for kind in seen if inspect.isclass(kind) and kind not in public]


def command_surface(name, command):
    found, hints = {name: {}}, typing.get_type_hints(inspect.unwrap(command.callback))
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        facts = {"required_by": name} if parameter.required else {"default": _spelled(parameter.default)}
        if parameter.multiple or parameter.nargs == -1:
            facts["many"] = True
        if choices := _choices(hints.get(parameter.name)):
            facts["choices"] = choices
        if parameter in arguments:
            found[f"{name} argument {arguments.index(parameter) + 1}"] = facts
            continue
        for flag in (*parameter.opts, *parameter.secondary_opts):
            found[f"{name} {flag}"] = facts | {"takes_value": not parameter.is_flag}
    return found


def _choices(hint):
    if isinstance(hint, enum.EnumType):
        return [member.value for member in hint]
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
    return [choice for part in typing.get_args(hint) for choice in _choices(part)]


def _spelled(value):
    if isinstance(value, enum.Enum):
        return repr(value.value)
    if isinstance(value, frozenset):
        return repr(sorted(map(str, value)))
    return "a function" if callable(value) else repr(value).replace("PosixPath", "Path").replace("WindowsPath", "Path")


def _own_bases(kind):
    return list(filter(_is_ours, kind.__mro__))


def _is_ours(thing):
    return (inspect.isclass(thing) or inspect.isfunction(thing)) and thing.__module__.startswith("stepsight.")


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in sorted(surface().items()))
    sys.stdout.write("{\n" + ",\n".join(lines) + "\n}\n")
