"""Joins neighbouring stretches, the most alike first."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def merged(
    parts: Sequence[T],
    cost: Callable[[T, T], float],
    join: Callable[[T, T], T],
    goes_on: Callable[[float, int], bool],
) -> list[T]:
    """`goes_on` gets the lowest cost and the number of parts that are left."""
    parts = list(parts)
    costs = [cost(*parts[at : at + 2]) for at in range(len(parts) - 1)]
    while costs and goes_on(lowest := min(costs), len(parts)):
        at = costs.index(lowest)
        parts[at : at + 2] = [join(*parts[at : at + 2])]
        del costs[at]
        for beside in range(max(at - 1, 0), min(at + 1, len(costs))):
            costs[beside] = cost(*parts[beside : beside + 2])
    return parts


def spanning(first: range, last: range) -> range:
    return range(first.start, last.stop)
