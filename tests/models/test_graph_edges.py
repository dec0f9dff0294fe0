"""Every type of edge, on one guide that is worked out here.

step 0: [CLS] cut the dough with a knife [SEP]      nodes 0 to 7      photo 0: [CLS] dough knife cat    nodes 21 to 24
step 1: [CLS] wash the knife and dough [SEP]        nodes 8 to 14     photo 1: [CLS] knife dough        nodes 25 to 27
step 2: [CLS] dry the kitchen knives [SEP]          nodes 15 to 20    photo 2: [CLS] dog                nodes 28, 29
"""

import re
from dataclasses import replace
from itertools import combinations, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tiny_graph import detections, direction

from stepsight.models.tmeg.graph.edges import Modal, Temporal, entity_graph
from stepsight.models.tmeg.graph.objects import GraphRules, Objects, ground
from stepsight.models.tmeg.graph.phrases import noun_phrases
from stepsight.models.tmeg.graph.text import token_nodes
from stepsight.models.tmeg.graph.trace import entities_of, trace

STEPS = ["cut the dough with a knife", "wash the knife and dough", "dry the kitchen knives"]
PHOTOS = [("dough", "knife", "cat"), ("knife", "dough"), ("dog",)]
RULES = GraphRules(distance_quantile=0.15)  # 2 of the 11 pairs of objects


def text_nodes(steps, most_tokens, most_per_step, spread=False):
    starts = ([0, *(word.start() for word in re.finditer(r"\S+", text)), 0] for text in steps)
    tokens = [(range(len(own)), own) for own in starts]
    return token_nodes(tokens, list(map(noun_phrases, steps)), most_tokens, most_per_step, spread)


def parts(steps=STEPS, photos=PHOTOS):
    text, objects = text_nodes(steps, 512, 512), [Objects.detected(detections(*names), RULES) for names in photos]
    vectors = np.array([direction(phrase.words) for phrase in text.phrases])
    return text, objects, [ground(vectors, own, RULES) for own in objects]


def graph():
    return entity_graph(*parts(), RULES)


def pairs(matrix, kind):
    assert (matrix == matrix.T).all()
    return {(a, b) for a, b in np.argwhere(matrix == kind).tolist() if a < b}


def test_an_entity_is_linked_to_itself_in_other_steps():
    dough, knife = {(3, 13)}, {(6, 11), (6, 18), (6, 19), (11, 18), (11, 19)}
    assert pairs(graph().temporal, Temporal.TEXT_NODE) == dough | knife


def test_entities_that_share_two_steps_are_linked_crosswise():
    assert pairs(graph().temporal, Temporal.TEXT_EDGE) == {(3, 11), (6, 13)}


def test_close_objects_are_linked_and_their_companions_crosswise():
    assert pairs(graph().temporal, Temporal.OBJECT_NODE) == {(22, 27), (23, 26)}
    assert pairs(graph().temporal, Temporal.OBJECT_EDGE) == {(22, 26), (23, 27)}


def test_each_step_and_each_photo_is_a_clique_with_its_cls():
    groups = [range(8), range(8, 15), range(15, 21), range(21, 25), range(25, 28), range(28, 30)]
    assert pairs(graph().modal, Modal.INTRA) == {pair for group in groups for pair in combinations(group, 2)}


def test_every_phrase_is_grounded_in_every_photo():
    assert pairs(graph().modal, Modal.INTER_NODE) == {*product((3, 13), (22, 27)), *product((6, 11), (23, 26))}


def test_phrases_grounded_in_one_photo_are_linked_crosswise():
    assert pairs(graph().modal, Modal.INTER_EDGE) == {*product((3, 13), (23, 26)), *product((6, 11), (22, 27))}


def test_a_sequence_holds_its_own_photos_in_its_own_order():
    shorter = np.ix_(*[graph().nodes_of((2, 1))] * 2)  # [CLS] dog [CLS] knife dough
    assert pairs(graph().modal[shorter], Modal.INTER_NODE) == {(3, 25), (13, 25), (6, 24), (11, 24)}
    assert not pairs(graph().temporal[shorter], Temporal.OBJECT_NODE)


def test_a_phrase_reaches_the_objects_that_overlap_its_box_by_more_than_the_threshold():
    found = detections("dough", "cat", "dog") | {"boxes": np.array([[0, 0, 1, 1], [0, 0, 1, 0.6], [0, 0, 1, 0.4]])}
    objects, phrases = Objects.detected(found, RULES), np.array([direction("dough"), direction("lid")])
    assert (ground(phrases, objects, RULES) > 0).tolist() == [[True, True, False], [False] * 3]
    assert (ground(phrases, objects, replace(RULES, iou_threshold=0.7)) > 0).tolist()[0] == [True, False, False]


def test_a_trace_names_boxes_and_leads_with_the_entity_that_recurs_most():
    text, photos, named = parts()
    traced = trace(text.mentions, photos, [entities_of(text.mentions, own) for own in named], RULES)
    assert list(traced.entities.items()) == [("knife", (3, 2)), ("dough", (2, 2))]
    assert [list(box.entities) for box in traced.boxes] == [["dough"], ["knife"], [], ["knife"], ["dough"], []]
    assert [box.same for box in traced.boxes] == [(4,), (3,), (), (1,), (0,), ()]


THINGS = st.lists(st.lists(st.sampled_from(["bowl", "knife", "dough", "lid"]), max_size=3), min_size=1, max_size=3)


@given(THINGS, THINGS)
def test_any_guide_gives_a_symmetric_graph_with_no_temporal_edge_inside_a_step(nouns, photos):
    text, objects, named = parts([" ".join(f"take the {n} ," for n in own) for own in nouns], photos)
    built = entity_graph(text, objects, named, RULES)
    assert len(built.modal) == len(text.tokens) + sum(len(names) + 1 for names in photos)
    assert (built.modal == built.modal.T).all()
    assert (built.temporal == built.temporal.T).all()
    assert not (built.temporal.astype(bool) & built.modal.astype(bool)).any()


@given(st.lists(st.integers(0, 40), min_size=1, max_size=12), st.integers(3, 100))
def test_shortening_keeps_every_step_and_counts_what_it_drops(lengths, most):
    text = text_nodes(["the " * length for length in lengths], most, 30)
    kept = np.bincount(text.steps) - 2
    assert len(kept) == len(lengths)
    assert (kept >= np.minimum(lengths, 1)).all()
    assert kept.max() <= 28
    assert len(text.tokens) <= most or kept.max() <= 1
    assert text.dropped == sum(lengths) - kept.sum()
    assert all(own in (length, kept.max()) for own, length in zip(kept, lengths, strict=True))


def test_a_shortened_step_keeps_its_phrases_before_other_words():
    text = text_nodes(["now you should slowly and gently cut the dough with a knife"], 5, 512)
    assert text.tokens.tolist() == [0, 1, 9, 12, 13]
    assert [phrase.words for phrase in text.phrases] == ["dough", "knife"]


def test_spread_keeps_a_token_of_each_phrase_before_a_second_of_any():
    steps = ["cut the soft cookie dough with a knife"]
    assert [[p.entity for p in text_nodes(steps, 4, 512, on).phrases] for on in (False, True)] == [
        ["dough"],
        ["dough", "knife"],
    ]
