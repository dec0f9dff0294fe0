"""Which source a built page was made from, told by their words, their pictures' names and their paths."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PurePath
from urllib.parse import unquote

from stepsight.errors import InputError
from stepsight.formats.pages import source
from stepsight.formats.pages.blocks import Block, Document
from stepsight.formats.pages.readers import ANY_TEXT, PageReader
from stepsight.formats.pages.wording import PICTURE_ENDINGS
from stepsight.formats.sites.disk import folded

_WORD = re.compile(r"[^\W_]+")
_NAMED = re.compile(rf"(?<![\w%+@-])([\w%+@-]++)(?:\.[\w-]++){{0,3}}?\.(?:{PICTURE_ENDINGS})\b", re.I)
_FOLDERS_OWN = ("index", "readme")
_RARE_WORDS, _CANDIDATES = 30, 5
_COMMON = 200
"""A word or a name that more sources have tells none of them."""
_SHARED, _SHARED_PAIRS = 0.4, 5
_WEIGHT_OF_THE_PATH = 0.3

Pairs = frozenset[int]
"""Each two words that follow one another, as a hash."""


def words_of(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def pairs_of(words: list[str]) -> Pairs:
    return frozenset(map(hash, pairwise(words)))


def file_name(address: str) -> str:
    """Its last part, also where a query or a template holds it."""
    address = folded(unquote(address[-1000:]))
    named = re.findall(rf"""(?<![^/\\"'=:])[^/\\"'=:]*?\.(?:{PICTURE_ENDINGS}|\*)(?![\w-]|\.\w)""", address)
    return named[-1] if named else re.split(r"[/\\]", re.split("[?#]", address)[0])[-1]


def stems_of(name: str) -> Iterator[str]:
    """Those of the files that a build may have given this name, by adding a hash, a size or a number. Longest first."""
    stem = name.rpartition(".")[0] or name
    yield stem
    cuts = (found.start() for found in re.finditer(r"[._@-]|\d+$|\d$", stem[:200]) if found.start())
    yield from (stem[:cut] for cut in sorted(cuts, reverse=True))
    yield stem[:-1] if stem[-1:].isdecimal() else stem
    yield re.sub(r"^[0-9a-f]{6,}[._-]", "", stem)


class Source:
    def __init__(self, file: Path, text: str, reader: PageReader | None, is_asked_for: bool) -> None:
        self.file, self.text, self.reader, self.is_asked_for = file, text, reader, is_asked_for
        self.route = route_of(file)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(self.text))

    @cached_property
    def pairs(self) -> Pairs:
        return pairs_of(words_of(self.text))

    @cached_property
    def document(self) -> Document:
        """As far as it can be parsed."""
        for reader in filter(None, (self.reader, ANY_TEXT)):
            with suppress(InputError):
                return source.parse(self.text, self.file, reader)
        return Document()

    @cached_property
    def mentions(self) -> list[Block]:
        """The pictures that its reader finds, and any other name of a picture in it."""
        parsed = self.document.pictures
        if self.document.places or not self.reader:
            return parsed
        known = {file_name(block.shown.source).split(" ")[-1] for block in parsed}
        with suppress(InputError):
            named = source.parse(self.text, self.file, ANY_TEXT).pictures
            return parsed + [block for block in named if file_name(block.shown.source) not in known]
        return parsed


class Sources:
    def __init__(self, sources: Iterable[Source]) -> None:
        self.all = list(sources)
        self._by_word: dict[str, list[Source]] = defaultdict(list)
        self._by_route: dict[tuple[str, ...], list[Source]] = defaultdict(list)
        self._by_picture: dict[str, list[Source]] = defaultdict(list)
        for own in self.all:
            for word in set(words_of(own.text)):
                self._by_word[word].append(own)
            for stem in {folded(unquote(stem)) for stem in _NAMED.findall(own.text)}:
                self._by_picture[stem.split(" ")[-1]].append(own)
            for length in (1, 2, 3):
                self._by_route[own.route[-length:]].append(own)

    def of_page(self, path: str, words: list[str], of_pictures: list[str]) -> tuple[Source, float] | None:
        """With a score by which the likeliest of a source's several built pages can be told.

        `of_pictures` are the words of its pictures' names and alt texts, which may be all that a gallery has.
        """
        is_gallery, words = len(of_pictures) > max(len(words), _SHARED_PAIRS), words + of_pictures
        route, pairs, votes = route_of(PurePath(path)), pairs_of(words), Counter[Source]()
        held = [self._by_word[word] for word in sorted(set(words)) if word in self._by_word]
        for holders in heapq.nsmallest(_RARE_WORDS, held, key=len):
            votes.update(dict.fromkeys(holders[:_COMMON], 1 / len(holders)))
        at_the_top = [own for own in self.all if own.file.stem.lower().strip("_") in _FOLDERS_OWN] if not route else []
        by_route = (self._by_route.get(route[-length:], []) for length in (3, 2, 1))
        nearest = sorted(at_the_top, key=lambda own: len(own.route))[: 4 * _CANDIDATES]
        candidates = [
            *(own for own, _ in votes.most_common(_CANDIDATES)),
            *next(filter(None, by_route), nearest)[:_COMMON],
        ]
        scores = {}
        for own in dict.fromkeys(candidates):
            shared, agreement = len(pairs & own.pairs), _agreement(route, own)
            is_contained = shared >= max(_SHARED_PAIRS, _SHARED * min(len(pairs), len(own.pairs)))
            is_contained |= is_gallery and len(own.words.intersection(words)) >= 2 * _SHARED * len(set(words))
            if is_contained or (agreement >= 0.5 and (shared or len(pairs) < _SHARED_PAIRS or own.reader)):
                likeness = 2 * shared / (len(pairs) + len(own.pairs) + 1)
                likeness += len(own.words.intersection(words)) / len(set(words)) if is_gallery else 0
                scores[own] = likeness + _WEIGHT_OF_THE_PATH * agreement
        return max(scores.items(), key=lambda entry: entry[1], default=None)

    def naming(self, address: str, fits: Callable[[Source], float]) -> Source | None:
        """Of those that name the picture, the one that fits best, if that is well enough."""
        named = (self._by_picture.get(stem.split(" ")[-1], []) for stem in stems_of(file_name(address)))
        best = max(next(filter(None, named), [])[:_COMMON], key=fits, default=None)
        return best if best and fits(best) >= _SHARED else None


def route_of(path: PurePath) -> tuple[str, ...]:
    """The parts of a path as an address would have them: without endings, dates, numbers for order, and "index"."""
    stem, *marks = path.name.split(".")[:-1] or [path.name]
    parts = (
        [*path.parent.parts, stem]
        if all(len(mark) < 6 and mark[:1].isalpha() for mark in marks)
        else [*path.parent.parts, path.stem]
    )
    plain = ("".join(words_of(re.sub(r"^(?:\d+[-_. ]+)+(?=\D)", "", part))) for part in parts)
    return tuple(part for part in plain if part and part not in _FOLDERS_OWN)


def _agreement(route: tuple[str, ...], own: Source) -> float:
    """From 0 to 1, and at least a half if the two end alike. A language may be a folder or a mark in the name."""
    if not route:
        return 0.5 + 0.5 / (1 + len(own.route)) if own.file.stem.lower().strip("_").startswith(_FOLDERS_OWN) else 0
    marks = own.file.name.lower().split(".")[1:-1]
    shared = len(set(route) & {*own.route, *marks}) / (len(set(route)) + sum(mark not in route for mark in marks))
    return 0.5 * (route[-1:] == own.route[-1:]) + 0.49 * shared + 0.01 / (1 + len(own.route))
