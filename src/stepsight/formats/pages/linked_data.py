"""Guides from schema.org's `Recipe` and `HowTo`, in JSON-LD."""

import html
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stepsight.formats.pages.blocks import Block, Document, Kind, Link, Shown
from stepsight.formats.pages.located_json import Text, parse_located
from stepsight.guide import Photo, Step

_WRAPPING = re.compile(r"\A\s*+(?:/[/*]\s*+)?(?:<!--|<!\[CDATA\[)(?: ?\*/)?|(?:/[/*] ?)?(?:-->|\]\]>)(?: ?\*/)?\s*+\Z")
_BREAK = re.compile(r"\n|<br\s*+/?>|</(?:p|li|div)>", re.I)
_TAG = re.compile(r"</?[a-z][^<>]*+>", re.I)
_TEMPLATE = re.compile(r"\{\{[^{}]{1,500}\}\}|\{%[^%]{1,500}%\}")
_POSITION = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9})?")
_STEPS = ("recipeInstructions", "step", "steps")
_MEMBERS = ("itemListElement", "item", *_STEPS)

Node = dict[str, Any]


@dataclass(frozen=True)
class Described:
    title: str
    steps: tuple[Step, ...]


def parse_linked_data(text: str, file: Path) -> Document:
    return Document(linked_data=[(1, text)])


def described_guides(document: Document, photo_of: Callable[[Block], Photo]) -> list[Described]:
    """A broken block goes to the document's problems, and the others are still read."""
    nodes: list[Node] = []
    for line, text in document.linked_data:
        try:
            bare = _WRAPPING.sub("", text).rstrip().removesuffix(";")
            nodes += _objects(parse_located(bare, line) if text.strip() else None)
        except json.JSONDecodeError as error:
            if not _TEMPLATE.search(text):  # else a template, which is JSON only once the site is built
                document.problems.append((line + error.lineno - 1, f"broken JSON-LD: {error.msg.removesuffix(' at')}"))
        except (RecursionError, ValueError):
            document.problems.append((line, "broken JSON-LD: it is nested too deeply, or a number is too long"))
    reader = _Reader({n["@id"]: n for n in nodes if isinstance(n.get("@id"), str) and len(n) > 1}, photo_of)
    found = []
    for node in nodes:
        if _is(node, "Recipe", "HowTo"):
            document.settings.setdefault("url", node.get("url") or node.get("@id") or "")
            if steps := tuple(reader.steps(next(filter(None, map(node.get, _STEPS)), None))):
                found.append(Described(_plain(node.get("name")), steps))
    return found


def _objects(value: Any) -> Iterator[Node]:
    """At any depth, as under `@graph` or `mainEntity`."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
            waiting += reversed(value.values())
        elif isinstance(value, list):
            waiting += reversed(value)


class _Reader:
    def __init__(self, by_id: dict[str, Node], photo_of: Callable[[Block], Photo]) -> None:
        self._by_id, self._photo_of = by_id, photo_of
        self._seen: set[int] = set()  # references by `@id` may run in a circle

    def steps(self, value: Any, alone: bool = True) -> Iterator[Step]:
        if isinstance(value, Text):
            parts = map(_plain, _BREAK.split(html.unescape(value)) if alone else [value])
            yield from (Step(text=part, line=value.line) for part in parts if part)
        elif isinstance(value, list):
            for member in self._by_position(value):
                yield from self.steps(member, alone=len(value) == 1)
        elif isinstance(value, dict) and id(node := self._resolved(value)) not in self._seen:
            self._seen.add(id(node))
            members = list(self.steps(next(filter(None, map(node.get, _MEMBERS)), None)))
            if _is(node, "HowToStep") or not (members or _is(node, "HowToSection", "ItemList")):
                yield from self._step(node, members)
            elif members:
                yield replace(members[0], photos=(*self._photos(node.get("image")), *members[0].photos))
                yield from members[1:]

    def _by_position(self, members: list[Any]) -> list[Any]:
        """Those without a position, or with one that is no number, keep their places."""
        given = (self._resolved(member).get("position") if isinstance(member, dict) else None for member in members)
        numbers = (str(position).strip() if isinstance(position, str | int | float) else "" for position in given)
        positions = {place: float(number) for place, number in enumerate(numbers) if _POSITION.fullmatch(number)}
        moved = dict(zip(positions, sorted(positions, key=positions.__getitem__), strict=True))
        return [members[moved.get(place, place)] for place in range(len(members))]

    def _step(self, node: Node, directions: list[Step]) -> Iterator[Step]:
        name, own = _plain(node.get("name")), _plain(node.get("text") or node.get("description"))
        text = "\n".join(dict.fromkeys(filter(None, (own, *(direction.text for direction in directions)))))
        named = (node.get(key) for key in ("image", "beforeMedia", "duringMedia", "afterMedia"))
        photos = (*self._photos(list(named)), *(photo for direction in directions for photo in direction.photos))
        lines = [value.line for value in node.values() if isinstance(value, Text)]
        if text or name or photos:
            title = name if text and not text.startswith(name.rstrip(".…")) else ""  # many sites repeat the text
            yield Step(title, text or name, photos, min(lines, default=None))

    def _photos(self, value: Any) -> Iterator[Photo]:
        if isinstance(value, list):
            for member in value:
                yield from self._photos(member)
            return
        if isinstance(value, dict):
            node = self._resolved(value)
            value = None if _is(node, "VideoObject") else node.get("contentUrl") or node.get("url")
        if isinstance(value, Text) and value.strip():
            shown = Shown(str(value).strip(), link=Link.HTML)
            yield self._photo_of(Block(Kind.PHOTO, "", value.line, value.line, shown=shown))

    def _resolved(self, node: Node) -> Node:
        return self._by_id.get(str(node.get("@id")), node) if len(node) == 1 else node


def _is(node: Node, *kinds: str) -> bool:
    given = node.get("@type")
    names = (
        re.split("[/:]", name)[-1] for name in (given if isinstance(given, list) else [given]) if isinstance(name, str)
    )
    return not {kind.lower() for kind in kinds}.isdisjoint(name.lower() for name in names)


def _plain(value: Any) -> str:
    """Sites leave HTML in their texts, often escaped once more."""
    if isinstance(value, dict):
        value = value.get("@value")
    if isinstance(value, list):
        return " ".join(_plain(part) for part in value if isinstance(part, str))
    if not isinstance(value, str):
        return ""
    return " ".join(html.unescape(_TAG.sub("", _BREAK.sub(" ", html.unescape(value)))).split())
