"""Which step some words speak for, be they heard or read. They must be in the guide's language."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from stepsight.features.encoder import Array
from stepsight.models.puzzle import Instruction

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]+)")
_STEM = 5  # letters, so that "whisking" meets "whisk"
_FROM_THE_STEP = 0.35  # of the guide's words that a narrator says: the share that comes from the step at hand
_WEIGHT = 0.7  # words come in phrases, so they are not as many witnesses as they seem
_SHORT_STEP = 10  # terms added to each step, or one of three words would claim them too strongly


class Vocabulary:
    def __init__(self, steps: Sequence[Instruction]) -> None:
        self._steps = len(steps)
        self._shares: dict[str, dict[int, float]] = defaultdict(dict)
        """For each term, its share of the words of each step that has it."""
        for index, counts in enumerate(Counter(terms(step.words)) for step in steps):
            total = counts.total() + _SHORT_STEP
            for term, count in counts.items():
                self._shares[term][index] = count / total

    def log_ratios(self, given: set[str]) -> Array:
        """[steps]: how much likelier these terms are at each step than anywhere in the guide."""
        ratios = np.zeros(self._steps)
        for term in sorted(given & self._shares.keys()):
            shares = np.zeros(self._steps)
            shares[list(self._shares[term])] = list(self._shares[term].values())
            ratios += np.log(1 - _FROM_THE_STEP + _FROM_THE_STEP * shares / shares.mean())
        return _WEIGHT * ratios


def capped(weights: Array, most: float) -> Array:
    """Scales each row down to that. However many the words, the picture still counts."""
    return weights * most / np.maximum(np.abs(weights).max(1, keepdims=True), most)


def terms(text: str) -> list[str]:
    """Stems and numbers; in a script without spaces, each pair of characters. The shortest words tell nothing."""
    found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return [pair or word.removesuffix("s")[:_STEM] for pair, word in found if pair or len(word) > 2 or word.isdecimal()]
