"""RecipeQA's question format."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from stepsight import limits
from stepsight.errors import InputError, OnError, fail
from stepsight.formats.files import parse_json, read_text
from stepsight.formats.media.photos import photo_in
from stepsight.formats.records import Record, as_text
from stepsight.formats.writing import Kind
from stepsight.guide import Guide, Photo, Step
from stepsight.question import Item, Question, Task

PLACEHOLDER = "@placeholder"
VERSION_KEY = "stepsight_format"
VERSION = 1  # also that of RecipeQA's own files, which lack the key
_ORDERING_QUESTION = "Choose the correct order of images to make a story"
OFFICIAL_ANSWERS = Kind(
    "a file of answers for RecipeQA's scorer", rb'\{("(textual|visual)_\w+": \[(-1|\d)[,\]]|\}\s*$)'
)


class BadQuestionError(InputError):
    """A record that is no valid question, with what is known of it, so that `eval` can count it as wrong."""

    def __init__(self, message: str, task: Task | None = None, qid: str = "", guide_id: str = "") -> None:
        super().__init__(message)
        self.task, self.qid, self.guide_id = task, qid, guide_id


def read_questions(file: Path, images: Path | None = None, on_error: OnError = fail) -> list[Question]:
    questions = []
    for entry in read_entries(file, images):
        if isinstance(entry, Question):
            questions.append(entry)
        else:
            on_error(entry)
    return questions


def read_entries(file: Path, images: Path | None = None) -> list[Question | BadQuestionError]:
    """Every record in the file's order: a question, or what is wrong with it."""
    if images is not None and not images.is_dir():
        raise InputError(f"{images}: no such folder of photos")
    document = parse_json(read_text(file, limits.QUESTIONS_BYTES), file)
    top = Record({"data": document} if isinstance(document, list) else document, str(file))
    top.require_version(VERSION_KEY, VERSION)
    if not top.items("data"):
        raise InputError(f'{file}: holds no questions: expected {{"data": [...]}}')
    folder = images or photo_folder(file)
    return [_entry(value, number, file, folder) for number, value in enumerate(top.items("data"), 1)]


def holds_guides(file: Path) -> bool:
    """And not questions. A pipe can be read only once, and is taken for questions."""
    if not (file.is_file() and os.access(file, os.R_OK)):
        return False
    with file.open("rb") as stream:
        opening = stream.read(limits.MEGABYTE).replace(b"\0", b"").lower()
    return b'"choice_list"' not in opening and (file.suffix.lower() in (".jsonl", ".ndjson") or b'"steps"' in opening)


def photo_folder(file: Path) -> Path:
    """Where the photos of a question file lie: as in RecipeQA's archive, in `images/`, or beside it."""
    split = re.split(r"[\s_-]", file.stem.lower())[0]  # Kaggle's copy is "train recipeqa.json"
    archive = archive_folder(split)
    candidates = (file.parent / place for place in (archive, "images" / archive, "images"))
    return next((folder for folder in candidates if folder.is_dir()), file.parent)


def tasks_named(names: Iterable[str]) -> frozenset[Task]:
    """No name means every task."""
    return frozenset(_task(name, "the") for name in ([names] if isinstance(names, str) else names)) or frozenset(Task)


def archive_folder(split: str) -> Path:
    return Path("images-qa", split, "images-qa")


def write_questions(stream: TextIO, questions: Iterable[Question], split: str) -> None:
    """One record a line, so that the file is never held whole."""
    stream.write(f'{{"version": 0.9, "{VERSION_KEY}": {VERSION}, "data": [')
    for number, question in enumerate(questions):
        stream.write(("," if number else "") + "\n" + json.dumps(_record(question, split), ensure_ascii=False))
    stream.write("\n]}\n")


def official_answers(answers: Iterable[tuple[Task, int | None]]) -> str:
    """The official scorer's input. -1 keeps the place of a question that has no answer."""
    by_task: dict[str, list[int]] = {}
    for task, answer in answers:
        by_task.setdefault(task, []).append(-1 if answer is None else answer)
    return json.dumps(by_task) + "\n"


def _record(question: Question, split: str) -> dict[str, Any]:
    def name(item: Item | None) -> str:
        return PLACEHOLDER if item is None else item if isinstance(item, str) else item.name

    def step(number: int, step: Step) -> dict[str, Any]:
        shown = {"images": list(map(name, step.photos))} if textual else {"title": step.title}
        return {"id": number, **shown, "body": step.text, "videos": []}

    textual, ordering = question.task is Task.TEXTUAL_CLOZE, question.task is Task.VISUAL_ORDERING
    return {
        "recipe_id": question.guide_id,
        "qid": question.qid,
        "split": split,
        "task": question.task,
        "context": [step(*numbered) for numbered in enumerate(question.steps, 1)],
        "question": [_ORDERING_QUESTION] if ordering else list(map(name, question.items)),
        "choice_list": [list(map(name, choice)) if ordering else name(choice[0]) for choice in question.choices],
        "answer": question.answer,
        "photo_steps": {photo: index + 1 for photo, index in sorted(question.true_steps.items())},
    }


def _entry(value: Any, number: int, file: Path, folder: Path) -> Question | BadQuestionError:
    task, qid, guide_id = None, str(number), ""
    try:
        qid = Record(value, f"{file}: record {number}").text("qid") or qid
        record = Record(value, f"{file}: question {qid}")
        guide_id = record.text("recipe_id") or qid
        task = _task(record.text("task"), f"{record.where}:")
        steps = _steps(record, folder)
        items, choices = _items_and_choices(record, task, folder)
        true_steps = _true_steps(
            record, guide_id, [*items, *(item for choice in choices for item in choice)], len(steps)
        )
        return Question(qid, guide_id, task, steps, items, choices, _answer(record, len(choices)), true_steps, file)
    except InputError as error:
        return BadQuestionError(str(error), task, qid, guide_id)


def _task(name: str, where: str) -> Task:
    try:
        return Task(re.sub(r"[\s-]", "_", name.strip().lower()))
    except ValueError:
        raise InputError(f"{where} task {name!r} is none of {', '.join(Task)}") from None


def _steps(record: Record, folder: Path) -> tuple[Step, ...]:
    steps = []
    for number, value in enumerate(record.items("context"), 1):
        step = Record(value, f"{record.where}: step {number}")
        photos = tuple(photo_in(folder, name) for name in step.texts("images") if name.strip())
        steps.append(Step(step.text("title"), step.text("body"), photos))
    return Guide(record.where, "", tuple(steps)).steps  # a guide checks its own size


def _items_and_choices(
    record: Record, task: Task, folder: Path
) -> tuple[tuple[Item | None, ...], tuple[tuple[Item, ...], ...]]:
    def item(value: Any) -> Item:
        text = as_text(value, f"{record.where}: each heading or photo")
        return text if task is Task.TEXTUAL_CLOZE else photo_in(folder, text)

    def sequence(values: list[Any]) -> tuple[Item, ...]:
        limits.enforce(record.where, len(values), limits.ITEMS_PER_QUESTION, "items")
        return tuple(map(item, values))

    listed = record.items("choice_list")
    limits.enforce(record.where, len(listed), limits.ITEMS_PER_QUESTION, "choices")
    if len(listed) < 2:
        raise InputError(f'{record.where}: "choice_list" needs at least two choices')
    if task is Task.VISUAL_ORDERING:
        if not all(isinstance(order, list) and order and len(order) == len(listed[0]) for order in listed):
            raise InputError(f"{record.where}: the choices of an ordering question must be lists of the same length")
        return (), tuple(map(sequence, listed))

    choices = tuple((item(value),) for value in listed)
    if task is Task.VISUAL_COHERENCE:
        photos = sequence(record.items("question") or listed)
        if len(photos) < 2 or not all(choice[0] in photos for choice in choices):
            raise InputError(f'{record.where}: the choices of a coherence question must be the photos in "question"')
        return photos, choices

    blanks = [text.strip().lower() == PLACEHOLDER for text in record.texts("question")]
    if sum(blanks) != 1:
        raise InputError(f'{record.where}: "question" must hold exactly one "{PLACEHOLDER}", not {sum(blanks)}')
    given = sequence(record.items("question"))
    return tuple(None if blank else entry for blank, entry in zip(blanks, given, strict=True)), choices


def _answer(record: Record, choices: int) -> int | None:
    answer = record.text("answer").strip().removesuffix(".0")
    if not answer:
        return None
    if answer not in map(str, range(choices)):
        raise InputError(f'{record.where}: "answer" is {answer}, and must be an index from 0 to {choices - 1}')
    return int(answer)


def _true_steps(record: Record, guide_id: str, items: list[Item | None], steps: int) -> dict[str, int]:
    """From "photo_steps", else from RecipeQA's names: `<recipe>_<step>_<n>.jpg`. Both count from 1."""
    given = record.get("photo_steps")
    if given is not None:
        if not isinstance(given, dict) or not all(step in range(1, steps + 1) for step in given.values()):
            raise InputError(f'{record.where}: "photo_steps" must map photo names to steps from 1 to {steps}')
        return {name: int(step) - 1 for name, step in given.items()}
    found = (re.fullmatch(r"(.+)_(\d{1,4})_\d+\.\w+", item.name) for item in items if isinstance(item, Photo))
    return {name[0]: int(name[2]) - 1 for name in found if name and name[1] == guide_id and 1 <= int(name[2]) <= steps}
