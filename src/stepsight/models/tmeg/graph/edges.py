"""The temporal-modal entity graph of a guide's text and a question's photos (TMEG, section 3.3).

The nodes are the text's, and then for each photo its [CLS] and its objects.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from stepsight.features.encoder import Array
from stepsight.models.tmeg.graph.objects import GraphRules, Objects, same_objects
from stepsight.models.tmeg.graph.text import NO_PHRASE, TextNodes


class Temporal(IntEnum):
    NONE = 0
    TEXT_NODE = 1
    TEXT_EDGE = 2
    OBJECT_NODE = 3
    OBJECT_EDGE = 4


class Modal(IntEnum):
    NONE = 0
    INTRA = 1
    INTER_NODE = 2
    INTER_EDGE = 3


@dataclass(frozen=True, eq=False)
class EntityGraph:
    temporal: Array
    """[nodes, nodes] of `Temporal`, symmetric: the paper's phi_t."""
    modal: Array
    """[nodes, nodes] of `Modal`, symmetric: the paper's phi_m."""
    photo_of: Array
    """For each node its photo, or -1 in the text."""

    def nodes_of(self, sequence: Sequence[int]) -> Array:
        """A candidate sequence's graph is the part with its photos alone, in its order."""
        return np.concatenate([np.flatnonzero(self.photo_of == photo) for photo in (-1, *sequence)])


def entity_graph(text: TextNodes, photos: Sequence[Objects], named: Sequence[Array], rules: GraphRules) -> EntityGraph:
    """`named` has for each photo [mentions, objects], above 0 where the phrase is grounded in the object.

    Every phrase is grounded against every photo: which step a photo shows is not known here.
    """
    counts = np.array([len(photo) for photo in photos])
    photo_of = np.repeat(np.arange(-1, len(photos)), [len(text.steps), *(counts + 1)])
    words, places = np.flatnonzero(text.phrase_of != NO_PHRASE), np.repeat(np.arange(len(photos)), counts)
    objects = len(text.steps) + np.arange(len(places)) + places + 1  # each photo's [CLS] stands before its objects
    steps, mentions = text.steps[words], text.phrase_of[words]

    # Section 3.3.1
    entities = np.unique([phrase.entity for phrase in text.phrases], return_inverse=True)[1][mentions]
    recurring = (entities[:, None] == entities) & (steps[:, None] != steps)
    alike = same_objects(photos, rules)
    temporal = np.zeros((len(photo_of), len(photo_of)), np.uint8)
    temporal[words[:, None], words] = _typed(recurring, steps, steps, Temporal.TEXT_NODE, Temporal.TEXT_EDGE)
    temporal[objects[:, None], objects] = _typed(alike, places, places, Temporal.OBJECT_NODE, Temporal.OBJECT_EDGE)

    # Section 3.3.2
    groups = np.concatenate([text.steps, -1 - photo_of[len(text.steps) :]])
    modal = (groups[:, None] == groups) * np.uint8(Modal.INTRA)
    across = _typed(np.concatenate(named, 1)[mentions] > 0, steps, places, Modal.INTER_NODE, Modal.INTER_EDGE)
    modal[words[:, None], objects], modal[objects[:, None], words] = across, across.T
    return EntityGraph(temporal, modal, photo_of)


def _typed(linked: Array, row_groups: Array, column_groups: Array, node_based: int, edge_based: int) -> Array:
    """Adds the edge-based edges to the node-based ones. A group is a step or a photo.

    Where a-x and b-y are node-based edges, with a and b in one group and x and y in another, a-y is edge-based.
    """
    weights = linked.astype(np.float32)
    row_reaches = weights @ (column_groups[:, None] == column_groups).astype(np.float32) > 0
    column_reaches = (row_groups[:, None] == row_groups).astype(np.float32) @ weights > 0
    return np.where(linked, np.uint8(node_based), (row_reaches & column_reaches) * np.uint8(edge_based))
