"""The one form that a page of any format takes: a flat list of headings, texts, photos and rules."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any


class Stand(StrEnum):
    """Where the photos of a page stand."""

    AFTER = "after"
    BEFORE = "before"
    BEFORE_HEADING = "before-heading"


class Kind(Enum):
    HEADING = auto()
    RULE = auto()
    TEXT = auto()
    PHOTO = auto()
    CAPTION = auto()


@dataclass(eq=False)
class Item:
    """A list item, table row or step box: the photos inside it are its own."""

    numbered: bool = False
    first: bool = False
    """It starts a count."""
    row: bool = False
    prefix: str = ""


@dataclass(eq=False)
class Block:
    kind: Kind
    text: str
    """Of a photo: its alt text."""
    line: int
    end: int
    level: int = 0
    source: str = ""
    """Of a photo: the reference as the page spells it."""
    by_name: bool = False
    """Of a photo: a wiki link or a component names it, so its folder may be any in the site."""
    item: Item | None = None
    prefix: str = ""
    cell: int | None = None
    remark: bool = False
    """A note, quote, code or table, which goes with the text before it."""
    silenced: frozenset[str] = frozenset()


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    stand: Stand | None = None
    """As a comment in the page says."""
    silenced: frozenset[str] = frozenset()
    linked_data: list[tuple[int, str]] = field(default_factory=list)
    """Each block of JSON-LD, with its first line."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The front matter, or an HTML page's own address under "url"."""
    problems: list[tuple[int, str]] = field(default_factory=list)
    """What is broken, by line, though the rest of the page could be read."""
