"""What is said, as evidence of the step."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stepsight.align.chain import best_alignment
from stepsight.features.encoder import Array
from stepsight.models.puzzle import Instruction
from stepsight.placing.video.footage import Footage
from stepsight.placing.video.vocabulary import Vocabulary, capped, terms

_SUREST = 8.0
_TURN_GAPS = np.array([0.0, -0.5, -2.0])


class Narration:
    def __init__(self, footage: Footage, steps: Sequence[Instruction]) -> None:
        self._footage, self._steps = footage, len(steps)
        vocabulary = Vocabulary(steps)
        self._said = [
            (reel, cue, vocabulary.log_ratios(set(terms(cue.text)))) for reel in footage.reels for cue in reel.cues
        ]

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
        return capped(weights, _SUREST)
