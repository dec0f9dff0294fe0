"""Lays out the nodes of each candidate sequence as tensors.

Shapes: B questions, C choices, S candidate sequences in all, N nodes, T steps, P photos of a question, A in a sequence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from stepsight.features.encoder import Array, Arrays
from stepsight.models.tmeg.graph.objects import WHOLE_PHOTO, Objects
from stepsight.models.tmeg.graph.screens import Screen
from stepsight.models.tmeg.graph.text import TextNodes
from stepsight.models.trainable import Batch, padded


@dataclass(frozen=True, eq=False)
class QuestionNodes:
    text: TextNodes
    photos: list[Objects]
    named: list[Array]
    """For each photo [mentions, objects]: above 0 where the phrase is grounded in the object."""
    screens: list[Screen | None]
    """For each photo all its lines, if it is a screenshot."""
    sequences: list[list[int]]
    """For each choice, indices into `photos`."""
    text_inputs: Arrays
    photo_inputs: list[Arrays]
    """What the node encoding reads, with a row for each node."""


def node_batch(questions: Sequence[QuestionNodes]) -> Batch:
    """Text and visual nodes are each listed flat, so that a guide is encoded once for all its candidates.

    `nodes` [S, N] indexes the two lists joined. `step_nodes` [S, T] and `photo_nodes` [S, A] are the [CLS] among N.
    """
    texts = {question.text: question.text_inputs for question in questions}
    sizes = [len(text.steps) for text in texts]
    text_start, count = dict(zip(texts, np.cumsum([0, *sizes]), strict=False)), sum(sizes)
    visual, places, nodes, step_nodes, photo_nodes = [], [], [], [], []
    for question in questions:
        words = text_start[question.text] + np.arange(len(question.text.steps))
        for sequence in question.sequences:
            lengths = [1 + len(question.photos[n]) for n in sequence]
            visual += [question.photo_inputs[n] for n in sequence]
            places.append(np.repeat(np.arange(len(sequence)), lengths))
            nodes.append(np.concatenate([words, count + np.arange(sum(lengths))]))
            step_nodes.append(np.flatnonzero(question.text.positions == 0))
            photo_nodes.append(len(words) + np.cumsum([0, *lengths[:-1]]))
            count += sum(lengths)
    flat = _joined(visual) | _joined(list(texts.values())) | {"places": np.concatenate(places)}
    batch = {name: torch.from_numpy(array) for name, array in flat.items()}
    batch["nodes"], batch["is_node"] = padded(nodes, np.int64)
    batch["step_nodes"], batch["has_step"] = padded(step_nodes, np.int64)
    batch["photo_nodes"], batch["has_photo"] = padded(photo_nodes, np.int64)
    batch["is_choice"] = padded(np.zeros(len(question.sequences)) for question in questions)[1]
    return batch


def visual_inputs(objects: Objects, features: Array) -> Arrays:
    """For the photo's [CLS], and then its objects."""
    return {
        "features": features.astype(np.float32),
        "boxes": np.vstack([WHOLE_PHOTO, objects.boxes], dtype=np.float32),
        "is_photo": np.arange(1 + len(objects)) == 0,
    }


def whole_nodes(batch: Batch) -> torch.Tensor:
    """[S, T + A]: the [CLS] nodes."""
    return torch.cat([batch["step_nodes"], batch["photo_nodes"]], 1)


def _joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
