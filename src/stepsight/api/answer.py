from pathlib import Path

from stepsight.api.arguments import ModelLike, StrPath, as_model, chosen_model, model_options, optional_path
from stepsight.api.judging import judging
from stepsight.errors import OnError, fail
from stepsight.features.judge.settings import Judge
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import OFFICIAL_ANSWERS, BadQuestionError, official_answers, read_entries
from stepsight.formats.writing import Writer
from stepsight.models import DEFAULT_MODEL
from stepsight.question import Question
from stepsight.research.answering import Answer, answer_questions


def answer(
    questions: StrPath,
    *,
    images: StrPath | None = None,
    model: ModelLike = DEFAULT_MODEL,
    text_only: bool = False,
    exact: bool = False,
    device: str = "auto",
    photo_encoder: str | None = None,
    text_encoder: str | None = None,
    on_error: OnError = fail,
    official: StrPath | None = None,
    thorough: bool = False,
    judge: Judge | None = None,
) -> list[Answer]:
    """Answers each question of a file in RecipeQA's format. The file need not hold the answers.

    `official` is a file to write: the input of RecipeQA's scorer.
    """
    options = model_options(exact, device, photo_encoder, text_encoder)
    with Writer(inputs=[questions]) as writer, judging(judge, on_error) as session:
        answers_file = writer.file(Path(official), OFFICIAL_ANSWERS) if official else None
        scorer = as_model(chosen_model(model, thorough), options, session)
        entries = read_entries(Path(questions), optional_path(images))
        for entry in entries:
            if isinstance(entry, BadQuestionError):
                on_error(entry)
        asked = [entry for entry in entries if isinstance(entry, Question)]
        answers = answer_questions(asked, scorer, Features(), text_only, on_error)
        if answers_file and any(answers):  # the scorer goes by position, so a bad question keeps its place
            chosen = {id(question): said.answer for question, said in zip(asked, answers, strict=True) if said}
            answers_file.write(official_answers((e.task, chosen.get(id(e))) for e in entries if e.task))
    return [said for said in answers if said]
