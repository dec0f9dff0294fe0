"""The one form that a page of any format takes: a flat list of headings, texts, photos and rules."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from itertools import count
from typing import Any

from stepsight.guide import Photo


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


class Link(Enum):
    """How a page refers to a picture, which decides how a site's generator finds it."""

    MARKUP = auto()
    """By the image syntax of Markdown, reStructuredText or AsciiDoc, which a generator rewrites."""
    HTML = auto()
    """By raw HTML, which mostly reaches the browser as it is."""
    NAME = auto()
    """By a wiki link or a component, whose own code finds the folder."""
    IMPORT = auto()
    """By JavaScript's `import` or `require`."""
    BELOW_SITE = auto()
    """Behind a variable or a function that stands for the site's own address."""


@dataclass(frozen=True)
class Shown:
    """A picture as the markup gives it."""

    source: str
    alt: str | None = None
    link: Link = Link.MARKUP
    title: str = ""
    width: int | None = None
    height: int | None = None
    ornament: str = ""
    lines_down: int = 0
    """How far below the start of its tag it is named."""
    written: str = ""
    """The source with its backslashes, where the parser took some for escapes."""
    is_loose: bool = False
    """Some dialects of Markdown take it for an image, but not CommonMark."""
    flaw: str = ""
    """Why the markup shows no picture, wherever its file lies."""
    in_component: bool = False
    """It stands inside a shortcode or a template's tag, whose own code renders it."""
    imagesdir: tuple[str, ...] = ()
    """In AsciiDoc: the values that this attribute may have where the picture stands."""
    gallery: str = ""
    """If the source is a folder: the pattern of the names that are shown from it."""
    data: bytes | None = field(default=None, repr=False)
    found: Photo | None = None
    """Where a build has already said what the picture is."""


@dataclass(eq=False)
class Item:
    """A list item, table row or step box: the photos inside it are its own."""

    numbered: bool = False
    first: bool = False
    """It starts a count."""
    row: bool = False
    prefix: str = ""


_NOTHING = Shown("")


@dataclass(eq=False, slots=True)
class Block:
    kind: Kind
    text: str
    """Of a photo: its alt text."""
    line: int
    end: int
    level: int = 0
    shown: Shown = _NOTHING
    item: Item | None = None
    prefix: str = ""
    cell: int | None = None
    remark: bool = False
    """A note, quote, code or table, which goes with the text before it."""
    listing: str = ""
    """The text of a block of code, which is no part of a step's words."""
    silenced: frozenset[str] = frozenset()
    unconfirmed: bool = False
    terms: tuple[str, ...] = ()
    inline: bool = False
    alternative: str = ""
    span: tuple[int, int] | None = None
    """In HTML: the offsets at which its first and its last piece start."""
    serial: int = field(default_factory=count().__next__, repr=False)
    """It rises in the order in which blocks are read, also where a page has a single line."""


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)
    pictures: list[Block] = field(default_factory=list)
    """All that the page shows: the photos among the blocks, and the ornaments."""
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
    places: list[tuple[int | None, str]] = field(default_factory=list)
    """Where the blocks' lines are not the file's: for each, the file's line and a place such as "cell 4"."""

    def place_of(self, line: int) -> tuple[int | None, str]:
        return self.places[min(line, len(self.places)) - 1] if self.places else (line, "")
