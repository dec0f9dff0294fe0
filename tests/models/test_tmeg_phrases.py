"""TMEG with a node for each phrase and weighted edges: the form that ships."""

import copy
import random
from dataclasses import asdict, replace
from itertools import combinations_with_replacement

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_graph import (
    GUIDE,
    NO_ADDITIONS,
    Planted,
    accuracy,
    fit,
    mixed_examples,
    photo,
    steps,
    tiny_detector,
    tiny_model,
)
from toy import NOUNS

from stepsight.models.puzzle import Puzzle
from stepsight.models.tmeg.graph.selection import ranked_phrases
from stepsight.models.tmeg.graph.text import NO_PHRASE, phrase_nodes
from stepsight.models.tmeg.inspection import inspect
from stepsight.models.tmeg.readout import in_order
from stepsight.models.trainable import Example
from stepsight.question import Task


def started(examples=None, **settings):
    model = tiny_model("tmeg", "cpu", **settings)
    model.initialize(examples or mixed_examples(), Planted())
    return model


def ordering(draw):
    """Each photo matches one step, whose text is new, so only reading tells their order."""
    guide = steps(*(f"{draw.getrandbits(32)}" for _ in range(draw.randint(3, 5))))
    shown = sorted(draw.sample(range(len(guide)), 2))
    right = tuple(photo(label=guide[step].text) for step in shown)
    choices = draw.sample([right, right[::-1]], 2)
    return Example(
        Puzzle(Task.VISUAL_ORDERING, guide, (), tuple(choices)),
        choices.index(right),
        dict(zip(right, shown, strict=True)),
    )


@pytest.fixture(scope="module")
def reader():
    draw = random.Random(0)
    model = started([ordering(draw) for _ in range(50)], width=32, reasoning_layers=1, learning_rate=4e-3)
    return fit(model, (model.training_batch([ordering(draw) for _ in range(12)], Planted()) for _ in range(90)))


@pytest.mark.slow
def test_it_learns_to_order_photos_by_the_text_and_follows_reversed_steps(reader):
    draw = random.Random(1)
    unseen = [ordering(draw) for _ in range(60)]
    assert accuracy(reader, unseen) > 0.9
    assert accuracy(reader, [replace(e, puzzle=replace(e.puzzle, steps=e.puzzle.steps[::-1])) for e in unseen]) < 0.1


@pytest.mark.slow
def test_the_coherence_loss_teaches_it_where_a_photo_belongs(reader):
    draw = random.Random(2)
    hits = [
        best == example.true_steps[shot]
        for example in (ordering(draw) for _ in range(40))
        for shots in [example.puzzle.contents]
        for shot, best in zip(shots, reader.affinity(example.puzzle.steps, shots, Planted()).argmax(1), strict=True)
    ]
    assert np.mean(hits) > 0.75  # chance is a quarter


def test_affinity_does_not_depend_on_the_order_of_the_photos():
    model, photos = started(), [photo("board", label=str(number)) for number in range(11)]
    forwards, backwards = (model.affinity(GUIDE, own, Planted()) for own in (photos, photos[::-1]))
    assert forwards.shape == (11, len(GUIDE) + 1)
    assert np.array_equal(forwards, backwards[::-1])


def test_a_copy_for_another_process_scores_alike():
    model, puzzles = started(), [example.puzzle for example in mixed_examples()]
    assert np.array_equal(
        copy.deepcopy(model).choice_scores(puzzles, Planted()), model.choice_scores(puzzles, Planted())
    )


def test_grounding_steps_grounds_a_phrase_only_in_a_photo_that_matches_its_step():
    model, guide = (
        started(detector=tiny_detector(), grounding_steps=1),
        steps("Now cut the board.", "Now paint the board.", "Stir."),
    )
    nodes = model.read(guide, [photo("board", label=guide[1].text)], [[0]], Planted())
    assert [nodes.text.mentions[n][0] for n in np.flatnonzero(nodes.named[0])] == [1]


def test_without_its_additions_it_is_the_original():
    ours, original = tiny_model("tmeg", "cpu", **NO_ADDITIONS), tiny_model("tmeg-original", "cpu")
    original.load_state_dict(ours.state_dict())
    batches = [model.training_batch(mixed_examples(), Planted()) for model in (ours, original)]
    assert (torch.manual_seed(0) and ours.loss(batches[0])) == (torch.manual_seed(0) and original.loss(batches[1]))
    assert asdict(ours.presets["paper"]).items() >= (asdict(original.presets["paper"]) | NO_ADDITIONS).items()


@pytest.mark.parametrize("form", ["cpu", "pretrained"])
def test_the_bias_is_contiguous_as_fused_attention_needs(form):
    model = tiny_model("tmeg", form)
    batch = model.collate([mixed_examples()[0].puzzle], Planted())
    assert all(model.edge_bias(0, batch, slice(None), rows).stride(-1) == 1 for rows in (None, batch["photo_nodes"]))


def test_the_attention_that_is_shown_is_the_one_that_is_used():
    model = started()
    batch = model.collate([mixed_examples()[1].puzzle], Planted())
    layer, states = model.layers[0], model.nodes(batch)[batch["nodes"]]
    joined = []
    layer.join.register_forward_pre_hook(lambda _, inputs: joined.append(inputs[0]))
    model(batch)
    values = layer.value(states).unflatten(-1, (layer.heads, -1)).transpose(1, 2)
    assert torch.allclose((next(model.attention(batch)) @ values).transpose(1, 2).flatten(2), joined[0], atol=1e-5)


def test_an_inspection_shares_out_all_attention_and_finds_the_matching_step():
    photos = [photo("board", label=GUIDE[2].text), photo(label=GUIDE[0].text), photo(label="left out")]
    found = inspect(started(), GUIDE, photos, [[1, 0]], Planted())
    assert np.nansum(found.attention, 1) == pytest.approx([1, 1, 0], abs=1e-5)
    assert found.edges[:2, : len(GUIDE)].argmax(1).tolist() == [2, 0]


@given(st.lists(st.lists(st.sampled_from(NOUNS), max_size=5), min_size=1, max_size=8), st.integers(0, 12))
def test_every_step_has_a_node_and_the_steps_share_the_phrases_fairly(nouns, most):
    texts = [" ".join(f"Now take the {noun}." for noun in own) for own in nouns]
    nodes, everything = (phrase_nodes(ranked_phrases(tuple(texts), (), True), room) for room in (most, 100))
    assert nodes.steps[nodes.positions == 0].tolist() == [*range(len(texts))]
    assert ((nodes.phrase_of == NO_PHRASE) == (nodes.positions == 0)).all()
    assert len(nodes.mentions) == min(most, len(everything.mentions))
    kept, wanted = (np.bincount(own.steps) for own in (nodes, everything))
    assert (kept[kept < wanted] >= kept.max() - 1).all()
    assert [nodes.mentions[n][0] for n in nodes.phrase_of if n != NO_PHRASE] == nodes.steps[
        nodes.positions > 0
    ].tolist()


def test_the_chance_of_order_is_that_of_ascending_steps():
    logits = torch.randn(2, 3, 5, generator=torch.Generator().manual_seed(0))
    logits[..., 4] = -torch.inf
    chances, counts = logits.softmax(-1), (3, 2)
    expected = [
        sum(
            np.prod([chances[row, n, step] for n, step in enumerate(at)]) * np.exp(-3.0 * (count - len(set(at))))
            for at in combinations_with_replacement(range(4), count)
        )
        for row, count in enumerate(counts)
    ]
    has_photo = torch.arange(3) < torch.tensor(counts)[:, None]
    assert in_order(logits, has_photo).exp().tolist() == pytest.approx(expected, rel=1e-4)
