from dataclasses import dataclass, field
from pathlib import Path

from stepsight.api.arguments import ModelLike, StrPath, as_model, chosen_model, model_name, model_options, optional_path
from stepsight.api.explain import run_page
from stepsight.api.judging import judged_name, judging
from stepsight.errors import InputError, OnError, fail
from stepsight.features.judge.settings import Judge
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import official_answers, read_entries
from stepsight.formats.files import write_atomically
from stepsight.models import DEFAULT_MODEL
from stepsight.question import Question
from stepsight.report.jsonl import json_line
from stepsight.research.comparison import Comparison, compare_outcomes
from stepsight.research.controls import Control, control_outcomes, score_controls
from stepsight.research.evaluation import Outcome, TaskScore, evaluate, score_tasks
from stepsight.research.provenance import Provenance, provenance_of


@dataclass(frozen=True)
class Evaluation:
    tasks: list[TaskScore]
    questions: list[Outcome]
    comparisons: list[Comparison]
    """One for each of `tasks` if a model was given to compare with, else none."""
    controls: list[Control] = field(default_factory=list)
    provenance: Provenance | None = None


def eval(
    questions: StrPath,
    *,
    images: StrPath | None = None,
    model: ModelLike = DEFAULT_MODEL,
    compare: ModelLike | None = None,
    text_only: bool = False,
    per_question: StrPath | None = None,
    official: StrPath | None = None,
    report: StrPath | None = None,
    exact: bool = False,
    device: str = "auto",
    photo_encoder: str | None = None,
    text_encoder: str | None = None,
    on_error: OnError = fail,
    controls: bool = False,
    thorough: bool = False,
    judge: Judge | None = None,
) -> Evaluation:
    """Scores a model on a question file. A question that it cannot answer counts as wrong.

    `per_question` and `official` are files to write: every outcome as JSON Lines, and RecipeQA's scorer's input.
    `report` is a page to write, as `explain` does, with the wrong answers first. `controls` scores the model again:
    untrained, with another guide's text, with the steps shuffled and, if it reads their photos, with their text masked.
    """
    model, options = chosen_model(model, thorough), model_options(exact, device, photo_encoder, text_encoder)
    with judging(judge, on_error) as session:
        scorer, rival = as_model(model, options, session), None
        if compare is not None:  # without the judge, so that the comparison shows what it adds
            rival = as_model(compare, options, session if model_name(compare).lower() == "vlm" else None)
        entries = read_entries(Path(questions), optional_path(images))
        features, told, comparisons = Features(), _once_each(on_error), []
        outcomes = evaluate(entries, scorer, features, text_only, told)
        if compare and rival:
            theirs = evaluate(entries, rival, features, text_only, told)
            comparisons = compare_outcomes(entries, outcomes, theirs, model_name(compare))
        if per_question:
            write_atomically(Path(per_question), "".join(f"{json_line(outcome)}\n" for outcome in outcomes))
        if official:
            write_atomically(Path(official), official_answers((o.task, o.answer) for o in outcomes))
        if report:
            write_atomically(Path(report), run_page(entries, outcomes, scorer, model_name(model), features, text_only))
        provenance, controlled = provenance_of(model_name(model), Path(questions)), []
        if controls:
            entered = zip((entry for entry in entries if entry.task), outcomes, strict=True)
            asked = [(entry, outcome) for entry, outcome in entered if isinstance(entry, Question)]
            spoilt = control_outcomes([entry for entry, _ in asked], scorer, features, text_only, provenance.seed or 0)
            controlled = list(score_controls([outcome for _, outcome in asked], spoilt))
    name = judged_name(model_name(model), session)
    return Evaluation(score_tasks(outcomes, name), outcomes, comparisons, controlled, provenance)


def _once_each(on_error: OnError) -> OnError:
    """Two models meet the same bad questions."""
    told = set()

    def tell(error: InputError) -> None:
        if str(error) not in told:
            told.add(str(error))
            on_error(error)

    return tell
