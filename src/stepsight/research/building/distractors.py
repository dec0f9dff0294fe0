"""Where wrong choices come from: the items of a split's other guides that lie nearest to the right one."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from stepsight.features.encoder import Array, unit
from stepsight.question import Item
from stepsight.research.building.neighbours import Neighbours

_SAME_ABOVE = 0.98  # the cosine of a photo and its resized copy: as a wrong choice, that would be right too


def identity(item: Item) -> str:
    """Equal for headings that differ only in letter case, spaces or punctuation."""
    return "".join(filter(str.isalnum, item.casefold())) if isinstance(item, str) else item.name


class Pool:
    """All the headings of a split, or all its photos."""

    def __init__(self, items: Iterable[Item], vector: Callable[[Item], Array], neighbours: int) -> None:
        self._items = list({identity(item): item for item in items}.values())
        self._vector, self._neighbours = vector, neighbours

    def near(self, item: Item, own: Collection[str]) -> list[Item]:
        """The nearest items whose `identity` is not among `own`, without copies of `item`."""
        vector = self._vector(item)
        found = (self._items[index] for index in self._index.nearest(vector, self._neighbours + len(own)))
        foreign = [other for other in found if identity(other) not in own][: self._neighbours]
        return [other for other in foreign if unit(self._vector(other)) @ unit(vector) < _SAME_ABOVE]

    @cached_property
    def _index(self) -> Neighbours:
        return Neighbours(lambda index: self._vector(self._items[index]), len(self._items))
