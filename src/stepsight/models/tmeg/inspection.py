"""What passed between the photos and the steps of TMEG's graphs, for `explain`.

Shapes: P photos, T steps, N nodes of one graph, A of its photos.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from stepsight.features.encoder import Array
from stepsight.features.store import Content, Features
from stepsight.models.puzzle import Instruction
from stepsight.models.tmeg.fusion.batches import whole_nodes
from stepsight.models.tmeg.original import TmegOriginal


@dataclass(frozen=True)
class Inspection:
    """Each [P, T + P], from a photo's [CLS] to each step and each photo, as means over the layers and heads.

    An entry is NaN where the two were in no graph together.
    """

    edges: Array
    """The bias that the edges add towards the other's [CLS], less the photo's mean over the steps."""
    attention: Array
    """The share that goes to all of the other's nodes."""


@torch.no_grad()
def inspect(
    model: TmegOriginal,
    steps: tuple[Instruction, ...],
    photos: Sequence[Content],
    sequences: list[list[int]],
    features: Features,
) -> Inspection:
    """`sequences` index `photos`, and share none."""
    edges, attention = np.full((2, len(photos), len(steps) + len(photos)), np.nan)
    for sequence in sequences:
        read = sequence if sequences[1:] else range(len(photos))  # a question's graph is built with its other choices
        nodes = model.read(steps, [photos[n] for n in read], [list(map(read.index, sequence))], features)
        batch = model.on_device(model.node_batch([nodes]))
        rows, wholes = batch["photo_nodes"], whole_nodes(batch)[0].cpu().numpy()
        biases = torch.cat([model.edge_bias(depth, batch, slice(None), rows) for depth in range(len(model.layers))])
        added = biases.mean((0, 1)).float().cpu().numpy()[:, wholes]
        shares = torch.cat(list(model.attention(batch))).mean((0, 1))[rows[0]].float().cpu().numpy()
        cells = np.ix_(sequence, [*range(len(steps)), *(len(steps) + photo for photo in sequence)])
        edges[cells] = added - added[:, : len(steps)].mean(1, keepdims=True)
        attention[cells] = np.add.reduceat(shares, wholes, 1)  # a [CLS] stands first among its nodes
    return Inspection(edges, attention)
