"""A run of `eval`, sorted for reading: wrong answers first, and the first of them explained."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from stepsight.formats.datasets.recipeqa import BadQuestionError
from stepsight.question import Question, Task
from stepsight.research.answering import Answer
from stepsight.research.comparison import Comparison
from stepsight.research.evaluation import Outcome, TaskScore
from stepsight.research.explaining import Explainer, Explanation

_EXPLAINED = 48


@dataclass(eq=False)
class Entry:
    question: Question | BadQuestionError
    outcome: Outcome
    other: Outcome | None
    """That of the model which it is compared with."""
    explanation: Explanation | None = None


@dataclass(frozen=True)
class Overview:
    scores: Sequence[TaskScore]
    comparisons: Sequence[Comparison]
    groups: dict[tuple[bool, bool | None], list[Entry]]
    """By whether the model is right, and whether the other is."""


def explained_groups(
    questions: Sequence[Question | BadQuestionError],
    outcomes: Sequence[Outcome],
    others: Sequence[Outcome],
    explainer: Explainer,
) -> dict[tuple[bool, bool | None], list[Entry]]:
    """The groups in which a model is wrong share the explanations. The last, where none is, gets what is left."""
    entries = [Entry(*own) for own in zip_longest((q for q in questions if q.task), outcomes, others)]
    groups = {
        (right, theirs): _by_task(
            e for e in entries if (e.outcome.correct, e.other and e.other.correct) == (right, theirs)
        )
        for right, theirs in (
            [(False, True), (False, False), (True, False), (True, True)] if others else [(False, None), (True, None)]
        )
    }
    *telling, rest = groups.values()
    for entry in [e for e in (*_in_turns(telling), *rest) if e.outcome.answer is not None][:_EXPLAINED]:
        said = entry.outcome
        assert isinstance(entry.question, Question) and said.answer is not None
        entry.explanation = explainer.question(entry.question, Answer(said.qid, said.answer, said.scores, ()))
    return {key: own for key, own in groups.items() if own}


def _by_task(entries: Iterable[Entry]) -> list[Entry]:
    """Tasks take turns, since their scores do not compare. In each, the answer furthest ahead of the truth leads."""

    def lead(entry: Entry) -> float:
        said = entry.outcome
        return max(said.scores) - said.scores[said.truth] if said.scores and said.truth is not None else 0

    ranked = sorted(entries, key=lead, reverse=True)
    return _in_turns([entry for entry in ranked if entry.outcome.task is task] for task in Task)


def _in_turns(groups: Iterable[list[Entry]]) -> list[Entry]:
    return list(filter(None, chain(*zip_longest(*groups))))
