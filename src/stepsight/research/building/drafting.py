"""Draws the questions of one guide."""

import hashlib
import random
from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from typing import Literal

from stepsight.guide import Guide, Photo, Step
from stepsight.question import Item, Question, Task
from stepsight.research.building.distractors import Pool, identity

Distractors = Literal["nearest", "same-guide", "mixed"]

SIZE = 4  # items in a question, and choices
_TRIES = 4  # a short guide soon has no new question to give

_Draft = tuple[Sequence[Item | None], Sequence[tuple[Item, ...]], tuple[Item, ...]]
"""The items, the choices and the right choice."""


def items_by_step(guide: Guide, task: Task) -> list[Sequence[Item]]:
    if task is Task.TEXTUAL_CLOZE:
        return [[step.title] if identity(step.title) else [] for step in guide.steps]
    return [step.photos for step in guide.steps]


class Drafter:
    """Questions of one task on one guide. They depend on the seed and the guide's id, not on the order of guides.

    With `ambiguous`, a wrong choice may fit the blank as well as the right one. Only older stored runs ask for that.
    """

    def __init__(
        self, guide: Guide, task: Task, pool: Pool, distractors: Distractors, seed: int, ambiguous: bool = False
    ) -> None:
        self._ambiguous = ambiguous
        self._guide, self._task, self._pool, self._distractors = guide, task, pool, distractors
        self._random = random.Random(ascii((seed, guide.id, task.value)))
        by_step = items_by_step(guide, task)
        self._own = Counter(identity(item) for items in by_step for item in items)
        # An item that stands at two steps has no one true place.
        self._step_of = {
            item: step for step, items in enumerate(by_step) for item in items if self._own[identity(item)] == 1
        }
        self._at: dict[int, list[Item]] = {}
        for item, step in self._step_of.items():
            self._at.setdefault(step, []).append(item)

    def questions(self, count: int) -> list[Question]:
        """Up to `count` different ones."""
        draw = {Task.VISUAL_ORDERING: self._ordering, Task.VISUAL_COHERENCE: self._coherence}.get(
            self._task, self._cloze
        )
        questions: dict[object, Question] = {}
        for _ in range(count * _TRIES):
            if len(questions) < count and (draft := draw()):
                questions.setdefault((tuple(draft[0]), draft[2]), self._question(*draft))
        return list(questions.values())

    def _cloze(self) -> _Draft | None:
        if not (shown := self._in_order(SIZE)):
            return None
        right = self._random.choice(shown)
        others = [] if self._distractors == "nearest" else self._one_a_step(self._outside_gap(shown, right))
        if self._distractors == "mixed":  # a coin for each wrong choice, as far as the guide's own items go
            others = self._some(others, self._random.getrandbits(SIZE - 1).bit_count())
            others += self._some(self._pool.near(right, self._own), SIZE - 1 - len(others))
        elif self._distractors == "nearest":
            others = self._pool.near(right, self._own)
        if len(others) < SIZE - 1:
            return None
        choices = self._random.sample([right, *self._random.sample(others, SIZE - 1)], SIZE)
        return [None if item == right else item for item in shown], [(item,) for item in choices], (right,)

    def _coherence(self) -> _Draft | None:
        if not (shown := self._in_order(SIZE - 1)):
            return None
        # The place is drawn once: fewer of a guide's own photos can intrude in the middle, so that takes more tries.
        place = self._random.randrange(SIZE)
        for _ in range(_TRIES**2):
            if others := self._intruders(shown, place):
                intruder = self._random.choice(others)
                shown.insert(place, intruder)
                return shown, [(item,) for item in shown], (intruder,)
            shown = self._in_order(SIZE - 1)
        return None

    def _intruders(self, shown: Sequence[Item], place: int) -> list[Item]:
        if self._distractors == "nearest" or (self._distractors == "mixed" and self._random.getrandbits(1)):
            return self._pool.near(self._random.choice(shown), self._own)
        # Two places or more from where it belongs: one place off, it could as well be its neighbour that is wrong.
        steps = [self._step_of[item] for item in shown]
        return self._one_a_step(
            [step for step in self._unshown_steps(shown) if abs(sum(s < step for s in steps) - place) > 1]
        )

    def _ordering(self) -> _Draft | None:
        if not (shown := self._in_order(SIZE)):
            return None
        right, *wrong = permutations(shown)
        return (), self._random.sample([right, *self._random.sample(wrong, SIZE - 1)], SIZE), right

    def _in_order(self, count: int) -> list[Item]:
        """Items of `count` different steps, or nothing if the guide has too few."""
        return self._one_a_step(sorted(self._random.sample(list(self._at), count))) if len(self._at) >= count else []

    def _some(self, items: Sequence[Item], most: int) -> list[Item]:
        return self._random.sample(items, min(most, len(items)))

    def _one_a_step(self, steps: Sequence[int]) -> list[Item]:
        return [self._random.choice(self._at[step]) for step in steps]

    def _unshown_steps(self, shown: Sequence[Item]) -> list[int]:
        return sorted(self._at.keys() - {self._step_of[item] for item in shown})

    def _outside_gap(self, shown: Sequence[Item], hidden: Item) -> list[int]:
        """An item of another step between the blank's neighbours would be as right as the hidden one."""
        steps, blank = [self._step_of[item] for item in shown if item != hidden], shown.index(hidden)
        return [step for step in self._unshown_steps(shown) if self._ambiguous or sum(s < step for s in steps) != blank]

    def _question(
        self, items: Sequence[Item | None], choices: Sequence[tuple[Item, ...]], right: tuple[Item, ...]
    ) -> Question:
        textual = self._task is Task.TEXTUAL_CLOZE
        steps = tuple(Step("", s.text, s.photos) if textual else Step(s.title, s.text) for s in self._guide.steps)
        photos = {item for group in (items, *choices) for item in group if isinstance(item, Photo)}
        true_steps = {photo.name: self._step_of[photo] for photo in photos if photo in self._step_of}
        qid = hashlib.sha256(self._random.randbytes(16)).hexdigest()[:16]
        return Question(
            qid, self._guide.id, self._task, steps, tuple(items), tuple(choices), choices.index(right), true_steps
        )
