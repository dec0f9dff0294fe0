"""The temporal-modal entity graph of a guide's text and one sequence of photos (TMEG, section 3.3).

The nodes are the text's, and then for each photo its [CLS] and its objects.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from stepsight.features.encoder import Array
from stepsight.models.tmeg.graph.objects import GraphRules, Objects, ground, same_objects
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


def entity_graphs(
    text: TextNodes,
    phrases: Array,
    photos: Sequence[Objects],
    sequences: Sequence[Sequence[int]],
    rules: GraphRules,
    may_ground: Array | None = None,
) -> list[EntityGraph]:
    """One graph for each sequence of indices into `photos`. `phrases` holds a vector for each of `text.phrases`.

    Every phrase is grounded against every photo: which step a photo shows is not known here. `may_ground`
    [photos, steps] can rule some steps out by their content.
    """
    words = np.flatnonzero(text.phrase_of != NO_PHRASE)
    entities = np.array([phrase.entity for phrase in text.phrases], str)[text.phrase_of[words]]
    steps = text.steps[words]
    recurring = (entities[:, None] == entities) & (steps[:, None] != steps)
    text_edges = _typed(recurring, steps, steps, Temporal.TEXT_NODE, Temporal.TEXT_EDGE)
    named = np.concatenate([ground(phrases, photo, rules) > 0 for photo in photos], 1)[text.phrase_of[words]]
    alike = same_objects(photos, rules)
    counts = np.array([len(photo) for photo in photos])
    if may_ground is not None:
        named &= np.repeat(may_ground, counts, 0).T[steps]

    graphs = []
    for sequence in sequences:
        objects = np.concatenate([counts[:photo].sum() + np.arange(counts[photo]) for photo in sequence])
        places = np.repeat(np.arange(len(sequence)), counts[list(sequence)])
        nodes = len(text.steps) + np.arange(len(objects)) + places + 1  # each photo's [CLS] stands before its objects
        groups = np.concatenate([text.steps, -1 - np.repeat(np.arange(len(sequence)), counts[list(sequence)] + 1)])

        temporal = np.zeros((len(groups), len(groups)), np.uint8)
        temporal[np.ix_(words, words)] = text_edges
        temporal[np.ix_(nodes, nodes)] = _typed(
            alike[np.ix_(objects, objects)], places, places, Temporal.OBJECT_NODE, Temporal.OBJECT_EDGE
        )
        modal = (groups[:, None] == groups) * np.uint8(Modal.INTRA)
        across = _typed(named[:, objects], steps, places, Modal.INTER_NODE, Modal.INTER_EDGE)
        modal[np.ix_(words, nodes)], modal[np.ix_(nodes, words)] = across, across.T
        graphs.append(EntityGraph(temporal, modal))
    return graphs


def _typed(linked: Array, row_groups: Array, column_groups: Array, node_based: int, edge_based: int) -> Array:
    """Adds the edge-based edges to the node-based ones. A group is a step or a photo.

    Where a-x and b-y are node-based edges, with a and b in one group and x and y in another, a-y is edge-based.
    """
    weights = linked.astype(np.float32)
    row_reaches = weights @ (column_groups[:, None] == column_groups).astype(np.float32) > 0
    column_reaches = (row_groups[:, None] == row_groups).astype(np.float32) @ weights > 0
    return np.select([linked, row_reaches & column_reaches], [node_based, edge_based], 0)
