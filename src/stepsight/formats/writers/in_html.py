"""New photos in HTML: a paragraph beside the step's own, or a new line in its item or cell."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from stepsight.formats.pages.blocks import Link
from stepsight.formats.pages.elements import BLOCK
from stepsight.formats.sites.spelling import escaped
from stepsight.formats.writers.paragraphs import newline_at
from stepsight.formats.writers.photo_markup import filled, template_of
from stepsight.formats.writers.syntax import NewPhoto, Syntax, Way
from stepsight.guide import Spot, Step

_BLOCK_TAG = re.compile(rf"<(/?)({'|'.join(sorted(BLOCK))}|body|main|hr|pre|figcaption)(?=[\s/>])[^<>]*+>", re.I)
_HOLDS_ONLY_TEXT = re.compile(r"p|h\d|pre|figure", re.I)
_TAGS_TO_TRY = 4
_LOOKED_BACK = 10_000


class InHtml(Syntax):
    LINK = Link.HTML

    def ways(self, step: Step, photos: Sequence[NewPhoto]) -> Iterator[Way]:
        template = template_of(self.lines, self.photos, in_html=True)
        if self.file.suffix.lower() == ".xhtml" and not template.endswith("/>"):
            template = f"{template[:-1]} />"
        line_break = "<br />" if template.endswith("/>") else "<br>"
        for urls in self.paths(photos, self.LINK, escaped):
            named, newline = zip(urls, photos, strict=True), newline_at(self.lines, 0)
            images = [self.spelled(p, filled(template, url, p.path, p.alt)).replace("\n", newline) for url, p in named]
            for offset, gap in self._places(step):
                pieces = [_piece(image, gap, line_break) for image in images]
                way = [(Spot(0, offset=offset), piece) for piece in pieces]
                yield way
                yield [*way, (way[0][0], "<!-- -->")]  # keeps text from being a caption

    def insert(self, pieces: Iterable[tuple[Spot, str]]) -> str:
        written, done = [], 0
        for spot, markup in sorted(pieces, key=lambda piece: piece[0].offset or 0):
            written += [self._text[done : spot.offset], markup]
            done = spot.offset or 0
        return "".join([*written, self._text[done:]])

    @cached_property
    def _text(self) -> str:
        return "".join(self.lines)

    @cached_property
    def _returns(self) -> list[int]:
        """The reader's offsets count each CR LF as one character."""
        return [found.start() - count for count, found in enumerate(re.finditer("\r\n", self._text))]

    def _places(self, step: Step) -> Iterator[tuple[int, tuple[str, str] | None]]:
        """Each offset, with what goes before and after a paragraph there. None where the photo joins the text."""
        if step.spot is None or step.spot.offset is None:  # a step of JSON-LD
            return
        text, start = self._text, step.spot.offset + bisect_left(self._returns, step.spot.offset)
        if step.spot.above:
            for tag in list(_BLOCK_TAG.finditer(text, max(0, start - _LOOKED_BACK), start))[-1:]:
                is_own = not tag[1] and _HOLDS_ONLY_TEXT.fullmatch(tag[2])
                yield (tag.start(), ("", self._gap(tag.start()))) if is_own else (tag.end(), ("", ""))
        for tag in islice(_BLOCK_TAG.finditer(text, start), _TAGS_TO_TRY):
            if tag[1] and _HOLDS_ONLY_TEXT.fullmatch(tag[2]):
                ends_line = text[tag.end() : tag.end() + 100].lstrip(" \t").startswith(("\r", "\n"))
                yield tag.end(), (self._gap(start) * ends_line, "")
            elif tag[2].lower() != "figcaption":
                yield start + len(text[start : tag.start()].rstrip()), None
        yield len(text.rstrip()), None

    def _gap(self, offset: int) -> str:
        """A line end, and the indentation of the line at that offset."""
        line = re.split("[\r\n]", self._text[max(0, offset - _LOOKED_BACK) : offset])[-1]
        return newline_at(self.lines, 0) + line.removesuffix(line.lstrip(" \t"))


def _piece(image: str, gap: tuple[str, str] | None, line_break: str) -> str:
    is_block = _BLOCK_TAG.match(image)  # a figure that is being moved
    if gap is None:
        return image if is_block else line_break + image
    return gap[0] + (image if is_block else f"<p>{image}</p>") + gap[1]
