"""How far a heading is spelt like a step's text, with no encoder."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from stepsight.features.encoder import Array

WORD = re.compile(r"[^\W\d_]+")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|s)$")
_TEXTS_KEPT = 1024


def stems(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in WORD.findall(text.lower())}


@lru_cache(_TEXTS_KEPT)
def letter_runs(text: str) -> set[str]:
    """They match other forms of a word, words run together, and languages without spaces."""
    return {f" {word} "[n : n + 4] for word in set(WORD.findall(text.lower())) for n in range(len(word) - 1)}


def overlap(headings: Sequence[str], texts: Sequence[str], terms: Callable[[str], set[str]]) -> Array:
    """[headings, texts]: the share of a heading's terms that a text has. Those that few texts have count most."""
    of_texts = [terms(text) for text in texts]
    counts = Counter(term for own in of_texts for term in own)
    rarity = {term: math.log(1 + len(texts) / count) / math.log(1 + len(texts)) for term, count in counts.items()}
    return np.array(
        [
            [math.fsum(rarity[term] for term in own & text) / (len(own) + 1) for text in of_texts]
            for own in map(terms, headings)
        ]
    )
