"""What tables and cards are to a guide: steps, photos with their captions, or mere data."""

from itertools import groupby, takewhile

from stepsight.formats.pages import wording
from stepsight.formats.pages.blocks import Block, Item, Kind


def tidy_table(blocks: list[Block], around: Item | None) -> list[Block]:
    """The table's blocks in reading order. `around` is the list item that the table lies in."""
    rows = [list(row) for _, row in groupby(blocks, key=lambda block: block.item)]
    if _holds_steps(rows):
        return _as_steps(rows)
    if any(_has_photo(row) and _has_text(row) and len({block.cell for block in row}) > 1 for row in rows):
        for block in blocks:
            block.remark = False
        return blocks
    ordered = _in_columns(rows) if any(map(_has_photo, rows)) else blocks
    for block in ordered:
        block.item, block.cell = around, None
    ordered[-1].end = max(block.end for block in blocks)
    return ordered


def tidy_card(blocks: list[Block]) -> list[Block]:
    """A box with a photo on top and a little text below holds the two together, whatever the page's habit."""
    photos = list(takewhile(lambda block: block.kind is Kind.PHOTO, blocks))
    rest = blocks[len(photos) :]
    headings = rest[:1] if rest and rest[0].kind is Kind.HEADING else []
    texts = rest[len(headings) :]
    if not photos or not rest or any(b.item for b in blocks) or any(b.kind is not Kind.TEXT for b in texts):
        return blocks
    item = Item(prefix=photos[0].prefix)
    for block in (*photos, *texts):
        block.item = item
    return [*headings, *photos, *texts]


def _has_photo(row: list[Block]) -> bool:
    return any(block.kind is Kind.PHOTO for block in row)


def _has_text(row: list[Block]) -> bool:
    return any(block.kind is not Kind.PHOTO for block in row)


def _is_header(row: list[Block]) -> bool:
    return not _has_photo(row) and any(wording.STEP_COLUMN.fullmatch(block.text[:40]) for block in row)


def _holds_steps(rows: list[list[Block]]) -> bool:
    if len(rows) < 2:
        return False
    counted = all(
        (label := wording.STEP_LABEL.match(row[0].text) or wording.NUMBER_LABEL.match(row[0].text))
        and label[1] == str(number)
        and any(block.kind is Kind.TEXT and len(block.text.split()) > 3 for block in row)
        for number, row in enumerate(rows[1:], 1)
    )
    return _is_header(rows[0]) or (counted and len(rows) > 2)


def _as_steps(rows: list[list[Block]]) -> list[Block]:
    body = rows if _has_photo(rows[0]) else rows[1:]
    for row in body:
        for block in row:
            block.remark = False
            if block.item:
                block.item.numbered, block.item.first = True, row is body[0]
    return [block for row in body for block in row if not (block.kind is Kind.TEXT and block.text.isdecimal())]


def _in_columns(rows: list[list[Block]]) -> list[Block]:
    """A row of photos takes its captions from the row of texts below it or, in a table that starts with text, above."""
    ordered: list[Block] = []
    waiting = rows[::-1]
    while waiting:
        row = waiting.pop()
        if waiting and _has_text(row) != _has_text(waiting[-1]) and _has_photo(row) != _has_photo(waiting[-1]):
            row = sorted(row + waiting.pop(), key=lambda block: (block.cell or 0, block.kind is not Kind.PHOTO))
        if _has_photo(row):
            for block in row:
                block.kind = Kind.CAPTION if block.kind is Kind.TEXT else block.kind
        ordered += row
    return ordered
