"""Fewer tokens for nearly the same result. A merged token keeps its size, which weighs it in attention."""

from dataclasses import dataclass

import numpy as np

from stepsight.features.encoder import Array, unit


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


def merge_similar(tokens: Tokens, keys: Array, count: int) -> Tokens:
    """Token merging (Bolya et al. 2023): `count` of the even tokens join the odd token most like them."""
    keys = unit(keys)
    likeness = keys[::2] @ keys[1::2].T
    leaving = np.argsort(-likeness.max(1), kind="stable")[:count]
    states, sizes = tokens.states.copy(), tokens.sizes.copy()
    for source, target in zip(2 * leaving, 2 * likeness[leaving].argmax(1) + 1, strict=True):
        sizes[target] += sizes[source]
        states[target] += (states[source] - states[target]) * (sizes[source] / sizes[target])
    return Tokens(np.delete(states, 2 * leaving, 0), np.delete(sizes, 2 * leaving))
