"""From a data set's files to a model's examples, with their features in the cache."""

import logging
import random
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from stepsight.errors import InputError, OnError, StepsightError
from stepsight.features.store import Content, Features, Need
from stepsight.formats.datasets.folder import guides_file, split_file
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.formats.guides_file import read_guides_file
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.trainable import Example, TrainableModel
from stepsight.question import Question, Task
from stepsight.research.answering import blind_questions, encoded_puzzles
from stepsight.research.overlap import asked_photos

log = logging.getLogger(__name__)

_SAMPLE = 16


def load_examples(
    dataset: Path, model: TrainableModel, tasks: frozenset[Task], features: Features, on_error: OnError
) -> tuple[Sequence[Any], list[Example]]:
    """The examples to train on, and to validate on. What can be known to be wrong is said before any encoding."""
    train, val = (_answered(split_file(dataset, split), tasks, on_error) for split in ("train", "val"))
    questions = train + val
    puzzles = blind_questions(questions, model, features, on_error=on_error)
    guides = _guides(guides_file(dataset, "train"), features, on_error) if model.reads_guides else []
    _announce_disk_use((need for puzzle in puzzles.values() for need in model.needs(puzzle)), features)
    puzzles = encoded_puzzles(puzzles, questions, model, features, on_error)

    def examples(indices: range) -> list[Example]:
        return [example_of(questions[index], puzzles[index], features) for index in indices if index in puzzles]

    training = model.training_examples(examples(range(len(train))), guides, features)
    validation = examples(range(len(train), len(questions)))
    if not training or not validation:
        raise InputError(f"{dataset}: no question is left to {'validate' if training else 'train'} on")
    return training, validation


def epoch_order(examples: Sequence[Any], together: int, seed: int, epoch: int) -> list[int]:
    """Shuffled, in runs of up to `together` questions of one guide."""
    shuffler = random.Random(f"{seed} {epoch}")
    by_guide: dict[object, list[int]] = {}
    for index in shuffler.sample(range(len(examples)), len(examples)):
        guide = examples[index].puzzle.steps if isinstance(examples[index], Example) else index
        by_guide.setdefault(guide, []).append(index)
    runs = [own[first : first + together] for own in by_guide.values() for first in range(0, len(own), together)]
    shuffler.shuffle(runs)
    return [index for run in runs for index in run]


def _answered(file: Path, tasks: frozenset[Task], on_error: OnError) -> list[Question]:
    questions = [question for question in read_questions(file, on_error=on_error) if question.task in tasks]
    if not questions:
        raise InputError(f"{file}: holds no question of {' or '.join(sorted(tasks))}")
    for question in questions:
        if question.answer is None:
            on_error(InputError(f'{question.where}: no "answer" to learn from'))
    return [question for question in questions if question.answer is not None]


def example_of(question: Question, puzzle: Puzzle, features: Features) -> Example:
    assert question.answer is not None
    photos = sorted(asked_photos(question), key=lambda photo: photo.name)
    known = {features.picture(p): question.true_steps[p.name] for p in photos if p.name in question.true_steps}
    return Example(puzzle, question.answer, known)


def _guides(file: Path, features: Features, on_error: OnError) -> list[tuple[Instruction, ...]]:
    """RecipeQA itself has no guides files."""
    guides = []
    for guide in read_guides_file(file, on_error) if file.exists() else ():
        try:
            guides.append(
                tuple(Instruction(s.title, s.text, tuple(map(features.picture, s.photos))) for s in guide.steps)
            )
        except InputError as error:
            on_error(type(error)(f"{guide.where}: {error}"))
    return guides


def _announce_disk_use(needs: Iterable[Need], features: Features) -> None:
    """Estimated by encoding a sample. Features that outgrew the cache would be encoded anew in every epoch."""
    wanted = list(dict.fromkeys(needs))
    missing = features.missing(wanted)
    if not missing:
        return
    total = new = 0.0
    for encoder in dict.fromkeys(encoder for encoder, _ in wanted):
        contents = [content for own, content in wanted if own is encoder]
        sample = sorted(contents, key=_length)[:: -(-len(contents) // _SAMPLE)]
        failures = features.prepare((encoder, content) for content in sample)
        sample = [content for content in sample if content not in failures]
        size = sum(array.nbytes for content in sample for array in features.get(encoder, content).values())
        rate = size / max(1, sum(map(_length, sample)))
        total += rate * sum(map(_length, contents))
        new += rate * sum(map(_length, missing.get(encoder, ())))
    folder = features.cache.file.parent
    log.info("Features will take about %s of disk in %s; %s is yet to be encoded", _size(total), folder, _size(new))
    if total > features.cache.cap:
        raise StepsightError(
            f"the cache holds {_size(features.cache.cap)}, too little for {_size(total)} of features: "
            f"set STEPSIGHT_CACHE_GB={1.2 * total / 1e9 + 1:.0f}"
        )
    if folder.is_dir() and new > (free := shutil.disk_usage(folder).free):
        raise StepsightError(f"{folder}: {_size(free)} free, and {_size(new)} needed; move it with STEPSIGHT_CACHE")


def _length(content: Content) -> int:
    return len(content) + 1 if isinstance(content, str) else 1


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"
