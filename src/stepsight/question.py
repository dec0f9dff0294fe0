"""RecipeQA's four kinds of question."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from stepsight.guide import Photo, Step


class Task(StrEnum):
    TEXTUAL_CLOZE = "textual_cloze"
    VISUAL_CLOZE = "visual_cloze"
    VISUAL_COHERENCE = "visual_coherence"
    VISUAL_ORDERING = "visual_ordering"


VISUAL_TASKS = frozenset(Task) - {Task.TEXTUAL_CLOZE}

Item = str | Photo
"""A heading or a photo."""


@dataclass(frozen=True)
class Question:
    """Each choice is a tuple: of one item, or in an ordering question of all the photos in one order."""

    qid: str
    guide_id: str
    task: Task
    steps: tuple[Step, ...]
    items: tuple[Item | None, ...]
    """Cloze: the given items, with None for the blank. Coherence: the photos. Ordering: empty."""
    choices: tuple[tuple[Item, ...], ...]
    answer: int | None = None
    true_steps: Mapping[str, int] = field(default_factory=dict, hash=False)
    """By photo name, the index from 0 of the step that a photo shows, where known. Only a loss may see it."""
    file: Path | None = None

    @property
    def where(self) -> str:
        """How a message names this question."""
        return f"{self.file}: question {self.qid}" if self.file else f"question {self.qid}"
