"""What a picture's file name says: its words, and its place in a numbered series."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from stepsight.features.encoder import Array
from stepsight.guide import Photo

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_]+")
_SAYS_NOTHING = """a an and at by for from in into is it of on or the this to with you your alt text image img imgp dsc
dscn pxl pic picture photo fig figure screen shot screenshot capture step new copy small large scaled png jpg jpeg"""
_LETTERS_OF_A_STEM = 6
_STEM = re.compile(r"(?s)^(?:[^?#]*/)?([^/?#.]*).*")
_HASH = re.compile(r"(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{16}|[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-", re.I)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    words = (word.casefold() for word in _WORD.findall(text) if len(word) > 1)
    return frozenset(_ENDING.sub("", word)[:_LETTERS_OF_A_STEM] for word in words)


_EMPTY = _stems(_SAYS_NOTHING)


def words_of(text: str) -> frozenset[str]:
    """Roughly stemmed, and without those that any picture could have."""
    return _stems(text) - _EMPTY


def stem_of(photo: Photo) -> str:
    if photo.path:
        return photo.path.stem
    return "" if photo.data is not None else unquote(_STEM.sub(r"\1", photo.name[:2000]))


def description_of(photo: Photo) -> str:
    """Its alt text and caption. Editors fill in the file's name, which adds nothing."""
    return " ".join(text for text in (photo.alt, photo.caption) if text and not re.search(r"\.[a-z]{3,4}$", text, re.I))


class Vocabulary:
    """Weighs a word by how few of some texts have it: what all the names of a folder share tells none apart."""

    def __init__(self, texts: Iterable[str]) -> None:
        sets = [words_of(text) for text in texts]
        self._texts, self._counts = len(sets), Counter(word for words in sets for word in words)

    def share(self, name: str, text: str) -> float:
        """How much of `name` is found in `text`, from 0 to below 1. A single word counts for less than several."""
        return float(self.shares([name], [text])[0, 0])

    def shares(self, names: Sequence[str], texts: Sequence[str]) -> Array:
        """[names, texts]"""
        holders = defaultdict(list)
        for column, text in enumerate(texts):
            for word in words_of(text):
                holders[word].append(column)
        shares = np.zeros((len(names), len(texts)))
        for row, name in zip(shares, names, strict=True):
            weights = {word: self._weight(word) for word in sorted(words_of(name))}
            for word in weights.keys() & holders.keys():
                row[holders[word]] += weights[word]
            row /= sum(weights.values()) + 0.5
        return shares

    def _weight(self, word: str) -> float:
        return math.log((self._texts + 1) / max(self._counts[word], 1)) / math.log(self._texts + 2)


def telling_words(pictures: Sequence[str], texts: Sequence[str]) -> Array:
    """[pictures, texts], from 0 to below 1. A word tells most if one picture and one text have it, and no others."""
    shown, holders = [words_of(own) for own in pictures], defaultdict(list)
    for column, text in enumerate(texts):
        for word in words_of(text):
            holders[word].append(column)
    counts, sums = Counter(word for own in shown for word in own), np.zeros((len(pictures), len(texts)))
    for row, own in zip(sums, shown, strict=True):
        for word in sorted(own & holders.keys()):
            row[holders[word]] += 1 / math.sqrt(counts[word] * len(holders[word]))
    return sums / (sums.max(1, keepdims=True) + 1)


class Numbered(NamedTuple):
    series: str
    """The name without its numbers."""
    numbers: tuple[int, ...]

    def follows(self, other: "Numbered") -> bool:
        """Directly: one of its numbers is one higher, and the others are the same."""
        if self.series != other.series or len(self.numbers) != len(other.numbers):
            return False
        return [a - b for a, b in zip(self.numbers, other.numbers, strict=True) if a != b] == [1]


def numbered(stem: str) -> Numbered:
    """Only the start up to the first number names the series, since 03-solder is followed by 04-trim."""
    if _HASH.search(stem):
        return Numbered(stem, ())
    series = re.split(r"\d", stem, maxsplit=1)[0]
    return Numbered(series.casefold(), tuple(int(number) for number in re.findall(r"\d{1,18}", stem)))
