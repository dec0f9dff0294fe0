"""Lays out the nodes of each candidate sequence as tensors.

Shapes: B questions, C choices, S candidate sequences in all, N nodes, T steps, P photos of a question, A in a sequence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from stepsight.features.encoder import Array, Arrays
from stepsight.models.tmeg.graph.objects import Objects
from stepsight.models.tmeg.graph.text import TextNodes
from stepsight.models.trainable import Batch, padded

_WHOLE_PHOTO = [0, 0, 1, 1]


@dataclass(frozen=True, eq=False)
class Sight:
    """What the model sees of one question."""

    text: TextNodes
    phrases: Array
    """The detector's vector for each of `text.phrases`, or none if the model has no use for them."""
    photos: list[Objects]
    sequences: list[list[int]]
    """For each choice, indices into `photos`."""
    text_inputs: Arrays
    photo_inputs: list[Arrays]
    """What the node encoding reads, with a row for each node."""
    may_ground: Array | None = None
    """[P, T]: whether a step's phrases may name a photo's objects."""
    matches: Array | None = None
    likeness: Array | None = None
    """From these two, `graph.weights` makes the weighted edges."""


def node_batch(sights: Sequence[Sight]) -> Batch:
    """Text and visual nodes are each listed flat, so that a guide is encoded once for all its candidates.

    `nodes` [S, N] indexes the two lists joined. `step_nodes` [S, T] and `photo_nodes` [S, A] are the [CLS] among N.
    """
    texts = {sight.text: sight.text_inputs for sight in sights}
    sizes = [len(text.steps) for text in texts]
    text_start, count = dict(zip(texts, np.cumsum([0, *sizes]), strict=False)), sum(sizes)
    visual, places, nodes, step_nodes, photo_nodes = [], [], [], [], []
    for sight in sights:
        words = text_start[sight.text] + np.arange(len(sight.text.steps))
        for sequence in sight.sequences:
            lengths = [1 + len(sight.photos[n]) for n in sequence]
            visual += [sight.photo_inputs[n] for n in sequence]
            places.append(np.repeat(np.arange(len(sequence)), lengths))
            nodes.append(np.concatenate([words, count + np.arange(sum(lengths))]))
            step_nodes.append(np.flatnonzero(sight.text.positions == 0))
            photo_nodes.append(len(words) + np.cumsum([0, *lengths[:-1]]))
            count += sum(lengths)
    flat = _joined(visual) | _joined(list(texts.values())) | {"places": np.concatenate(places)}
    batch = {name: torch.from_numpy(array) for name, array in flat.items()}
    batch["nodes"], batch["is_node"] = padded(nodes, np.int64)
    batch["step_nodes"], batch["has_step"] = padded(step_nodes, np.int64)
    batch["photo_nodes"], batch["has_photo"] = padded(photo_nodes, np.int64)
    batch["is_choice"] = padded(np.zeros(len(sight.sequences)) for sight in sights)[1]
    return batch


def visual_inputs(objects: Objects, features: Array) -> Arrays:
    """For the photo's [CLS], and then its objects."""
    return {
        "features": features.astype(np.float32),
        "boxes": np.vstack([_WHOLE_PHOTO, objects.boxes], dtype=np.float32),
        "is_photo": np.arange(1 + len(objects)) == 0,
    }


def _joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
