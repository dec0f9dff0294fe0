"""A Word file to blocks. Its paragraphs stand for lines, and its pictures are bytes."""

from pathlib import Path

from stepsight.formats.pages.blocks import Document
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.elements import described
from stepsight.formats.word.content import Block, ItemList, Paragraph, Picture, Span
from stepsight.formats.word.reader import read_word


def parse_word(data: bytes, file: Path) -> Document:
    builder = Builder(file)
    _add(read_word(data, file), builder)
    return builder.finish()


def _add(blocks: list[Block], builder: Builder) -> None:
    for block in blocks:
        if isinstance(block, Paragraph):
            _add_paragraph(block, builder)
        elif isinstance(block, ItemList):
            tag = "ul" if block.first.count is None else "ol"
            builder.open(tag, {"start": str(block.first.count or 1)})
            _add_each("li", block.items, builder)
            builder.close(tag)
        else:
            builder.open("table")
            for row in block.rows:
                builder.open("tr")
                _add_each("td", row, builder)
                builder.close("tr")
            builder.close("table")


def _add_each(tag: str, contents: list[list[Block]], builder: Builder) -> None:
    for blocks in contents:
        builder.open(tag)
        _add(blocks, builder)
        builder.close(tag)


def _add_paragraph(paragraph: Paragraph, builder: Builder) -> None:
    places = builder.document.places
    places += [(None, f"paragraph {paragraph.number}")] * 2  # with a gap below, as the paragraphs of a page have
    builder.line = builder.end = len(places) - 1
    tag = f"h{paragraph.heading}" if paragraph.heading else "figcaption" if paragraph.is_caption else "p"
    builder.open(tag)
    for part in paragraph.content:
        if isinstance(part, Picture):
            builder.photo(described(part.name, part.attributes, data=part.data))
        elif isinstance(part, Span):
            for mark in part.marks:
                builder.open(mark)
            builder.text(part.text)
            for mark in reversed(part.marks):
                builder.close(mark)
    builder.close(tag)
