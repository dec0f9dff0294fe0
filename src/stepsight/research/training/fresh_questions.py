"""New questions for every epoch, drawn from the training guides: a few hundred guides' own are soon known by heart."""

import random
from itertools import cycle, islice
from pathlib import Path

from stepsight.errors import InputError, OnError
from stepsight.features.backbone import RESNET_50
from stepsight.features.sentence import MINILM, SentenceEncoder
from stepsight.features.store import Features
from stepsight.formats.datasets.folder import guides_file, made_with
from stepsight.formats.guides_file import read_guides_file
from stepsight.models.photo_vectors import photo_encoder_named
from stepsight.models.trainable import Example, TrainableModel
from stepsight.question import Task
from stepsight.research.answering import prepare_puzzles
from stepsight.research.building.dataset import pool_of
from stepsight.research.building.distractors import RandomPool
from stepsight.research.building.drafting import Distractors, Drafter
from stepsight.research.training.examples import example_of

_NEIGHBOURS = 20
_OWN_SHARE = 0.3  # of the guides in an epoch also give wrong choices themselves, which only their text rules out


class FreshQuestions:
    """An epoch's questions follow from the seed and its number, so a resumed run meets the same."""

    def __init__(
        self,
        dataset: Path,
        tasks: frozenset[Task],
        model: TrainableModel,
        features: Features,
        seed: int,
        on_error: OnError,
        ambiguous_choices: bool = False,
    ) -> None:
        file, encoders, self._on_error = guides_file(dataset, "train"), made_with(dataset), on_error
        guides = list(read_guides_file(file, on_error))
        self._guides, self._model, self._features, self._seed = guides, model, features, seed
        self._ambiguous = ambiguous_choices
        photos = photo_encoder_named(encoders.get("photo_encoder", RESNET_50), model.options.runtime)
        headings = SentenceEncoder(encoders.get("text_encoder", MINILM), model.options.runtime)
        textual = pool_of(guides, Task.TEXTUAL_CLOZE, headings, features, _NEIGHBOURS)
        visual = pool_of(guides, Task.VISUAL_CLOZE, photos, features, _NEIGHBOURS)
        # Look-alike headings stand at like places too, so they alone would not teach where a heading belongs.
        of_headings = [textual, RandomPool(textual.items, headings, features, _NEIGHBOURS)]
        self._pools = {task: of_headings if task is Task.TEXTUAL_CLOZE else [visual] for task in sorted(tasks)}
        self.first = self._draw(0)
        if not self.first:
            raise InputError(f"{file}: no question can be drawn from these guides; set fresh_questions=0")

    def __call__(self, epoch: int) -> list[Example]:
        """As many as the first epoch has, which the schedule counts on."""
        return list(islice(cycle(self._draw(epoch) or self.first), len(self.first))) if epoch else self.first

    def _draw(self, epoch: int) -> list[Example]:
        drawer, questions = random.Random(f"questions {self._seed} {epoch}"), []
        for guide in drawer.sample(self._guides, len(self._guides)):
            for task, pools in self._pools.items():
                pool = drawer.choice(pools) if pools[1:] else pools[0]
                distractors: Distractors = "mixed" if drawer.random() < _OWN_SHARE else "nearest"
                drafter = Drafter(guide, task, pool, distractors, drawer.getrandbits(63), self._ambiguous)
                questions += drafter.questions(self._model.config.fresh_questions)
        puzzles = prepare_puzzles(questions, self._model, self._features, on_error=self._on_error)
        return [example_of(questions[index], puzzle, self._features) for index, puzzle in puzzles.items()]
