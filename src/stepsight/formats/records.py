"""Typed fields out of JSON that people and other programs wrote."""

from collections.abc import Mapping
from typing import Any

from stepsight.errors import InputError


class Record:
    """A JSON object. Known keys match in any letter case, and null counts as absent."""

    def __init__(self, value: Any, where: str) -> None:
        if not isinstance(value, dict):
            raise InputError(f"{where}: expected a JSON object, found {_kind(value)}")
        self.where = where
        self._given = value
        self._folded = {key.lower(): item for key, item in value.items()} | value

    def get(self, key: str) -> Any:
        return self._folded.get(key)

    def text(self, key: str) -> str:
        return as_text(self.get(key), f'{self.where}: "{key}"')

    def items(self, key: str) -> list[Any]:
        value = self.get(key)
        if value is None:
            return []
        if not isinstance(value, list):
            raise InputError(f'{self.where}: "{key}" must be a list, not {_kind(value)}')
        return value

    def texts(self, key: str) -> list[str]:
        return [as_text(item, f'{self.where}: each entry of "{key}"') for item in self.items(key)]

    def others(self, *known: str) -> Mapping[str, Any]:
        return {key: value for key, value in self._given.items() if key.lower() not in known}

    def require_version(self, key: str, newest: int) -> None:
        version = self.get(key)
        if version is not None and str(version).strip().removesuffix(".0") not in map(str, range(1, newest + 1)):
            raise InputError(
                f'{self.where}: "{key}" is {version!r}, and this stepsight reads up to {newest}; upgrade it'
            )


def as_text(value: Any, where: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{where} must be text, not {_kind(value)}")
    return str(value).encode(errors="replace").decode()  # JSON can spell half a surrogate pair


def _kind(value: Any) -> str:
    kinds = {dict: "an object", list: "a list", str: "text", bool: "true or false", type(None): "null"}
    return kinds.get(type(value), "a number")
