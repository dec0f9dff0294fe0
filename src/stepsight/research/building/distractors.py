"""Where wrong choices come from: the items of a split's other guides that lie nearest to the right one."""

import random
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from typing import Any

from stepsight.features.encoder import Array, Encoder, unit
from stepsight.features.store import Features, Need
from stepsight.question import Item
from stepsight.research.building.neighbours import Neighbours

_REMEMBERED = 20_000
_SAME_ABOVE = 0.98  # the cosine of a photo and its resized copy: as a wrong choice, that would be right too


def identity(item: Item) -> str:
    """Equal for headings that differ only in letter case, spaces or punctuation."""
    return "".join(filter(str.isalnum, item.casefold())) if isinstance(item, str) else item.name


class Pool:
    """All the headings of a split, or all its photos."""

    def __init__(self, items: Iterable[Item], encoder: Encoder[Any], features: Features, neighbours: int) -> None:
        self.items = list({identity(item): item for item in items}.values())
        self._encoder, self._features, self._neighbours = encoder, features, neighbours
        self._near = lru_cache(_REMEMBERED)(self._search)

    def near(self, item: Item, own: Collection[str]) -> list[Item]:
        """The nearest items whose `identity` is not among `own`, without copies of `item`."""
        return list(self._near(item, frozenset(own)))

    def _search(self, item: Item, own: frozenset[str]) -> list[Item]:
        vector = self._vector(item)
        found = (self.items[index] for index in self._index.nearest(vector, self._neighbours + len(own)))
        foreign = [other for other in found if identity(other) not in own][: self._neighbours]
        return [other for other in foreign if unit(self._vector(other)) @ unit(vector) < _SAME_ABOVE]

    def _need(self, item: Item) -> Need:
        return self._encoder, item if isinstance(item, str) else self._features.picture(item)

    def _vector(self, item: Item) -> Array:
        return self._features.get(*self._need(item))["vector"]

    @cached_property
    def _index(self) -> Neighbours:
        self._features.prepare(map(self._need, self.items))
        return Neighbours(lambda index: self._vector(self.items[index]), len(self.items))


class RandomPool(Pool):
    """Gives items from anywhere in the split, though always the same ones for one right item."""

    def _search(self, item: Item, own: frozenset[str]) -> list[Item]:
        drawn = random.Random(ascii(identity(item))).sample(self.items, min(self._neighbours, len(self.items)))
        return [other for other in drawn if identity(other) not in own]
