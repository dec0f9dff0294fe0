"""`vlm`: the judge alone, with no training and no local model. There is nothing to weigh, so it takes no exam."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stepsight.align.arrays import NEVER, joined, log_normalised
from stepsight.align.chain import log_partition
from stepsight.errors import StepsightError
from stepsight.features.encoder import Array
from stepsight.features.judge.proofreading import PageContent, Verdict
from stepsight.features.judge.request import READABLE
from stepsight.features.judge.session import Session
from stepsight.features.store import Content, Features, Need, Picture
from stepsight.models.base import AffinityModel, Evidence, ModelOptions, Reading
from stepsight.models.judged.asking import NOTHING_LEFT, Hearing, ask, ask_about_page
from stepsight.models.judged.fusion import log_weights
from stepsight.models.puzzle import Instruction, Puzzle

VLM = "vlm"
_SAME_STEP = -4.0  # a question's items are from different steps, unless the judge is sure that they are not


class Vlm(AffinityModel):
    def __init__(self, options: ModelOptions | None = None, session: Session | None = None) -> None:
        super().__init__(options)
        if session is None:
            raise StepsightError("vlm is the judge alone, so it needs --judge URL or --judge-answers FILE")
        self.session = session
        self._unjudged: set[Puzzle] = set()

    def needs(self, puzzle: Puzzle) -> list[Need]:
        return self.affinity_needs(puzzle.steps, puzzle.contents)

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> list[Need]:
        return [(READABLE, item) for item in items if isinstance(item, Picture)]

    def affinity(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        return log_weights(ask(self.session, steps, items, features).chances)

    def evidence(
        self, steps: Sequence[Instruction], pictures: Sequence[Picture], features: Features, reading: Reading
    ) -> Evidence:
        hearing = ask(self.session, steps, pictures, features)
        said = tuple(map(hearing.opinions.get, pictures))
        return replace(Evidence.of(log_weights(hearing.chances)), judged=hearing.complete, opinions=said)

    def trust(self, features: Features) -> float:
        return 1.0

    def verdicts(self, content: PageContent, features: Features) -> dict[int, Verdict] | None:
        return ask_about_page(self.session, content, features, NOTHING_LEFT)

    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        def hearings() -> list[Hearing]:
            return [ask(self.session, puzzle.steps, puzzle.contents, features) for puzzle in puzzles]

        self.session.rehearse(hearings, features)
        heard = list(zip(puzzles, hearings(), strict=True))
        self._unjudged |= {puzzle for puzzle, hearing in heard if not hearing.complete}
        return [
            sequence_scores(puzzle, hearing.chances) if hearing.complete else np.full(len(puzzle.choices), np.nan)
            for puzzle, hearing in heard
        ]

    def was_judged(self, puzzle: Puzzle) -> bool:
        return puzzle not in self._unjudged


def sequence_scores(puzzle: Puzzle, chances: Array) -> Array:
    """For each choice, the log-chance that its items all belong to the guide, in that order."""
    at_steps = log_normalised(log_weights(chances))[:, :-1]
    fit = joined(at_steps, np.full((len(at_steps), 1), NEVER))
    contents = puzzle.contents
    sequences = np.array([list(map(contents.index, sequence)) for sequence in puzzle.sequences])
    return log_partition(fit[sequences], np.tile([_SAME_STEP, 0], (sequences.shape[1] + 1, 1)))
