"""Seeded ways to damage a file."""

import copy
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ODD_VALUES = [
    *(None, True, False, 0, -1, 2, 1.0, 0.5, 10**30, float("nan"), float("inf")),
    *("", " ", "1", "\0", "\n", "\ud800", "\u2028", "x" * 5000, "../..", "/", "\\", "C:\\a", "!", "[", "[z-a]", "~a"),
    *("data:", "data:;base64,=", "DATA:,%", "data:\n,a", "//[", "@placeholder", "visual_ordering", "all"),
    *([], [[]], [None], [1, "a"], {}, {"": {}}, {"a": 1}),
]
ODD_BYTES = [
    b"\0",
    b"\xff",
    b"\xff\xff\xff\x7f",
    b"\r",
    b"\n",
    b'"',
    b"\\",
    b"{",
    b"[" * 2000,
    b"9" * 5000,
    b"\xef\xbb\xbf",
]


@dataclass(frozen=True)
class Reader:
    """`make` draws the bytes of a file. `read` may raise a `StepsightError`, and asserts that nothing is lost."""

    make: Callable[[random.Random], bytes]
    read: Callable[[Path], None]


def with_odd_values(document: Any, chance: random.Random) -> Any:
    holder = [copy.deepcopy(document)]
    for _ in range(chance.randint(1, 3)):
        parent, key = chance.choice(list(places(holder)))
        how = chance.random()
        if how < 0.7 or parent is holder:
            parent[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        elif how < 0.85:
            del parent[key]
        elif isinstance(parent, dict):
            parent[key.upper()] = parent.pop(key)
        else:
            parent.append(copy.deepcopy(parent[key]))
    return holder[0]


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def with_odd_bytes(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, min(len(data), chance.choice([200, len(data)])))  # headers decide most
        piece = chance.choice([chance.choice(ODD_BYTES), chance.randbytes(1), data[start : start + 30], b""])
        data = data[:start] + piece + data[start + chance.choice([0, len(piece), len(piece), 5, len(data)]) :]
    return data


def text_file(document: Any, write: Callable[[Any], str]) -> Callable[[random.Random], bytes]:
    def make(chance: random.Random) -> bytes:
        mark, encoding = chance.choice([("", "utf-8")] * 6 + [("\ufeff", "utf-8"), ("", "utf-16"), ("", "utf-16-be")])
        in_values = chance.random() < 0.7
        text = write(with_odd_values(document, chance) if in_values else document)
        data = (mark + text.replace("\n", chance.choice(["\n", "\r\n"]))).encode(encoding)
        return data if in_values else with_odd_bytes(data, chance)

    return make
