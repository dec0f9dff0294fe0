"""Two ways to answer that take no training and no encoder, for `audit`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from PIL import Image

from stepsight.align.arrays import NEVER
from stepsight.align.chain import log_partition
from stepsight.features.encoder import Array, Arrays, Encoder, Runtime
from stepsight.features.store import Features
from stepsight.models.base import Model
from stepsight.models.hasty_student import HastyStudent
from stepsight.models.puzzle import Puzzle
from stepsight.models.spelling import letter_runs, overlap
from stepsight.question import VISUAL_TASKS, Task

_SIDE, _LEVELS = 64, 8
_SHARPNESS = 10.0  # chosen on questions drawn from training recipes
_SAME_STEP = -8.0  # headings share a step only if the guide has too few


class _Histogram(Encoder[Image.Image]):
    """Gives `vector`: the root of each colour's share, so that cosines are Bhattacharyya coefficients."""

    preprocessing = "rgb-1"
    decode_at_least = _SIDE

    @cached_property
    def key(self) -> str:
        return f"{self.name} {self.preprocessing}"

    def preprocess(self, given: Image.Image) -> Array:
        return np.asarray(given.resize((_SIDE, _SIDE), Image.Resampling.BOX)).reshape(-1, 3)

    def encode(self, batch: Sequence[Array]) -> list[Arrays]:
        counts = (np.histogramdd(pixels, _LEVELS, [(0, 256)] * 3)[0].ravel() for pixels in batch)
        return [{"vector": np.sqrt(own / own.sum()).astype(np.float32)} for own in counts]


class ColourHistogram(HastyStudent):
    """The Hasty Student, knowing only the photos' colours."""

    tasks = VISUAL_TASKS

    def __init__(self) -> None:
        super().__init__()
        self._photos = _Histogram("colour histogram", Runtime())


class OrderedWordOverlap(Model):
    """Sums, over the alignments of the headings to steps in order, how far each is spelt like its step."""

    tasks = frozenset({Task.TEXTUAL_CLOZE})

    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        return list(map(self._scores, puzzles))

    def _scores(self, puzzle: Puzzle) -> Array:
        texts = [step.words for step in puzzle.steps]
        shared = np.array([overlap([*map(str, headings)], texts, letter_runs) for headings in puzzle.sequences])
        fit = np.pad(_SHARPNESS * shared, ((0, 0), (0, 0), (0, 1)), constant_values=NEVER)
        return log_partition(fit, np.tile([_SAME_STEP, 0], (len(puzzle.items) + 1, 1)))
