"""Tables for the terminal, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def one_line(text: object) -> str:
    """With control characters spelled out, so that a name cannot break the line or steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def shorten(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width - 1].rstrip()}…"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> Table:
    """A header that starts with ">" aligns its column to the right."""
    drawn = Table(title=Text(one_line(title), "bold") if title else None, title_justify="left", box=box.SIMPLE_HEAD)
    for header in headers:
        drawn.add_column(
            Text(header.lstrip(">")), justify="right" if header.startswith(">") else "left", overflow="fold"
        )
    for row in rows:
        drawn.add_row(*(cell if isinstance(cell, Text) else Text(one_line(cell)) for cell in row))
    return drawn
