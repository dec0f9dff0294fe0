"""What is said, as evidence of the step. It compares words, so the narration must be in the guide's language."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stepsight.align.chain import best_alignment
from stepsight.features.encoder import Array
from stepsight.formats.media.subtitles import Cue
from stepsight.models.puzzle import Instruction
from stepsight.placing.video.footage import Footage

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]+)")
_STEM = 5  # letters, so that "whisking" meets "whisk"
_FROM_THE_STEP = 0.35  # of the guide's words that a narrator says: the share that comes from the step at hand
_WEIGHT = 0.7  # words come in phrases, so they are not as many witnesses as they seem
_SHORT_STEP = 10  # terms added to each step, or one of three words would claim them too strongly
_SUREST = 8.0
_TURN_GAPS = np.array([0.0, -0.5, -2.0])


class Narration:
    def __init__(self, footage: Footage, steps: Sequence[Instruction]) -> None:
        self._footage, self._steps = footage, len(steps)
        self._shares: dict[str, dict[int, float]] = defaultdict(dict)
        """For each term, its share of the words of each step that has it."""
        for index, counts in enumerate(Counter(terms(step.words)) for step in steps):
            total = counts.total() + _SHORT_STEP
            for term, count in counts.items():
                self._shares[term][index] = count / total
        self._said = [(reel, cue, self._log_ratios(cue)) for reel in footage.reels for cue in reel.cues]

    def turns(self) -> list[int]:
        """The samples at which the words alone go on to a later step."""
        telling = [(reel, cue, ratios) for reel, cue, ratios in self._said if ratios.any()]
        if not telling:
            return []
        fit = np.array([[*ratios, -_SUREST] for _, _, ratios in telling])
        steps = best_alignment(fit, np.tile(_TURN_GAPS, (len(fit) + 1, 1)))
        at_steps = [
            (reel, cue, step) for (reel, cue, _), step in zip(telling, steps, strict=True) if step < self._steps
        ]
        turns = pairwise(at_steps)
        return [self._footage.sample_at(reel, cue.start) for before, (reel, cue, step) in turns if step > before[2]]

    def log_weights(self, stretches: Sequence[range]) -> Array:
        """[stretches, steps + 1], to add to a fit. Words that fit no step speak for none."""
        footage, weights = self._footage, np.zeros((len(stretches), self._steps + 1))
        starts, ends = footage.times[[own[0] for own in stretches]], footage.ends[[own[-1] for own in stretches]]
        firsts = np.array([own[0] for own in stretches])
        for reel, cue, ratios in self._said:
            length = max(cue.end - cue.start, 0.1)
            shares = (np.minimum(ends, cue.start + length) - np.maximum(starts, cue.start)).clip(0) / length
            shares *= (reel.samples.start <= firsts) & (firsts < reel.samples.stop)
            weights[shares > 0, :-1] += shares[shares > 0, None] * ratios
        # However long a scene, its words do not make the picture count for nothing.
        spread = np.abs(weights).max(1, keepdims=True)
        return weights * _SUREST / np.maximum(spread, _SUREST)

    def _log_ratios(self, cue: Cue) -> Array:
        """[steps]: how much likelier its words are at each step than anywhere in the guide."""
        ratios = np.zeros(self._steps)
        for term in set(terms(cue.text)) & self._shares.keys():
            shares = np.zeros(self._steps)
            shares[list(self._shares[term])] = list(self._shares[term].values())
            ratios += np.log(1 - _FROM_THE_STEP + _FROM_THE_STEP * shares / shares.mean())
        return _WEIGHT * ratios


def terms(text: str) -> list[str]:
    """Stems and numbers; in a script without spaces, each pair of characters. The shortest words tell nothing."""
    found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return [pair or word.removesuffix("s")[:_STEM] for pair, word in found if pair or len(word) > 2 or word.isdecimal()]
