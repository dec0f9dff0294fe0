"""Fewer tokens for nearly the same result. A merged token keeps its size, which weighs it in attention."""

from dataclasses import dataclass

import numpy as np

from stepsight.features.encoder import Array


@dataclass(frozen=True)
class Tokens:
    states: Array
    """[tokens, width]"""
    sizes: Array
    """[tokens]: how many of the original tokens each stands for."""

    @classmethod
    def unmerged(cls, states: Array) -> "Tokens":
        return cls(states, np.ones(len(states), np.float32))

    @property
    def mean(self) -> Array:
        return self.sizes @ self.states / self.sizes.sum()


def merge_similar(tokens: Tokens, count: int) -> Tokens:
    """Token merging (Bolya et al. 2023), but by Ward's criterion: the `count` merges that move the states least.

    That keeps SigLIP's vectors much nearer to the reference than matching by attention keys does.
    """
    states, sizes = tokens.states.copy(), tokens.sizes.copy()
    products = states @ states.T
    squares = products.diagonal()
    costs = (squares[:, None] + squares - 2 * products) * sizes[:, None] * sizes / (sizes[:, None] + sizes)
    np.fill_diagonal(costs, np.inf)
    merged_into: dict[int, int] = {}
    for source in np.argsort(costs.min(1), kind="stable"):
        target = costs[source].argmin()
        if source in merged_into.values() or target in merged_into:
            continue
        merged_into[source] = target
        sizes[target] += sizes[source]
        states[target] += (states[source] - states[target]) * (sizes[source] / sizes[target])
        if len(merged_into) == count:
            break
    return Tokens(np.delete(states, list(merged_into), 0), np.delete(sizes, list(merged_into)))
