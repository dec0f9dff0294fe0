"""A model's scores, and the model beside another or beside its controls, for the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from stepsight.report.terminal import one_line, shorten, table
from stepsight.research.comparison import Comparison, Disagreement
from stepsight.research.controls import Control
from stepsight.research.evaluation import TaskScore
from stepsight.research.placing_evaluation import PlacingScore

_LISTED = 10
_CHOICE_WIDTH = 36


def score_table(model: str, scores: Sequence[TaskScore]) -> RenderableType:
    def row(score: TaskScore) -> list[object]:
        own: list[object] = [
            score.task,
            score.n,
            f"{score.accuracy:.1f}",
            "{:.1f} to {:.1f}".format(*score.ci95),
            f"{score.p_at_2:.1f}",
        ]
        if isinstance(score, PlacingScore):
            own += [f"{score.exact:.1f}", "" if score.kendall is None else f"{score.kendall:.1f}"]
        return own

    is_placing = any(isinstance(score, PlacingScore) for score in scores)
    headers = ["Task", ">Photos" if is_placing else ">Questions", ">Accuracy %", ">95% interval", ">p@2 %"]
    return table(headers + [">Whole guides %", ">Kendall %"] * is_placing, map(row, scores), model)


def comparison_tables(model: str, comparisons: Sequence[Comparison]) -> Iterator[RenderableType]:
    if not comparisons:
        return
    other = comparisons[0].other_model
    headers = ["Task", ">B's accuracy %", ">A less B", ">95% interval", ">Only A right", ">Only B right", "Verdict"]
    yield table(headers, map(_summary, comparisons), f"A: {model}, against B: {other}")
    found = [question for comparison in comparisons for question in comparison.disagreements]
    for title, own in (
        ("Only A is right", [question for question in found if question.answer == question.truth]),
        ("Only B is right", [question for question in found if question.other_answer == question.truth]),
    ):
        if own:
            yield table(
                ["Question", "Guide", "A says", "B says"], map(_answers, own[:_LISTED]), f"{title}: {len(own):,}"
            )
    yield one_line(f"They answer {len(found):,} questions differently; --format jsonl lists them all.")


def control_tables(controls: Sequence[Control]) -> Iterator[RenderableType]:
    rows = [
        (
            c.task,
            c.control.replace("_", " "),
            f"{c.accuracy:.1f}",
            f"{c.loss:.1f}",
            "{:.1f} to {:.1f}".format(*c.loss_ci95),
        )
        for c in controls
    ]
    if rows:
        yield table(["Task", "Control", ">Accuracy %", ">Points lost", ">95% interval"], rows, "Controls")


def _summary(comparison: Comparison) -> list[object]:
    low, high = comparison.difference_ci95
    return [
        comparison.task,
        f"{comparison.other_accuracy:.1f}",
        f"{comparison.difference:+.1f}",
        f"{low:+.1f} to {high:+.1f}",
        comparison.only_model_right,
        comparison.only_other_right,
        "A is better" if low > 0 else "B is better" if high < 0 else "not separated",
    ]


def _answers(question: Disagreement) -> list[str]:
    def said(index: int | None) -> str:
        if not question.choices:
            return "no step" if index is None else f"step {index}"
        return "no answer" if index is None else f"{index}: {shorten(question.choices[index], _CHOICE_WIDTH)}"

    return [
        shorten(question.qid, _CHOICE_WIDTH),
        shorten(question.guide, _CHOICE_WIDTH),
        said(question.answer),
        said(question.other_answer),
    ]
