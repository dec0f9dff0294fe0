from itertools import permutations

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from stepsight.models.latent_alignment.pooling import (
    ABSENT,
    constrained_steps,
    objective_1,
    objective_2,
    pooled,
    row_maxima,
)

# Choices 0 and 1 both like step 0 best. Choice 1 then takes step 1 from choice 2, which falls back on step 2.
S = torch.tensor(
    [[[0.9, 0.2, 0.1, 0.0, 0.3], [0.85, 0.7, 0.1, 0.0, 0.2], [0.1, 0.6, 0.4, 0.3, 0.0], [0.2, 0.0, 0.3, 0.05, -0.1]]]
)
matrices = (
    st.integers(1, 5)
    .flatmap(
        lambda steps: st.lists(st.lists(st.integers(-3, 3), min_size=steps, max_size=steps), min_size=2, max_size=4)
    )
    .map(lambda rows: torch.tensor([rows]) / 3)
)


def scores(similarity):
    return pooled(similarity, constrained_steps(similarity))[0]


def test_constrained_pooling_gives_each_choice_a_step_of_its_own():
    assert constrained_steps(S).tolist() == [[0, 1, 2, 3]]
    assert scores(S).tolist() == pytest.approx([0.9, 0.7, 0.4, 0.05])


def test_row_maxima_let_choices_share_a_step():
    assert pooled(S, row_maxima(S))[0].tolist() == pytest.approx([0.9, 0.85, 0.6, 0.3])


def test_a_choice_left_without_a_step_takes_its_rows_maximum():
    assert scores(S[:, :, :2]).tolist() == pytest.approx([0.9, 0.7, 0.6, 0.2])


@pytest.mark.parametrize(
    ("answer", "rival", "expected"),
    [
        (0, 1, 0 + (0.85 - 0.9 + 0.1)),
        (1, 0, (0.9 - 0.7 + 0.1) + 0),
        (2, 1, (0.7 - 0.4 + 0.1) + 0),
        (3, 2, (0.4 - 0.05 + 0.1) + 2 * (0.0 - 0.05 + 0.1) + (0.3 - 0.05 + 0.1)),
    ],
)
def test_objective_1(answer, rival, expected):
    loss = objective_1(S, constrained_steps(S), torch.tensor([answer]), torch.tensor([rival]))
    assert loss.item() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("answer", "expected"), [(0, (1 - 0.9) + 0.6 + 0.3 + 0), (3, (1 - 0.05) + 0.8 + 0.6 + 0.3)])
def test_objective_2(answer, expected):
    assert objective_2(S, constrained_steps(S), torch.tensor([answer])).item() == pytest.approx(expected)


def test_gradients_reach_the_entries_that_were_picked_and_no_others():
    similarity = S.clone().requires_grad_()
    scores(similarity).sum().backward()
    assert torch.equal(similarity.grad[0], torch.eye(4, 5))


def test_two_equal_choices_get_equal_scores():
    assert scores(S[:, [0, 0, 2, 3]]).tolist() == pytest.approx([0.9, 0.9, 0.6, 0.3])


@given(matrices)
def test_ties_favour_no_position(similarity):
    for order in map(list, permutations(range(similarity.shape[1]))):
        assert torch.equal(scores(similarity[:, order]), scores(similarity)[order])


@given(matrices)
def test_padding_and_neighbours_change_neither_scores_nor_losses(similarity):
    _, choices, steps = similarity.shape
    batch = torch.full((2, 5, 6), ABSENT)
    batch[0, :choices, :steps], batch[1, :4, :5] = similarity, S
    alone, together = constrained_steps(similarity), constrained_steps(batch)
    first, second = torch.tensor([0, 0]), torch.tensor([1, 1])
    assert torch.equal(together[0, :choices], alone[0])
    assert torch.allclose(
        objective_1(batch, together, first, second)[0], objective_1(similarity, alone, first[:1], second[:1])
    )
    assert torch.allclose(objective_2(batch, together, first)[0], objective_2(similarity, alone, first[:1]))
