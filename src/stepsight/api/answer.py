from pathlib import Path

from stepsight.api.arguments import ModelLike, StrPath, as_model, model_options, optional_path
from stepsight.errors import OnError, fail
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.models import DEFAULT_MODEL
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
) -> list[Answer]:
    """Answers each question of a file in RecipeQA's format. The file need not hold the answers."""
    scorer = as_model(model, model_options(exact, device, photo_encoder, text_encoder))
    asked = read_questions(Path(questions), optional_path(images), on_error)
    return [said for said in answer_questions(asked, scorer, Features(), text_only, on_error) if said]
