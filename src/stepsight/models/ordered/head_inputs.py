"""Turns plain likenesses into the inputs that the heads weigh. Nothing here is learned.

Shapes: P items in a table, N items in one set drawn from it, S steps. Leading axes of `sets` are a batch.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from stepsight.align.arrays import shifted
from stepsight.features.encoder import Array
from stepsight.models.ordered.grounding import Grounded
from stepsight.models.ordered.matching import Terms, matches

_TRAITS = ("length", "digits")
_PLACES = ("progress", "first", "last")


@dataclass(frozen=True)
class Kinds:
    """Names the kinds of likeness in a table. Weights are stored by these names: never give one another meaning."""

    fits: tuple[str, ...]
    pairs: tuple[str, ...]
    items: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    """All that is known about some photos, or some headings, and one guide."""

    fits: Array
    """[P, S, kinds] likeness of an item to a step. The first kind is the encoder's own cosine."""
    pairs: Array
    """[P, P, kinds] likeness of two items."""
    places: Array
    """[P, 3] where in a guide such an item tends to stand, in the terms of `step_places`."""
    traits: Array
    """[S, kinds] of each step's text."""
    terms: Mapping[str, Terms] = field(default_factory=dict)
    """For screenshots: the words that they share with the steps, which give further kinds of fit."""
    grounded: Grounded | None = None
    """The same words, with learned weights. Its kinds of fit come last."""
    item_traits: Array | None = None
    """[P, kinds] of each item by itself."""


def input_names(kinds: Kinds) -> dict[str, list[str]]:
    """For each head, the columns that the functions below give it, in their order."""
    own = [*_named(kinds.fits, "best", "mean"), *_named(kinds.pairs, "usual", "nearest"), *_named(kinds.items, "item")]
    return {
        "fit": [
            *_named(kinds.fits, "row", "both"),
            *_named(("here", "before", "after"), "contrast"),
            "cosine",
            *_named(_PLACES, "place", "place_in_set"),
            *_named(_TRAITS, "trait"),
            *_named(_PLACES, "step"),
            *_named(kinds.items, "item"),
        ],
        "pair": [*_named(kinds.pairs, "alike", "unusual"), *_named(_PLACES, "later"), "crowding"],
        "foreign": [*own, *_named(own, "apart"), "few_items", "few_steps"],
    }


def _named(kinds: Sequence[str], *groups: str) -> list[str]:
    return [f"{group}.{kind}" for group in groups for kind in kinds]


def step_places(steps: int) -> Array:
    """[S, 3]: how far through the guide a step is, and whether it is the first or the last."""
    index = np.arange(steps)
    places = np.stack([index / max(steps - 1, 1), index == 0, index == steps - 1], -1, dtype=np.float32)
    return places - places.mean(0)


def fit_inputs(table: Table, sets: Array) -> Array:
    """[N, S, inputs] for an item at a step."""
    fits, places = _fits(table, sets), table.places[sets][..., None, :]
    count, steps = fits.shape[-3:-1]
    # Taking out the means keeps an item or a step that resembles everything from winning.
    rows = fits - fits.mean(-2, keepdims=True)
    both = rows - rows.sum(-3, keepdims=True) / (count + 1)  # few items say little about a step's mean
    contrast = both[..., 0] / (both[..., 0].std((-2, -1), keepdims=True) + 1e-6)
    around = np.stack([contrast, shifted(contrast, 1, 0), shifted(contrast, -1, 0)], -1)
    where = step_places(steps)
    return _stacked(
        rows,
        both,
        around,
        fits[..., :1],
        places * where,
        (places - places.mean(-3, keepdims=True)) * where,
        table.traits - table.traits.mean(0),
        where,
        _item_traits(table, sets)[..., None, :],
    )


def pair_inputs(table: Table, sets: Array) -> Array:
    """[N, N, inputs] for two items, where the second is taken to come later."""
    pairs, places = _pairs(table, sets), table.places[sets]
    usual = _mean_of_others(pairs)
    overall = usual.mean(-2, keepdims=True)[..., None, :]
    unusual = pairs - usual[..., None, :] - usual[..., None, :, :] + overall
    unusual *= _others(sets.shape[-1])
    unusual /= np.sqrt((unusual**2).mean((-3, -2), keepdims=True)) + 1e-3
    crowding = np.log([np.clip(sets.shape[-1] / table.fits.shape[1], 0.25, 3)], dtype=np.float32)
    return _stacked(pairs - overall, unusual, places[..., None, :, :] - places[..., None, :], crowding)


def foreign_inputs(table: Table, sets: Array) -> Array:
    """[N, inputs] for whether an item belongs to the guide at all: by the text, and by the other items."""
    fits, pairs, count = _fits(table, sets), _pairs(table, sets), sets.shape[-1]
    by_text = np.concatenate([fits.max(-2), fits.mean(-2)], -1)
    nearest = np.where(_others(count), pairs, -np.inf).max(-2) if count > 1 else pairs[..., 0, :]
    by_items = np.concatenate([_mean_of_others(pairs), nearest], -1) * (count > 1)
    own = np.concatenate([by_text, by_items, _item_traits(table, sets)], -1)
    apart = (own - own.mean(-2, keepdims=True)) * count / max(count - 1, 1)
    return _stacked(own, apart, np.array([1 / count, 1 / fits.shape[-2]], np.float32))


def _fits(table: Table, sets: Array) -> Array:
    fits = table.fits[sets]
    if not table.grounded:
        return fits
    return np.concatenate([fits, matches(table.terms, sets), table.grounded.matches(sets)], -1, dtype=fits.dtype)


def _item_traits(table: Table, sets: Array) -> Array:
    return table.places[sets, :0] if table.item_traits is None else table.item_traits[sets]


def _pairs(table: Table, sets: Array) -> Array:
    if np.array_equal(sets, np.arange(len(table.pairs))):
        return table.pairs
    return table.pairs[sets[..., None], sets[..., None, :]]


def _others(count: int) -> Array:
    return ~np.eye(count, dtype=bool)[..., None]


def _mean_of_others(pairs: Array) -> Array:
    count = pairs.shape[-2]
    return (pairs.sum(-2) - np.einsum("...iik->...ik", pairs)) / max(count - 1, 1)


def _stacked(*parts: Array) -> Array:
    return np.concatenate([np.broadcast_to(p, (*parts[0].shape[:-1], p.shape[-1])) for p in parts], -1)
