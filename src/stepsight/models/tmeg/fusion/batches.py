"""Lays out the nodes of each candidate sequence as tensors.

Shapes: B questions, C choices, S candidate sequences in all, N nodes, T steps, A photos in a sequence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from stepsight.features.encoder import Array
from stepsight.models.tmeg.fusion.layers import SEGMENTS
from stepsight.models.tmeg.graph.objects import Objects
from stepsight.models.tmeg.graph.text import TextNodes
from stepsight.models.trainable import Batch, padded

_WHOLE_PHOTO = [0, 0, 1, 1]


@dataclass(frozen=True, eq=False)
class Sight:
    """What the model sees of one question."""

    text: TextNodes
    photos: list[Objects]
    scenes: Array
    """One vector a photo."""
    sequences: list[list[int]]
    """For each choice, indices into `photos`."""


def node_batch(sights: Sequence[Sight]) -> Batch:
    """Text and visual nodes are each listed flat, so that a guide is encoded once for all its candidates.

    `nodes` [S, N] indexes the two lists joined. `step_nodes` [S, T] and `photo_nodes` [S, A] are the [CLS] among N.
    """
    texts = list(dict.fromkeys(sight.text for sight in sights))
    sizes = [len(text.tokens) for text in texts]
    text_start, count = dict(zip(texts, np.cumsum([0, *sizes]), strict=False)), sum(sizes)
    visual, nodes, step_nodes, photo_nodes = [], [], [], []
    for sight in sights:
        words = text_start[sight.text] + np.arange(len(sight.text.tokens))
        for sequence in sight.sequences:
            own = [_visual_nodes(sight.photos[n], sight.scenes[n], place) for place, n in enumerate(sequence)]
            ends = np.cumsum([0, *(len(photo["boxes"]) for photo in own)])
            visual += own
            nodes.append(np.concatenate([words, count + np.arange(ends[-1])]))
            step_nodes.append(np.flatnonzero(sight.text.positions == 0))
            photo_nodes.append(len(words) + ends[:-1])
            count += ends[-1]
    flat = {name: np.concatenate([photo[name] for photo in visual]) for name in visual[0]} | {
        "tokens": np.concatenate([text.tokens for text in texts]),
        "positions": np.concatenate([text.positions for text in texts]),
        # In a guide with more steps than there are segments, neighbours share one.
        "segments": np.concatenate([text.steps * SEGMENTS // max(SEGMENTS, text.steps[-1] + 1) for text in texts]),
    }
    batch = {name: torch.from_numpy(array) for name, array in flat.items()}
    batch["nodes"], batch["is_node"] = padded(nodes, np.int64)
    batch["step_nodes"], batch["has_step"] = padded(step_nodes, np.int64)
    batch["photo_nodes"], batch["has_photo"] = padded(photo_nodes, np.int64)
    batch["is_choice"] = padded(np.zeros(len(sight.sequences)) for sight in sights)[1]
    return batch


def _visual_nodes(objects: Objects, scene: Array, place: int) -> dict[str, Array]:
    """The photo's [CLS], which holds the scene alone, and then its objects."""
    count = 1 + len(objects)
    first = np.pad(scene, (objects.vectors.shape[1] - len(scene), 0))
    return {
        "features": np.vstack([first, objects.vectors], dtype=np.float32),
        "boxes": np.vstack([_WHOLE_PHOTO, objects.boxes], dtype=np.float32),
        "places": np.full(count, place),
        "is_photo": np.arange(count) == 0,
    }
