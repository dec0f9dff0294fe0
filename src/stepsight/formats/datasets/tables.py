"""A data set's questions again as tables that Hugging Face `datasets` loads: RecipeQA's own records differ by task."""

import json
from collections.abc import Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml

from stepsight.formats.datasets.recipeqa import PLACEHOLDER, archive_folder
from stepsight.question import Item, Question

CARD_FILE = "README.md"
TABLES_FOLDER = "tables"
_TEXT, _TEXTS, _LISTS = {"dtype": "string"}, {"list": "string"}, {"list": {"list": "string"}}
_COLUMNS: dict[str, dict[str, Any]] = {
    "qid": _TEXT,
    "guide": _TEXT,
    "task": _TEXT,
    "step_titles": _TEXTS,
    "step_texts": _TEXTS,
    "step_photos": _LISTS,
    "items": _TEXTS,
    "choices": _LISTS,
    "answer": {"dtype": "int64"},
}
_ABOUT = """Questions that `stepsight questions` made from step-by-step guides. A photo is a path from this folder.
Its name is a digest of its content. The guides' own licences hold for their text and photos."""


def write_table(folder: Path, split: str, questions: Iterable[Question]) -> None:
    def named(item: Item | None) -> str:
        if item is None or isinstance(item, str):
            return PLACEHOLDER if item is None else item
        return (archive_folder(split) / item.name).as_posix()

    (folder / TABLES_FOLDER).mkdir(exist_ok=True)
    with (folder / TABLES_FOLDER / f"{split}.jsonl").open("w", encoding="utf-8", errors="replace") as stream:
        for question in questions:
            row = (
                question.qid,
                question.guide_id,
                question.task,
                [step.title for step in question.steps],
                [step.text for step in question.steps],
                [list(map(named, step.photos)) for step in question.steps],
                list(map(named, question.items)),
                [list(map(named, choice)) for choice in question.choices],
                question.answer,
            )
            stream.write(json.dumps(dict(zip(_COLUMNS, row, strict=True)), ensure_ascii=False) + "\n")


def write_card(folder: Path, splits: Sequence[str]) -> None:
    """`load_dataset(folder)` finds the tables and their columns by it."""
    files = [{"split": "validation" if s == "val" else s, "path": f"{TABLES_FOLDER}/{s}.jsonl"} for s in splits]
    columns = [{"name": name, **deepcopy(kind)} for name, kind in _COLUMNS.items()]  # or YAML writes aliases
    head = {"configs": [{"config_name": "default", "data_files": files}], "dataset_info": {"features": columns}}
    (folder / CARD_FILE).write_text(f"---\n{yaml.safe_dump(head, sort_keys=False)}---\n\n{_ABOUT}\n", encoding="utf-8")
