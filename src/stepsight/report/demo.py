"""The example's questions with their answers, in words."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from rich.table import Table
from rich.text import Text

from stepsight.question import Item, Question, Task
from stepsight.report.terminal import table
from stepsight.research.answering import Answer

_ASKED = {
    Task.TEXTUAL_CLOZE: "Which heading is missing?",
    Task.VISUAL_CLOZE: "Which photo is missing?",
    Task.VISUAL_COHERENCE: "Which photo does not belong?",
    Task.VISUAL_ORDERING: "Which order is right?",
}


def answer_table(questions: Sequence[Question], answers: Sequence[Answer]) -> Table:
    rows = []
    for question, said in zip(questions, answers, strict=True):
        given = question.items or sorted(question.choices[0], key=_word)
        asked = Text.assemble(f"{_ASKED[question.task]}\n", (_words(given), "dim"))
        verdict = Text("right", "green") if said.answer == question.answer else Text("wrong", "red")
        rows.append((question.task.replace("_", " "), asked, _words(question.choices[said.answer]), verdict))
    return table(["Task", "Question", "Answer", ""], rows, "Questions about the same recipe")


def _words(items: Sequence[Item | None]) -> str:
    return ", ".join(map(_word, items))


def _word(item: Item | None) -> str:
    return "___" if item is None else item if isinstance(item, str) else PurePosixPath(item.name).stem
