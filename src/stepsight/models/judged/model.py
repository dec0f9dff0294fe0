"""A local model whose scores a judge's answers are added to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from stepsight.align.arrays import log_normalised
from stepsight.align.assignment import log_assignment
from stepsight.align.chain import log_marginals
from stepsight.features.encoder import Array
from stepsight.features.judge.exam import grade_of
from stepsight.features.judge.proofreading import PageContent, Verdict
from stepsight.features.judge.request import READABLE
from stepsight.features.judge.session import Session
from stepsight.features.store import Content, Features, Need, Picture
from stepsight.models.base import AffinityModel, Evidence, Model, Reading
from stepsight.models.judged import fusion
from stepsight.models.judged.asking import ONLY_LOCAL, Hearing, ask, ask_about_page
from stepsight.models.judged.vlm import Vlm, sequence_scores
from stepsight.models.puzzle import Instruction, Puzzle


class JudgedModel(Model):
    def __init__(self, local: Model, session: Session, weights: fusion.Weights = fusion.WEIGHTS) -> None:
        super().__init__(local.options)
        self.local, self.session, self.weights = local, session, weights
        self.tasks, self.reads_step_photos = local.tasks, local.reads_step_photos
        self._unjudged: set[Puzzle] = set()

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        return [*self.local.needs(puzzle), *((READABLE, item) for item in puzzle.contents if isinstance(item, Picture))]

    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        expected = [self._expected(puzzle, features) for puzzle in puzzles]

        def hearings() -> list[Hearing | None]:
            both = zip(puzzles, expected, strict=True)
            return [self._hearing(puzzle.steps, puzzle.contents, features, chances) for puzzle, chances in both]

        self.session.rehearse(hearings, features)
        scores = list(self.local.choice_scores(puzzles, features))
        for index, (puzzle, hearing) in enumerate(zip(puzzles, hearings(), strict=True)):
            if hearing:
                share = self.trust(features) * self.weights.questions
                scores[index] = scores[index] + share * sequence_scores(puzzle, hearing.chances)
            else:
                self._unjudged.add(puzzle)
        return scores

    def was_judged(self, puzzle: Puzzle) -> bool:
        return puzzle not in self._unjudged

    def trust(self, features: Features) -> float:
        return grade_of(self.session, features).trust

    def _hearing(
        self, steps: Sequence[Instruction], items: Sequence[Content], features: Features, expected: Array
    ) -> Hearing | None:
        """None unless the judge has passed its exam and answered in full."""
        if not self._may_ask(features):
            return None
        hearing = ask(self.session, steps, items, features, expected)
        return hearing if hearing.complete and self.trust(features) else None

    def _may_ask(self, features: Features) -> bool:
        """A batch holds the exam and the guides together, since each round takes hours."""
        if (grade := grade_of(self.session, features)).failure:
            self.session.report(grade.failure, ONLY_LOCAL)
        return bool(grade.trust or grade.is_pending)

    def _expected(self, puzzle: Puzzle, features: Features) -> Array:
        """A model that only answers questions expects every step alike."""
        return np.full((len(puzzle.contents), len(puzzle.steps)), 1 / len(puzzle.steps))


class JudgedAffinityModel(JudgedModel, AffinityModel):
    local: AffinityModel
    _last_roll: tuple[object, Array] | None = None

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> Iterable[Need]:
        return [*self.local.affinity_needs(steps, items), *((READABLE, i) for i in items if isinstance(i, Picture))]

    def affinity(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        """The local model's: this serves illustrations, for which nothing is sent."""
        return self.local.affinity(steps, items, features)

    def evidence(
        self, steps: Sequence[Instruction], pictures: Sequence[Picture], features: Features, reading: Reading
    ) -> Evidence:
        """A published guide goes to the judge only through `review`, so that `check` asks about it once."""
        local = self.local.evidence(steps, pictures, features, reading)
        if reading is Reading.PUBLISHED:
            return local
        # One roll may be read in two ways. Were it split in two ways as well, it would be paid for twice.
        if self._last_roll is None or self._last_roll[0] != (tuple(steps), tuple(pictures)):
            self._last_roll = (tuple(steps), tuple(pictures)), _aligned(local, reading)
        return self._with_judge(local, self._last_roll[1], steps, pictures, features, self.weights)

    def review(
        self, steps: Sequence[Instruction], placed: Sequence[tuple[int, Picture]], features: Features
    ) -> Evidence:
        """For a guides file. The judge is not told where the pictures stand, which only keeps neighbours together."""
        pictures, at = [picture for _, picture in placed], np.eye(len(steps))[[step for step, _ in placed]]
        local = self.local.evidence(steps, pictures, features, Reading.PUBLISHED)
        return self._with_judge(local, at + _at_steps(local.fit), steps, pictures, features, self.weights.for_published)

    def verdicts(self, content: PageContent, features: Features) -> dict[int, Verdict] | None:
        """On a page's pictures, by their place in `content`. None if it was not judged."""
        if not self._may_ask(features):
            return None
        verdicts = ask_about_page(self.session, content, features)
        return verdicts if self.trust(features) else None

    def _with_judge(
        self,
        local: Evidence,
        expected: Array,
        steps: Sequence[Instruction],
        pictures: Sequence[Picture],
        features: Features,
        weights: fusion.Weights,
    ) -> Evidence:
        if not (hearing := self._hearing(steps, pictures, features, expected)):
            return replace(local, judged=False)
        trust = self.trust(features)
        opinions = map(hearing.opinions.get, pictures)
        said = tuple(o and replace(o, contradiction_chance=trust * o.contradiction_chance) for o in opinions)
        return replace(fusion.fused(local, hearing.chances, trust, weights), judged=True, opinions=said)

    def _expected(self, puzzle: Puzzle, features: Features) -> Array:
        features.prepare(self.local.affinity_needs(puzzle.steps, puzzle.contents))
        return _at_steps(np.asarray(self.local.affinity(puzzle.steps, puzzle.contents, features)))


PageJudge = JudgedAffinityModel | Vlm


def apart(model: AffinityModel | None) -> tuple[AffinityModel | None, PageJudge | None]:
    """The local model, and the judge."""
    if isinstance(model, JudgedAffinityModel):
        return model.local, model
    return (None, model) if isinstance(model, Vlm) else (model, None)


def _aligned(local: Evidence, reading: Reading) -> Array:
    if reading is Reading.IN_ORDER:  # half of it, since the pictures that a guide already has are not in that order
        return (_at_steps(log_marginals(local.fit.astype(float), local.gaps)) + _at_steps(local.fit)) / 2
    return _at_steps(log_assignment(local.fit, local.cover, local.links))


def _at_steps(log_weights: Array) -> Array:
    """[items, steps]: the chances if no item is foreign."""
    return np.exp(log_normalised(log_weights[:, :-1].astype(float)))
