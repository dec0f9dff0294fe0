from dataclasses import dataclass, field
from pathlib import Path

from stepsight.api.arguments import ModelLike, StrPath, as_model, chosen_model, model_name, model_options, optional_path
from stepsight.api.explain import tracer_for
from stepsight.api.jobs import affinity_model
from stepsight.api.judging import judged_name, judging
from stepsight.errors import InputError, OnError, StepsightError, fail
from stepsight.features.detector import SMALL_SIZE
from stepsight.features.judge.settings import Judge
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import OFFICIAL_ANSWERS, holds_guides, official_answers, read_entries
from stepsight.formats.guides_file import read_guides_file
from stepsight.formats.writing import Kind, Writer
from stepsight.models import DEFAULT_MODEL
from stepsight.models.base import AffinityModel, Model
from stepsight.question import Question, Task
from stepsight.report.explanation import EXPLANATION, explanation_page
from stepsight.report.jsonl import json_line
from stepsight.research.comparison import Comparison, compare_outcomes
from stepsight.research.controls import Control, control_outcomes, score_controls
from stepsight.research.evaluation import Outcome, TaskScore, evaluate, score_tasks
from stepsight.research.explaining import Explainer
from stepsight.research.overview import Overview, explained_groups
from stepsight.research.placing_evaluation import evaluate_placing, score_placing
from stepsight.research.provenance import Provenance, provenance_of

_OUTCOMES = Kind("a file of outcomes", rb'\{"qid": [^\n]*"in_top_2"')


@dataclass(frozen=True)
class Evaluation:
    tasks: list[TaskScore]
    """For a guides file, each is a `PlacingScore`."""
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
    """Scores a model on a question file, or its placing on a guides file. What it cannot answer counts as wrong.

    `per_question` and `official` are files to write: every outcome as JSON Lines, and RecipeQA's scorer's input.
    `report` is a page to write, as `explain` does, with the wrong answers first. `controls` scores the model again:
    untrained, with another guide's text, with the steps shuffled and, if it reads their photos, with their text masked.
    """
    model, options = chosen_model(model, thorough), model_options(exact, device, photo_encoder, text_encoder)
    file, features, told = Path(questions), Features(), _once_each(on_error)
    if is_placing := holds_guides(file):
        given = {"images": images, "text-only": text_only, "official": official, "report": report, "controls": controls}
        if option := next((name for name, value in given.items() if value), None):
            raise StepsightError(f"{file}: holds guides, and --{option} is for questions")
    with Writer(inputs=[file]) as writer, judging(judge, on_error) as session:
        wanted = ((per_question, _OUTCOMES), (official, OFFICIAL_ANSWERS), (report, EXPLANATION))
        outcomes_file, answers_file, page = (writer.file(Path(path), kind) if path else None for path, kind in wanted)
        load = affinity_model if is_placing else as_model
        scorer, rival = load(model, options, session), None
        if compare is not None:  # without the judge, so that the comparison shows what it adds
            rival = load(compare, options, session if model_name(compare).lower() == "vlm" else None)
        entries = None if is_placing else read_entries(file, optional_path(images))

        def outcomes_of(own: Model) -> list[Outcome]:
            if entries is not None:
                return evaluate(entries, own, features, text_only, told)
            assert isinstance(own, AffinityModel)
            if not (found := evaluate_placing(read_guides_file(file, told), own, features, told)):
                raise InputError(f'{file}: no guide has a photo at a step; "images" holds those to score against')
            return found

        outcomes, theirs = outcomes_of(scorer), outcomes_of(rival) if rival else []
        comparisons = compare_outcomes(outcomes, theirs, model_name(compare), entries) if compare else []
        provenance, controlled = provenance_of(model_name(model), file), []
        if controls and entries:
            entered = zip((entry for entry in entries if entry.task), outcomes, strict=True)
            asked = [(entry, outcome) for entry, outcome in entered if isinstance(entry, Question)]
            spoilt = control_outcomes([entry for entry, _ in asked], scorer, features, text_only, provenance.seed or 0)
            controlled = list(score_controls([outcome for _, outcome in asked], spoilt))
        scores = (score_placing if is_placing else score_tasks)(outcomes, judged_name(model_name(model), session))
        if any(outcome.scores for outcome in outcomes):  # a run that answered nothing replaces no earlier result
            if outcomes_file:
                outcomes_file.write("".join(f"{json_line(outcome)}\n" for outcome in outcomes))
            if answers_file:
                answers_file.write(official_answers((Task(outcome.task), outcome.answer) for outcome in outcomes))
            if page and entries:
                explainer = Explainer(scorer, tracer_for(scorer, features, SMALL_SIZE), features, text_only)
                groups = explained_groups(entries, outcomes, theirs, explainer)
                page.write(explanation_page(Overview(scores, comparisons, groups), model_name(model)))
    return Evaluation(scores, outcomes, comparisons, controlled, provenance)


def _once_each(on_error: OnError) -> OnError:
    """Two models meet the same bad questions."""
    told = set()

    def tell(error: InputError) -> None:
        if str(error) not in told:
            told.add(str(error))
            on_error(error)

    return tell
