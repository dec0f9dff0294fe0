"""What a Word file shows, free of its XML."""

from dataclasses import dataclass, field
from itertools import groupby


@dataclass(frozen=True)
class Span:
    text: str
    marks: tuple[str, ...] = ()
    """As HTML names them: "strong", "em", "del", "sup", "sub"."""
    link: str = ""


@dataclass(frozen=True)
class Picture:
    name: str
    """Its file within the document, or the address that it links to."""
    data: bytes | None = field(repr=False)
    """Cropped and turned as it is shown. None if it is only linked, and empty if it is lost."""
    attributes: dict[str, str]
    """As HTML names them."""
    shows_more: bool = False
    """Word crops it, but it is in a format that cannot be cropped here."""


@dataclass(frozen=True)
class Note:
    """A footnote or an endnote, at the place that refers to it."""

    paragraphs: list["Paragraph"]


Inline = Span | Picture | Note


@dataclass(frozen=True)
class Marker:
    """What makes a paragraph a list's item."""

    list_id: str
    depth: int
    count: int | None
    """None for a bullet."""


@dataclass
class Paragraph:
    number: int
    """From 1, among those that show anything."""
    content: list[Inline]
    heading: int | None = None
    """Its level. The document's title has 0."""
    is_caption: bool = False
    is_indented: bool = False
    marker: Marker | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.content if isinstance(part, Span))


@dataclass
class Table:
    rows: list[list[list["Block"]]]
    has_header: bool = False


@dataclass
class ItemList:
    first: Marker
    items: list[list["Block"]]


Block = Paragraph | Table | ItemList


def paragraphs_in(blocks: list[Block]) -> list[Paragraph]:
    found = []
    for block in blocks:
        if isinstance(block, Paragraph):
            found.append(block)
        else:
            for inner in block.items if isinstance(block, ItemList) else (cell for row in block.rows for cell in row):
                found += paragraphs_in(inner)
    return found


def joined(content: list[Inline]) -> list[Inline]:
    """Word cuts a text into runs wherever it was once edited."""
    spans: list[Inline] = []
    for style, parts in groupby(content, key=lambda part: (part.marks, part.link) if isinstance(part, Span) else None):
        if style is None:
            spans += parts
        elif text := "".join(part.text for part in parts if isinstance(part, Span)):
            spans.append(Span(text, *style))
    return spans
