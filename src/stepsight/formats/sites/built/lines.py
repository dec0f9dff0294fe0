"""Where in its source each text and picture of a built page stands."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from stepsight.formats.pages.blocks import Block, Kind
from stepsight.formats.pages.elements import VARIANT
from stepsight.formats.pages.front_matter import FRONT_MATTER
from stepsight.formats.sites.built.sources import Source, file_name, stems_of, words_of

_WORDS_COMPARED, _STARTS_TRIED, _PLACES_KEPT = 4, 6, 20


def lines_of_texts(blocks: Sequence[Block], source: Source) -> dict[Block, int]:
    """Of those whose words are found. The longest run that keeps both orders wins, so a table of contents does not."""
    words, lines = [], []
    for number, line in enumerate(source.text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        words += (own := words_of(line))
        lines += [number] * len(own)
    places: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for place, pair in enumerate(pairwise([*words, ""])):
        places[pair].append(place)
        places[pair[:1]].append(place)
    ends: list[int] = []
    runs: list[tuple[Block, int, object]] = []  # for each length: the last block, its place, and the run before it
    for block in blocks:
        for place in reversed(_places_of(words_of(block.text), words, places)) if block.kind is not Kind.PHOTO else ():
            length = bisect_left(ends, place)
            if length == len(ends) or ends[length] != place:
                ends[length : length + 1] = [place]
                runs[length : length + 1] = [(block, place, runs[length - 1] if length else None)]
    found, run = {}, runs[-1] if runs else None
    while run:
        block, place, run = run  # type: ignore[assignment]
        found[block] = lines[place]
    return found


def _places_of(own: list[str], words: list[str], places: dict[tuple[str, ...], list[int]]) -> list[int]:
    """A link's address may part the first words in the source, so later ones are tried too."""
    for start in range(min(_STARTS_TRIED, max(1, len(own) - _WORDS_COMPARED + 1))):
        wanted = own[start : start + _WORDS_COMPARED]
        found = [n for n in places.get(tuple(wanted[:2]), ())[:2000] if words[n : n + len(wanted)] == wanted]
        if whole := [n for n in found if words[n : n + len(own) - start] == own[start:]] or found:
            return whole[:_PLACES_KEPT]
    return []


class Mentions:
    """Gives each built picture the place where its source names it, and each such place once if it can."""

    def __init__(self, source: Source) -> None:
        self._source, self.taken = source, set[Block]()
        self._by_stem: dict[str, list[Block]] = defaultdict(list)
        self._by_alt: dict[str, list[Block]] = defaultdict(list)
        for mention in source.mentions:
            self._by_stem[next(stems_of(file_name(mention.shown.source)))].append(mention)
            self._by_alt[" ".join(words_of(mention.shown.alt or ""))].append(mention)

    def by_name(self, picture: Block, after: int, before: int) -> Block | None:
        """`after` and `before` are the lines of the texts around it."""
        name, alt = file_name(picture.shown.source), " ".join(words_of(picture.shown.alt or ""))
        named = next(filter(None, map(self._by_stem.get, stems_of(name))), [])
        described = self._by_alt.get(alt, []) if alt else []
        own = set(map(id, described))
        candidates = (described if len(described) == 1 else [m for m in named if id(m) in own]) or named or described

        def fit(mention: Block) -> tuple[object, ...]:
            line = self.line_of(mention)
            is_in_place, is_alike = after <= line <= before, file_name(mention.shown.source) == name
            return mention not in self.taken, is_in_place, is_alike, -max(after - line, line - before, 0), -line

        return self._take(max(candidates, key=fit, default=None), picture)

    def by_place(self, picture: Block, after: int, before: int) -> Block | None:
        """For a picture that the build has renamed or embedded: the first between those texts that is still free."""
        shown = (m for m in self._source.mentions if m.shown.ornament not in (VARIANT, FRONT_MATTER, "script"))
        return self._take(
            next((m for m in shown if m not in self.taken and after <= self.line_of(m) <= before), None), picture
        )

    def line_of(self, mention: Block) -> int:
        return self._source.document.place_of(mention.line)[0] or 1

    def _take(self, mention: Block | None, picture: Block) -> Block | None:
        if mention and (picture.shown.ornament != VARIANT or mention.shown.ornament == VARIANT):
            self.taken.add(mention)
        return mention
