"""New photos in Markdown: paragraphs of their own, or the contents of a cell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse, islice

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.spelling import escaped
from stepsight.formats.writers.paragraphs import is_empty, margin, paragraphs_below
from stepsight.formats.writers.photo_markup import IMAGE, filled, template_of
from stepsight.formats.writers.syntax import NewPhoto, Syntax, Way
from stepsight.guide import Spot, Step

_PIPE = re.compile(r"(?<!\\)\|")
_GAPS = 4


class InMarkdown(Syntax):
    def ways(self, step: Step, photos: Sequence[NewPhoto]) -> Iterator[Way]:
        best, *others = _spots(step, self.lines)
        comment = "{/* */}" if self._is_mdx else "<!-- -->"  # keeps text from being a caption
        for template in dict.fromkeys([template_of(self.lines, self.photos), IMAGE]):
            for urls in self.paths(photos, Link.HTML if "<img" in template else Link.MARKUP, escaped):
                named = zip(urls, photos, strict=True)
                markups = [self.spelled(p, filled(template, url, p.path, p.alt)) for url, p in named]
                yield [(best, markup) for markup in markups]
                yield [(best, markup) for markup in (*markups, comment)]
                yield from ([(spot, markup) for markup in markups] for spot in others)

    def comment(self, words: str) -> str:
        return f"{{/* stepsight: {words} */}}" if self._is_mdx else super().comment(words)

    @property
    def _is_mdx(self) -> bool:
        return self.file.suffix.lower() == ".mdx"

    def insert(self, pieces: Iterable[tuple[Spot, str]]) -> str:
        written, below = ["", *self.lines], defaultdict(list)
        for spot, markup in pieces:
            if spot.cell is None:
                below[spot.line].append((spot.prefix, markup))
            else:
                written[spot.line] = _in_cell(written[spot.line], spot.cell, " ".join(markup.split("\n")))
        for line, paragraphs in below.items():
            written[line] += paragraphs_below(self.lines, line, paragraphs)
        return "".join(written)


def _spots(step: Step, lines: Sequence[str]) -> list[Spot]:
    """Where a new photo of the step could go, the best first. None of them cuts a paragraph or a table in two."""
    assert step.spot and step.line and step.end_line, "a step of a Markdown page knows its lines"
    spots = [step.spot]
    for line in (photo.line for photo in step.photos[-1:] if photo.line):
        spots.append(Spot(line, cell=-1))  # beside the last photo, or else above it
        if lines[line - 1].lstrip(" \t>").startswith(("![", "[![", "<img")):
            spots.append(Spot(line - 1, margin(lines[line - 1])))
    span = range(step.end_line, step.line - 2, -1)
    gaps = (n for n in span if n in (0, len(lines)) or any(map(is_empty, lines[n - 1 : n + 1])))
    spots += [Spot(line, prefix) for line in islice(gaps, _GAPS) for prefix in (step.spot.prefix, "")]
    return sorted(dict.fromkeys(spots), key=lambda spot: _strands_what_follows(spot, lines))


def _strands_what_follows(spot: Spot, lines: Sequence[str]) -> bool:
    """A photo further left than the text below it would end the list item or admonition that holds that text."""
    below = next(filterfalse(is_empty, (lines[n] for n in range(spot.line, len(lines)))), "")
    return spot.cell is None and len(margin(below).expandtabs(4)) > len(spot.prefix) + 3


def _in_cell(row: str, cell: int, markup: str) -> str:
    """At the end of the cell's text. A line without pipes is one cell."""
    start, stop = len(row) - len(row.lstrip(" \t>")), len(row.rstrip())
    ends = [found.start() for found in _PIPE.finditer(row) if found.start() > start]
    ends += [] if stop - 1 in ends else [stop]
    at = len(row[: ends[min(cell, len(ends) - 1)]].rstrip(" \t"))
    return f"{row[:at]} {markup}{row[at:]}"
