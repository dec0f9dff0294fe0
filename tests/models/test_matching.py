"""What Latent Alignment's `cpu` preset adds to its cosines."""

from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_graph import Planted, direction, photo, tiny_siglip
from toy import tiny_bert

from stepsight.features.words import WordEncoder
from stepsight.models.latent_alignment.matching import Matching, word_matches
from stepsight.models.latent_alignment.model import LatentAlignment, PlacingLatentAlignment
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.settings import changed
from stepsight.models.trainable import Example
from stepsight.question import Task


class WithWords(Planted):
    def get(self, encoder, content):
        if isinstance(encoder, WordEncoder):
            return {"vectors": np.stack([direction(word) for word in content.split() or [""]])}
        return super().get(encoder, content)


def build(kind=LatentAlignment, seed=0, **settings):
    torch.manual_seed(seed)
    small = {"text_encoder": tiny_bert(), "shared_encoder": tiny_siglip(), "hidden": 16, "width": 16, "dropout": 0}
    return kind(changed(kind.presets["cpu"], small | settings))


@given(st.integers(0, 1000), st.integers(0, 2), st.integers(3, 6))
def test_the_open_steps_are_those_of_all_ordered_alignments(seed, blank, steps):
    fits, matching = torch.randn(1, 4, 7, generator=torch.Generator().manual_seed(seed)) / 10, Matching()
    masks = (torch.arange(4)[None] < 3, torch.arange(4)[None] == blank, torch.arange(7)[None] < steps)
    weights = np.zeros(steps)
    for at in combinations(range(steps), 3):
        weights[at[blank]] += np.exp(np.e**1.5 * sum(fits[0, n, at[n]].item() for n in range(3) if n != blank))
    chances = matching.open_steps(fits, *masks).exp()[0, :steps].detach() - 0.01
    assert chances.tolist() == pytest.approx((weights / weights.sum()).tolist(), abs=0.05)  # items may share, rarely


def test_a_heading_matches_by_its_words_wherever_they_stand():
    def words(text):
        return np.eye(4)[list(map(int, text))]

    assert word_matches([words("01"), words("3")], [words("120"), words("13")]).tolist() == [[1, 0.5], [0, 1]]


def pictured(number):
    """The steps' text says nothing of the headings, and their photos do."""
    names = [f"part{number}-{n}" for n in range(4)]
    steps = tuple(Instruction("", "do it", (photo(label=name),)) for name in names[:3])
    return Example(Puzzle(Task.TEXTUAL_CLOZE, steps, (names[0], None, names[2]), ((names[3],), (names[1],))), 1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_it_learns_to_answer_from_the_photos(seed):
    model = build(seed=seed)
    optimizer = torch.optim.Adam(model.parameter_groups(), model.config.learning_rate)

    def right():
        scores = model.choice_scores([pictured(n).puzzle for n in range(1000, 1040)], WithWords())
        return np.mean([own[1] > own[0] for own in scores])

    assert right() < 0.75
    for first in range(0, 200, 8):
        optimizer.zero_grad()
        model.loss(model.training_batch([pictured(first + n) for n in range(8)], WithWords())).backward()
        optimizer.step()
    assert right() > 0.9


def test_text_is_dropped_in_training_only():
    model, example = build(text_dropout=0.999), pictured(0)
    assert model.training_batch([example], WithWords())["step_lengths"].tolist() == [1, 1, 1]
    assert model.collate([example.puzzle], WithWords())["step_lengths"].tolist() == [2, 2, 2]


def test_it_places_photos_by_the_same_match():
    steps = [Instruction("", text) for text in ("cut", "glue", "paint")]
    fit = build(PlacingLatentAlignment).affinity(steps, [photo(label="paint"), photo(label="cut")], WithWords())
    assert fit.argmax(1).tolist() == [2, 0]
