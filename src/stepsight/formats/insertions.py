"""Adds paragraphs and cell contents to the lines of a Markdown page, and leaves every other character alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from stepsight.guide import Spot

_PIPE = re.compile(r"(?<!\\)\|")


def insert(lines: Sequence[str], pieces: Iterable[tuple[Spot, str]]) -> str:
    """`lines` have their own endings."""
    written, below = ["", *lines], defaultdict(list)
    for spot, markup in pieces:
        if spot.cell is None:
            below[spot.line].append((spot.prefix, markup))
        else:
            written[spot.line] = _in_cell(written[spot.line], spot.cell, markup)
    for line, paragraphs in below.items():
        written[line] += _paragraphs(lines, line, paragraphs)
    return "".join(written)


def is_empty(line: str) -> bool:
    return not line.strip(" \t\r\n>")


def _paragraphs(lines: Sequence[str], line: int, paragraphs: Sequence[tuple[str, str]]) -> str:
    """What goes below a line, with an empty line on each side where the page has none."""
    above, following = lines[line - 1] if line else "", "".join(lines[line : line + 1])
    newline = _ending(above) or _ending(lines[0]) or "\n"
    new = [part for prefix, markup in paragraphs for part in (prefix.rstrip(), prefix + markup)]
    if not is_empty(following):
        quotes = following.removesuffix(following.lstrip(" \t>")).rstrip()
        new.append(min(quotes, new[-2], key=len))
    text = newline.join(new[1:] if is_empty(above) else new)
    return newline + text if above and not _ending(above) else text + newline


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _in_cell(row: str, cell: int, markup: str) -> str:
    """At the end of the cell's text."""
    start, stop = len(row) - len(row.lstrip(" \t>")), len(row.rstrip())
    ends = [found.start() for found in _PIPE.finditer(row) if found.start() > start]
    ends += [] if stop - 1 in ends else [stop]
    at = len(row[: ends[min(cell, len(ends) - 1)]].rstrip(" \t"))
    return f"{row[:at]} {markup}{row[at:]}"
