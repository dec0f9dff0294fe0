from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from stepsight.align.arrays import NEVER
from stepsight.align.assignment import log_assignment
from stepsight.align.chain import best_alignment, log_marginals, log_partition
from stepsight.align.repairs import repair_gains

seeds, small = st.integers(0, 2**32 - 1), st.integers(1, 4)


def enumerated(items, steps, weigh):
    """The log-partition and the marginals, from every way to give each item a step or call it foreign."""
    ways = list(product(range(steps + 1), repeat=items))
    weights = np.array([weigh(way) for way in ways])
    marginals = np.zeros((items, steps + 1))
    for way, chance in zip(ways, np.exp(weights - logsumexp(weights)), strict=True):
        marginals[range(items), way] += chance
    return logsumexp(weights), marginals


def chain_weight(way, fit, gaps):
    steps, far = fit.shape[1] - 1, gaps.shape[1] - 1
    total, last = fit[range(len(way)), way].sum(), -1
    for item, step in enumerate(way):
        if step < last:
            return -np.inf
        if step < steps:
            total, last = total + gaps[item, min(step - last, far)], step
    return total + gaps[-1, min(steps - last, far)]


def assignment_weight(way, fit, cover, links):
    steps, reach = fit.shape[1] - 1, len(links) // 2
    own = [(item, step) for item, step in enumerate(way) if step < steps]
    linked = sum(links[reach + np.clip(t - s, -reach, reach), i, j] for i, s in own for j, t in own if i < j)
    return fit[range(len(way)), way].sum() + cover * len({step for _, step in own}) + linked


def random_links(random, items, reach):
    links = random.normal(size=(2 * reach + 1, items, items)) * (1 - np.eye(items))
    return links + links[::-1].transpose(0, 2, 1)


@pytest.mark.slow
@given(seeds, small, small, st.integers(2, 6), st.booleans())
def test_chain_equals_the_sum_over_every_alignment(seed, items, steps, kinds_of_gap, different_steps):
    random = np.random.default_rng(seed)
    fit, gaps = random.normal(0, 3, (items, steps + 1)), random.normal(size=(items + 1, kinds_of_gap))
    if different_steps:
        gaps[:, 0] = NEVER
    total, marginals = enumerated(items, steps, lambda way: chain_weight(way, fit, gaps))
    assert log_partition(fit, gaps) == pytest.approx(total)
    np.testing.assert_allclose(np.exp(log_marginals(fit, gaps)), marginals, atol=1e-9)


@given(seeds, small, small)
def test_a_batch_of_tensors_gives_the_marginals_as_its_gradient(seed, items, steps):
    random = np.random.default_rng(seed)
    fit, gaps = random.normal(size=(3, items, steps + 1)), random.normal(size=(3, items + 1, 3))
    tensor = torch.tensor(fit, requires_grad=True)
    log_partition(tensor, torch.tensor(gaps)).sum().backward()
    np.testing.assert_allclose(
        tensor.grad, np.exp([log_marginals(*one) for one in zip(fit, gaps, strict=True)]), atol=1e-9
    )


@given(seeds, small, small, st.floats(0, 2))
def test_soft_assignment_is_exact_on_a_tree_and_close_otherwise(seed, items, steps, cover):
    fit = np.random.default_rng(seed).normal(size=(items, steps + 1))
    _, marginals = enumerated(items, steps, lambda way: assignment_weight(way, fit, cover, np.zeros((1, items, items))))
    tolerance = 1e-4 if 1 in (items, steps) else 0.06
    np.testing.assert_allclose(np.exp(log_assignment(fit, cover, rounds=40)), marginals, atol=tolerance)


@pytest.mark.slow
@given(seeds, st.integers(2, 4), small, st.integers(1, 3))
def test_links_are_exact_when_all_other_items_are_pinned(seed, items, steps, reach):
    random = np.random.default_rng(seed)
    fit, links = random.normal(size=(items, steps + 1)), random_links(random, items, reach)
    fit[1:] = -1e4 * (1 - np.eye(steps + 1)[random.integers(steps + 1, size=items - 1)])
    _, marginals = enumerated(items, steps, lambda way: assignment_weight(way, fit, 1.0, links))
    np.testing.assert_allclose(np.exp(log_assignment(fit, 1.0, links, rounds=40)), marginals, atol=1e-3)


@given(seeds, small, small, st.integers(1, 3))
def test_a_repairs_gain_is_the_change_in_weight(seed, items, steps, reach):
    random = np.random.default_rng(seed)
    fit, links = random.normal(size=(items, steps + 1)), random_links(random, items, reach)
    way = random.integers(steps, size=items)
    gains = repair_gains(fit, 0.7, links, np.eye(steps)[way])

    def gain(changes, cover=0.7):
        changed = [changes.get(item, step) for item, step in enumerate(way)]
        if changed == list(way):
            return NEVER
        return assignment_weight(changed, fit, cover, links) - assignment_weight(way, fit, cover, links)

    for a in range(items):
        assert gains.swap[a] == pytest.approx([gain({a: way[b], b: way[a]}) for b in range(items)])
        assert gains.move[a] == pytest.approx([gain({a: step}) for step in range(steps)])
        assert gains.remove[a] == pytest.approx(gain({a: steps}, cover=0))


@pytest.mark.parametrize("seed", range(20))
def test_the_best_alignment_is_the_likeliest_in_order(seed):
    fit = np.random.default_rng(seed).normal(size=(5, 4))
    in_order = [way for way in product(range(4), repeat=5) if (own := [s for s in way if s < 3]) == sorted(own)]
    best = max(in_order, key=lambda way: fit[range(5), way].sum())
    assert tuple(best_alignment(fit, np.zeros((6, 1)))) == best
