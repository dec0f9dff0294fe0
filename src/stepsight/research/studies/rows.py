"""What a study is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stepsight.question import Task


@dataclass(frozen=True)
class Variant:
    """A row."""

    label: str
    model: str
    published: tuple[float, ...] = ()
    """In percent, on RecipeQA: one for each column of the study's table."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """For a model that is not trained, its `ModelOptions`."""
    needs_step_photos: bool = False
    published_p_at_2: float | None = None
    on_a_cpu: Mapping[str, Any] = field(default_factory=dict)
    """Further settings for the `cpu` preset. Unlike `settings`, the user's own outrank them."""
    on_a_gpu: Mapping[str, Any] = field(default_factory=dict)
    """Likewise for the `paper` preset."""


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    tasks: frozenset[Task]
    variants: tuple[Variant, ...]
    transfer: bool = False
    """Trains on each of two data sets, and tests on the other."""
    swept: str = ""
    """The setting that the rows step through, where the paper draws a curve."""
