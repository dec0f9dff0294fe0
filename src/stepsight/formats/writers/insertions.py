"""Adds paragraphs and cell contents to the lines of a Markdown page, and leaves every other character alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import filterfalse, islice

from stepsight.guide import Spot, Step

_PIPE = re.compile(r"(?<!\\)\|")
_GAPS = 4


def spots_of(step: Step, lines: Sequence[str]) -> list[Spot]:
    """Where a new photo of the step could go, the best first. None of them cuts a paragraph or a table in two."""
    assert step.spot and step.line and step.end_line, "a step of a Markdown page knows its lines"
    spots = [step.spot]
    for line in (photo.line for photo in step.photos[-1:] if photo.line):
        spots.append(Spot(line, cell=-1))  # beside the last photo, or else above it
        if lines[line - 1].lstrip(" \t>").startswith(("![", "[![", "<img")):
            spots.append(Spot(line - 1, _margin(lines[line - 1])))
    span = range(step.end_line, step.line - 2, -1)
    gaps = (n for n in span if n in (0, len(lines)) or any(map(_is_empty, lines[n - 1 : n + 1])))
    spots += [Spot(line, prefix) for line in islice(gaps, _GAPS) for prefix in (step.spot.prefix, "")]
    return sorted(dict.fromkeys(spots), key=lambda spot: _strands_what_follows(spot, lines))


def _strands_what_follows(spot: Spot, lines: Sequence[str]) -> bool:
    """A photo further left than the text below it would end the list item or admonition that holds that text."""
    below = next(filterfalse(_is_empty, (lines[n] for n in range(spot.line, len(lines)))), "")
    return spot.cell is None and len(_margin(below).expandtabs(4)) > len(spot.prefix) + 3


def _margin(line: str) -> str:
    return line.removesuffix(line.lstrip(" \t>"))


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


def _is_empty(line: str) -> bool:
    return not line.strip(" \t\r\n>")


def _paragraphs(lines: Sequence[str], line: int, paragraphs: Sequence[tuple[str, str]]) -> str:
    """What goes below a line, with an empty line on each side where the page has none."""
    above, following = lines[line - 1] if line else "", "".join(lines[line : line + 1])
    newline = _ending(above) or _ending(lines[0]) or "\n"
    new = [part for prefix, markup in paragraphs for part in (prefix.rstrip(), prefix + markup)]
    if not _is_empty(following):
        new.append(min(_margin(following).rstrip(), new[-2], key=len))
    text = newline.join(new[1:] if _is_empty(above) else new)
    return newline + text if above and not _ending(above) else text + newline


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _in_cell(row: str, cell: int, markup: str) -> str:
    """At the end of the cell's text. A line without pipes is one cell."""
    start, stop = len(row) - len(row.lstrip(" \t>")), len(row.rstrip())
    ends = [found.start() for found in _PIPE.finditer(row) if found.start() > start]
    ends += [] if stop - 1 in ends else [stop]
    at = len(row[: ends[min(cell, len(ends) - 1)]].rstrip(" \t"))
    return f"{row[:at]} {markup}{row[at:]}"
