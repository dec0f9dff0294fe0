"""New photos in AsciiDoc: block macros, joined by a `+` to their step's list item, or inline ones in a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from stepsight.formats.pages.asciidoc import IN_ITEM, IN_TABLE
from stepsight.formats.writers.paragraphs import lines_below, newline_at, paragraphs_below
from stepsight.formats.writers.photo_markup import as_text
from stepsight.formats.writers.syntax import UNCONFIRMED, NewPhoto, Syntax, Way
from stepsight.guide import Spot, Step

_LOOKS = re.compile(r"""\b(?:width|scaledwidth|pdfwidth|align|role)=(?:"[^"]*"|[\w%.-]+)""")
_NOT_IN_A_PATH = re.compile(r"""[\[\]{}#?%|\\:@$"<>&*]|[^\S ]|[\x00-\x1f]""")  # Antora would not undo an escape
_NO_TEXT = re.compile(r"(?:[|!]={3,})?\s*")
_ABOVE_A_BLOCK = re.compile(r"\[.*\]\s*|\.[^\s.].*\s*")


class InAsciiDoc(Syntax):
    COMMENT, MARKS_ABOVE = "// {}", True

    def spelled(self, photo: NewPhoto, markup: str) -> str:
        if photo.markup:
            return re.sub("^image::?", "image::" if markup.startswith("image::") else "image:", photo.markup)
        return f"{self.comment(UNCONFIRMED)}\n{markup}" if photo.doubtful else markup

    def can_name(self, file: Path) -> bool:
        return not _NOT_IN_A_PATH.search(self.path_to(file, self.LINK) or "?")

    def ways(self, step: Step, photos: Sequence[NewPhoto]) -> Iterator[Way]:
        assert step.spot and step.end_line, "a step of such a page knows its lines"
        looks = Counter(tuple(_LOOKS.findall(self.lines[p.line - 1][:2000])) for p in self.photos if p.line)
        line, prefix = step.end_line if step.spot.cell is not None else step.spot.line, step.spot.prefix
        while 0 < line < min(step.end_line, len(self.lines)) and _ABOVE_A_BLOCK.fullmatch(self.lines[line - 1]):
            line -= 1  # attributes and a title stay with their block
        spots = [
            self._spot(line, IN_TABLE if step.spot.cell is not None else prefix),
            self._spot(step.end_line, prefix),
        ]
        for paths in self.paths(photos, self.LINK):
            lists = [",".join([_alt(photo.alt), *max(looks, key=looks.__getitem__, default=())]) for photo in photos]
            for spot in dict.fromkeys(spots):
                macro = "image:" if spot.prefix == IN_TABLE else "image::"
                named = zip(photos, paths, lists, strict=True)
                way = [(spot, self.spelled(photo, f"{macro}{path}[{own}]")) for photo, path, own in named]
                yield way
                yield from [[*way, (spot, "//")]] * (not spot.prefix)  # keeps text from being a caption

    def _spot(self, line: int, prefix: str) -> Spot:
        """In a table the photo joins the last line of text, though the step runs on to the table's end."""
        line = min(line, len(self.lines))
        while prefix == IN_TABLE and line > 1 and _NO_TEXT.fullmatch(self.lines[line - 1]):
            line -= 1
        return Spot(line, prefix)

    def insert(self, pieces: Iterable[tuple[Spot, str]]) -> str:
        written, below = ["", *self.lines], defaultdict(list)
        attached: dict[int, list[str]] = defaultdict(list)
        for spot, markup in pieces:
            if spot.prefix == IN_TABLE:
                text = written[spot.line].rstrip()
                gap = "\n" if markup.startswith("//") or "\n" in markup else " "
                new = (gap + markup).replace("\n", newline_at(self.lines, spot.line))
                written[spot.line] = f"{text}{new}{written[spot.line][len(text) :]}"
            elif spot.prefix == IN_ITEM:
                attached[spot.line] += ["+", *markup.split("\n")]
            else:
                below[spot.line].append(("", markup))
        for line, continuation in attached.items():
            written[line] += lines_below(self.lines, line, continuation)
        for line, paragraphs in below.items():
            written[line] += paragraphs_below(self.lines, line, paragraphs)
        return "".join(written)


def _alt(words: str) -> str:
    text = as_text(" ".join(words.split())).replace("+", "&#43;")
    return f'"{text}"' if re.search("[,=']", text) else text
