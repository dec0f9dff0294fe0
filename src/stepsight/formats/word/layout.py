"""From how a Word file is laid out to how it reads: tables that only arrange things are undone, and lists are built."""

from dataclasses import replace

from stepsight.formats.word.content import Block, ItemList, Marker, Paragraph, Picture, Table, paragraphs_in

_Cell = list[Block]


def in_reading_order(blocks: list[Block]) -> list[Block]:
    ordered: list[Block] = []
    for block in blocks:
        if not isinstance(block, Table):
            ordered.append(block)
            continue
        rows = [[in_reading_order(cell) for cell in row] for row in block.rows]
        cells = [cell for row in rows for cell in row if cell]
        if len(cells) < 2 or any(_leads(cell) or any(isinstance(own, Table) for own in cell) for cell in cells):
            ordered += [own for row in _by_columns(rows) for own in _words_first(row)]
        else:
            ordered.append(replace(block, rows=rows))
    return ordered


def _leads(cell: _Cell) -> bool:
    """Whether a step or a section starts in it."""
    return any(
        own.heading is not None or (own.marker and own.marker.count is not None)
        for own in cell
        if isinstance(own, Paragraph)
    )


def _is_pictured(cell: _Cell) -> bool:
    return any(isinstance(part, Picture) for own in paragraphs_in(cell) for part in own.content)


def _by_columns(rows: list[list[_Cell]]) -> list[list[_Cell]]:
    """A row of several steps and the row of their pictures, above or below it, become one."""
    joined: list[list[_Cell]] = []
    for row in rows:
        above = joined[-1] if joined and len(joined[-1]) == len(row) else []
        steps, pictures = (row, above) if any(map(_leads, row)) else (above, row)
        is_pair = sum(map(_leads, steps)) > 1 and not any(map(_leads, pictures))
        if is_pair and (steps is above or (any(map(_is_pictured, pictures)) and not any(map(_is_pictured, steps)))):
            joined[-1] = [[*words, *shown] for words, shown in zip(steps, pictures, strict=True)]
        else:
            joined.append(row)
    return joined


def _words_first(row: list[_Cell]) -> list[Block]:
    """A picture to the left of a step, or above it in its cell, is that step's and not the one's before."""
    cells = [cell for cell in row if cell]
    pictures_lead = any(map(_leads, cells)) and not _leads(cells[0])
    ordered: list[Block] = []
    waiting: list[Block] = []
    for cell in cells:
        if not _leads(cell):
            (waiting if pictures_lead and _is_pictured(cell) else ordered).extend(cell)
            continue
        starts = [index for index, own in enumerate(cell) if _leads([own])]
        start = starts[0] if len(starts) == 1 and _is_pictured(cell[: starts[0]]) else 0
        ordered += [*cell[start:], *cell[:start], *waiting]
        waiting = []
    return ordered + waiting


def with_lists(blocks: list[Block]) -> list[Block]:
    """In Word an item is a paragraph with a marker, and a count goes on past whatever stands between two of them."""
    if not blocks:
        return []
    built: list[Block] = []
    lists: list[ItemList] = []
    between: list[Block] = []
    for block in blocks:
        marker = block.marker if isinstance(block, Paragraph) else None
        if marker:
            if not any(marker.count is not None and _goes_on(own, marker) for own in lists) and between:
                if marker.count is None and any(own.first.count is not None for own in lists):
                    between.append(block)  # bullets in a remark, after which the count may yet go on
                    continue
                built += with_lists(between)
                lists, between = [], []
            while lists and not _goes_on(lists[-1], marker) and not _holds(lists[-1].first, marker):
                lists.pop()
            if lists and _goes_on(lists[-1], marker):
                lists[-1].items[-1] += with_lists(between)
                lists[-1].items.append([block])
            else:
                new = ItemList(marker, [[block]])
                (lists[-1].items[-1] if lists else built).append(new)
                lists.append(new)
            between = []
        elif isinstance(block, Paragraph) and block.heading is not None:
            built += [*with_lists(between), block]
            lists, between = [], []
        elif lists and not between and _belongs_to_an_item(block):
            lists[-1].items[-1].append(block)
        else:
            (between if lists else built).append(block)
    return built + with_lists(between)


def _goes_on(own: ItemList, marker: Marker) -> bool:
    first = own.first
    if first.count is None or marker.count is None:
        return (first.count, first.depth) == (marker.count, marker.depth)
    return marker == replace(first, count=first.count + len(own.items))


def _holds(outer: Marker, inner: Marker) -> bool:
    """Bullets below a numbered item are that item's, whatever their depth."""
    return outer.depth < inner.depth or (outer.count is not None and inner.count is None)


def _belongs_to_an_item(block: Block) -> bool:
    return isinstance(block, Paragraph) and (block.is_indented or block.is_caption or not block.text.strip())
