"""What photos and headings have in common: each gives a `Table`, with the help of linear probes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stepsight.features.encoder import Array, unit
from stepsight.features.hub import Pretrained
from stepsight.features.store import Content, Features, Need
from stepsight.models.ordered.head_inputs import Kinds, Table
from stepsight.models.puzzle import Instruction


@dataclass(frozen=True)
class Probes:
    """They hold for one encoder's vectors only."""

    adapter: Array
    """[step width, item width]: from a step's vector to the item that tends to go with it."""
    places: Array
    """[look width, 3]: from an item's look to where in a guide it tends to stand."""
    centres: Array
    """[views, width]: the average item."""
    commons: Array
    """[views, directions, width]: what varies most among all items, and so says least about two being alike."""


@dataclass(frozen=True)
class Vectors:
    """What the probes work on."""

    steps: Array
    """With what all steps of the guide share taken out."""
    items: Array
    looks: Array
    views: Array
    """[views, items, width]"""


class Source(ABC):
    name: ClassVar[str]
    """The prefix of its weights."""
    probes_of: ClassVar[str] = ""
    """The source whose probes it uses, where a checkpoint has none for it."""
    kinds: ClassVar[Kinds]
    """Those of `likenesses`, and after them those of the probes: the adapter's, and one for each view."""

    @property
    @abstractmethod
    def pretrained(self) -> Pretrained: ...

    @property
    def signature(self) -> Array:
        return np.frombuffer(self.pretrained.signature, np.uint8).astype(np.float32)

    @abstractmethod
    def needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> list[Need]: ...

    @abstractmethod
    def vectors(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Vectors: ...

    @abstractmethod
    def likenesses(
        self, steps: Sequence[Instruction], items: Sequence[Content], features: Features
    ) -> tuple[list[Array], list[Array]]:
        """Of several kinds: [items, steps] and [items, items]."""

    def table(
        self, steps: Sequence[Instruction], items: Sequence[Content], features: Features, probes: Probes | None
    ) -> Table:
        fits, pairs = self.likenesses(steps, items, features)
        vectors = self.vectors(steps, items, features)
        adapted, places, views = np.zeros_like(fits[0]), np.zeros((len(items), 3), np.float32), vectors.views
        if probes:
            views = views - probes.centres[:, None]
            views = views - views @ probes.commons.swapaxes(1, 2) @ probes.commons
            adapted, places = vectors.items @ (vectors.steps @ probes.adapter).T, vectors.looks @ probes.places
        # Each kind stays in one piece in memory: NumPy is slow along a short innermost axis.
        return Table(
            np.moveaxis(np.stack([*fits, adapted], dtype=np.float32), 0, -1),
            np.moveaxis(np.stack([*pairs, *map(closeness, unit(views))], dtype=np.float32), 0, -1),
            places,
            np.array([_traits(step.words) for step in steps], np.float32),
        )


def closeness(vectors: Array) -> Array:
    """The logarithm of a distance spreads out the nearly alike, which is where one guide's photos lie."""
    return -np.log(1.01 - vectors @ vectors.T)


def _traits(text: str) -> list[float]:
    """Its length, and its share of digits, which marks a list of parts or ingredients."""
    return [np.log(10 + len(text.encode(errors="replace"))), sum(map(str.isdigit, text)) / (len(text) + 50)]
