"""Guides and questions as a model sees them: content only, with no answer, id or file name."""

from collections.abc import Iterable
from dataclasses import dataclass

from stepsight.features.store import Content, Features, Picture
from stepsight.guide import Step
from stepsight.question import Item, Question, Task


@dataclass(frozen=True)
class Instruction:
    """A step's content. `pictures` is filled only for a model that reads the steps' own photos."""

    title: str
    text: str
    pictures: tuple[Picture, ...] = ()
    terms: tuple[str, ...] = ()
    """What the page bolds, quotes or sets as code, which is often a control's name."""

    @property
    def words(self) -> str:
        return "\n".join(part for part in (self.title.strip(), self.text.strip()) if part)


@dataclass(frozen=True)
class Puzzle:
    """A `Question`, blinded. `items` and `choices` have the same shape as there."""

    task: Task
    steps: tuple[Instruction, ...]
    items: tuple[Content | None, ...]
    choices: tuple[tuple[Content, ...], ...]

    @property
    def contents(self) -> list[Content]:
        """Each distinct item, in an order that does not depend on the order of the choices."""
        found = {item for group in (self.items, *self.choices) for item in group if item is not None}
        return sorted(found, key=lambda item: item if isinstance(item, str) else item.digest)

    @property
    def sequences(self) -> list[tuple[Content, ...]]:
        """For each choice, the items in step order if it is right. Coherence leaves the choice out."""
        if self.task is Task.VISUAL_ORDERING:
            return list(self.choices)
        if self.task is Task.VISUAL_COHERENCE:
            left_out = [self.items.index(choice[0]) for choice in self.choices]
            return [
                tuple(item for n, item in enumerate(self.items) if n != out and item is not None) for out in left_out
            ]
        return [tuple(choice[0] if item is None else item for item in self.items) for choice in self.choices]


def instructions(steps: Iterable[Step]) -> tuple[Instruction, ...]:
    return tuple(Instruction(step.title, step.text, terms=step.terms) for step in steps)


def blind(question: Question, features: Features, step_photos: bool = False) -> Puzzle:
    """Raises `InputError` if a photo is missing."""

    def content(item: Item) -> Content:
        return item if isinstance(item, str) else features.picture(item)

    # In a visual task the steps' own photos would be the answer.
    shown = step_photos and question.task is Task.TEXTUAL_CLOZE
    return Puzzle(
        question.task,
        tuple(
            Instruction(s.title, s.text, tuple(map(features.picture, s.photos)) if shown else (), s.terms)
            for s in question.steps
        ),
        tuple(None if item is None else content(item) for item in question.items),
        tuple(tuple(map(content, choice)) for choice in question.choices),
    )
