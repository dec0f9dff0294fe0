from dataclasses import dataclass
from pathlib import Path

from stepsight.api.arguments import StrPath, model_options, optional_path
from stepsight.errors import InputError, OnError, fail
from stepsight.features.store import Features
from stepsight.formats.datasets.folder import SPLITS, find_split
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.models.hasty_student import HastyStudent
from stepsight.research.audit import Overlap, Shortcut, find_overlaps, find_shortcuts


@dataclass(frozen=True)
class Audit:
    shortcuts: list[Shortcut]
    overlaps: list[Overlap]
    """One for each pair of splits."""


def audit(
    questions: StrPath,
    *,
    images: StrPath | None = None,
    device: str = "auto",
    photo_encoder: str | None = None,
    text_encoder: str | None = None,
    on_error: OnError = fail,
) -> Audit:
    """Says how far a data set's folder, or one question file, can be answered without understanding."""
    student, features = HastyStudent(model_options(False, device, photo_encoder, text_encoder)), Features()
    path = Path(questions)
    files = {split: find_split(path, split) for split in SPLITS} if path.is_dir() else {path.stem: path}
    splits = {name: read_questions(file, optional_path(images), on_error) for name, file in files.items() if file}
    if not splits:
        raise InputError(f"{path}: has no train.json, val.json or test.json; name a question file")
    shortcuts: list[Shortcut] = []
    for name, asked in splits.items():
        answered = [question for question in asked if question.answer is not None]
        if len(answered) < len(asked):
            on_error(InputError(f'{files[name]}: {len(asked) - len(answered):,} questions have no "answer" to audit'))
        shortcuts += find_shortcuts(name, answered, student, features, on_error)
    return Audit(shortcuts, find_overlaps(splits, features))
