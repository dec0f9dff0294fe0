"""Controls: what is left of a model's accuracy without its training, or without the guide's text as it was written."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stepsight.features.store import Features
from stepsight.guide import Step
from stepsight.models.base import Model
from stepsight.question import Question, Task
from stepsight.research.answering import prepare_puzzles
from stepsight.research.evaluation import Outcome, evaluate, interval_95, percent

UNTRAINED, OTHER_TEXT, SHUFFLED_STEPS, MASKED_TEXT = "untrained", "other_text", "shuffled_steps", "masked_text"


@dataclass(frozen=True)
class Control:
    """On one task, in percent. `loss` is the model's own accuracy less this one, with the interval of the pairs."""

    task: Task
    control: str
    accuracy: float
    loss: float
    loss_ci95: tuple[float, float]


def control_outcomes(
    questions: Sequence[Question], model: Model, features: Features, text_only: bool = False, seed: int = 0
) -> dict[str, list[Outcome]]:
    """For each control that applies, an outcome a question. `seed` is that of the model's training."""

    def outcomes(asked: Sequence[Question], scorer: Model = model) -> list[Outcome]:
        return evaluate(asked, scorer, features, text_only, on_error=lambda error: None)  # the run proper has told

    found = {}
    if untrained := _untrained(model, questions, features, text_only, seed):
        found[UNTRAINED] = outcomes(questions, untrained)
    if len({_texts(question) for question in questions}) > 1:
        found[OTHER_TEXT] = outcomes(list(with_other_text(questions)))
    found[SHUFFLED_STEPS] = outcomes(list(map(with_shuffled_steps, questions)))
    if model.reads_step_photos and not text_only and any(step.photos for q in questions for step in q.steps):
        masked = [replace(q, steps=tuple(Step(photos=step.photos) for step in q.steps)) for q in questions]
        found[MASKED_TEXT] = outcomes(masked)
    return found


def score_controls(own: Sequence[Outcome], controls: dict[str, list[Outcome]]) -> Iterator[Control]:
    for task in Task:
        for name, outcomes in controls.items():
            if pairs := [(a, b) for a, b in zip(own, outcomes, strict=True) if a.task is task]:
                losses = [a.correct - b.correct for a, b in pairs]
                interval = interval_95(losses, [a.guide for a, _ in pairs])
                yield Control(task, name, percent([b.correct for _, b in pairs]), percent(losses), interval)


def with_other_text(questions: Sequence[Question]) -> Iterator[Question]:
    """Each gets the steps of another guide of about as many. One guide's steps differ from task to task."""
    steps = {(q.task is Task.TEXTUAL_CLOZE, _texts(q)): q.steps for q in questions}
    ranked = sorted(steps, key=lambda key: (key[0], len(key[1]), hashlib.sha256(ascii(key).encode()).digest()))
    kinds = ([key for key in ranked if key[0] == textual] for textual in (False, True))
    others = {key: other for own in kinds for key, other in zip(own, [*own[1:], *own[-2:][:1]], strict=True)}
    for question in questions:
        yield replace(question, steps=steps[others[question.task is Task.TEXTUAL_CLOZE, _texts(question)]])


def with_shuffled_steps(question: Question) -> Question:
    """In an order that follows from their text, and is never the one written."""
    order, shuffler = [*range(len(question.steps))], random.Random(ascii(_texts(question)))
    while len(order) > 1 and order == sorted(order):
        shuffler.shuffle(order)
    return replace(question, steps=tuple(question.steps[index] for index in order))


def _texts(question: Question) -> tuple[str, ...]:
    return tuple(f"{step.title}\n{step.text}" for step in question.steps)


def _untrained(
    model: Model, questions: Sequence[Question], features: Features, text_only: bool, seed: int
) -> Model | None:
    if not hasattr(model, "as_untrained"):  # asking for its class would import PyTorch
        return None
    puzzles = prepare_puzzles(questions, model, features, text_only, on_error=lambda error: None)
    return model.as_untrained(list(puzzles.values()), features, seed) if puzzles else None
