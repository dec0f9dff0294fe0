"""The interface of every model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from stepsight.align.arrays import Numbers
from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Runtime
from stepsight.features.judge.matching import Opinion
from stepsight.features.store import Content, Features, Need, Picture
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.question import Task

_COVER = 1.5  # in the training guides, a step's first photo is about e**1.5 times as likely as its second


class Reading(StrEnum):
    """What a set of photos is, which decides how much each kind of evidence counts."""

    QUESTION = "question"
    IN_ORDER = "in_order"
    SHUFFLED = "shuffled"
    PUBLISHED = "published"


@dataclass(frozen=True)
class Evidence:
    """The log-weights that `align` works on; its modules give the shapes."""

    fit: Numbers
    gaps: Numbers
    links: Numbers
    cover: Numbers
    judged: bool | None = None
    """Whether a judge answered. None where none was named."""
    opinions: tuple[Opinion | None, ...] = ()
    """What it said of each item, if it is believed."""

    @classmethod
    def of(cls, fit: Array) -> "Evidence":
        """With no knowledge of how the items relate to each other."""
        return cls(fit, np.tile([-_COVER, 0], (len(fit) + 1, 1)), np.zeros((3, len(fit), len(fit))), _COVER)


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    runtime: Runtime = field(default_factory=Runtime)
    photo_encoder: str | None = None
    """A name on Hugging Face or a folder, in place of the model's own choice. So is `text_encoder`."""
    text_encoder: str | None = None


class Model(ABC):
    """Scores the choices of questions. A model that is loaded by name is made as `Class(options)`."""

    tasks: frozenset[Task] = frozenset(Task)
    reads_step_photos: bool = False
    """Whether, in textual cloze, it looks at the photos of the steps."""

    def __init__(self, options: ModelOptions | None = None) -> None:
        super().__init__()
        self.options = options or ModelOptions()

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        """The features that it will ask for, so that they can be encoded in batches beforehand."""
        return ()

    @abstractmethod
    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        """For each puzzle, one score a choice. The highest wins, in every task."""

    def was_judged(self, puzzle: Puzzle) -> bool | None:
        """Whether a judge's answer went into a puzzle's scores. None where no judge was named."""
        return None


class AffinityModel(Model):
    """A model that also says how well each item fits each step, as `place`, `check` and `explain` need."""

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> Iterable[Need]:
        return ()

    def further_needs(self, pictures: Sequence[Picture], features: Features) -> Iterable[Need]:
        """What it can name only once it has seen the pictures, such as the words in those that are screenshots."""
        return ()

    @abstractmethod
    def affinity(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        """[items, steps + 1] log-weights. The last column says that the item is foreign to the guide."""

    def evidence(
        self, steps: Sequence[Instruction], pictures: Sequence[Picture], features: Features, reading: Reading
    ) -> Evidence:
        """A model that also knows how photos relate to each other overrides this."""
        fit = np.asarray(self.affinity(steps, pictures, features), dtype=float)
        if fit.shape != (len(pictures), len(steps) + 1) or not np.isfinite(fit).all():
            raise StepsightError(f"{type(self).__name__}.affinity must give finite numbers, [items, steps + 1]")
        return Evidence.of(fit)
