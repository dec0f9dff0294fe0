"""A data set: a folder in RecipeQA's layout."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stepsight import limits, progress
from stepsight.errors import InputError
from stepsight.formats.datasets.recipeqa import archive_folder, write_questions
from stepsight.formats.datasets.tables import CARD_FILE, TABLES_FOLDER, write_card, write_table
from stepsight.formats.files import parse_json, read_text
from stepsight.formats.guides_file import guide_to_json
from stepsight.formats.media.photos import open_bytes
from stepsight.formats.records import Record
from stepsight.formats.writing import Kind, Output
from stepsight.guide import Guide, Photo
from stepsight.question import Question

SPLITS = ("train", "val", "test")
RECIPE_FILE = "dataset.json"
VERSION = 1


@dataclass(frozen=True)
class Split:
    guides: Sequence[Guide]
    questions: Sequence[Question]


def find_split(folder: Path, split: str) -> Path | None:
    """`train.json`, in any letter case, or as Kaggle's copy has it: `train recipeqa.json`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a data set: expected a folder with train.json, val.json and test.json")
    named = (file for file in folder.iterdir() if re.fullmatch(rf"{split}([ _-]recipeqa)?\.json", file.name.lower()))
    return min(named, key=lambda file: len(file.name), default=None)


def split_file(folder: Path, split: str) -> Path:
    if file := find_split(folder, split):
        return file
    raise InputError(f"{folder}: has no {split}.json")


def guides_file(folder: Path, split: str) -> Path:
    return folder / f"{split}-guides.jsonl"


def made_with(folder: Path) -> dict[str, str]:
    """The encoders that found the wrong choices, if `stepsight questions` made this data set."""
    file = folder / RECIPE_FILE
    recipe = Record(parse_json(read_text(file, limits.PAGE_BYTES), file) if file.is_file() else {}, str(file))
    return {key: recipe.text(key) for key in ("photo_encoder", "text_encoder") if recipe.get(key)}


def _is_only_a_data_set(folder: Path) -> bool:
    ours = {RECIPE_FILE, "images-qa", *(f"{s}.json" for s in SPLITS), *(guides_file(folder, s).name for s in SPLITS)}
    if (folder / TABLES_FOLDER).is_dir():  # else the card may be the user's own
        ours |= {TABLES_FOLDER, CARD_FILE}
    held = {entry.name for entry in folder.iterdir()}
    return RECIPE_FILE in held and held <= ours


DATASET = Kind("only a data set of `stepsight questions`", _is_only_a_data_set, "name a new folder")


def write_dataset(folder: Output, splits: Mapping[str, Split], recipe: Mapping[str, Any]) -> None:
    """The names of the photos must be distinct, and safe as file names."""
    with folder.draft() as draft:
        for name, split in splits.items():
            _write_split(draft, name, split)
        write_card(draft, list(splits))
        (draft / RECIPE_FILE).write_text(json.dumps({"stepsight_format": VERSION, **recipe}, indent=2) + "\n")


def _write_split(folder: Path, name: str, split: Split) -> None:
    archive = archive_folder(name)
    photos = {p.name: source for guide in split.guides for _, p in guide.placed_photos if (source := p.source)}
    (folder / archive if photos else folder).mkdir(parents=True, exist_ok=True)
    # In the order of their names, so that the files' dates say nothing of the steps.
    for photo in progress.track(sorted(photos), f"Copying photos ({name})", len(photos)):
        with open_bytes(photos[photo]) as stream:
            content = stream.read()
        (folder / archive / photo).write_bytes(content)
    with (folder / f"{name}.json").open("w", encoding="utf-8", errors="replace") as stream:
        write_questions(stream, split.questions, name)
    write_table(folder, name, split.questions)
    with guides_file(folder, name).open("w", encoding="utf-8") as stream:
        for guide in split.guides:
            steps = (replace(s, photos=tuple(Photo(p.name, archive / p.name) for p in s.photos)) for s in guide.steps)
            stream.write(json.dumps(guide_to_json(replace(guide, steps=tuple(steps)))) + "\n")
