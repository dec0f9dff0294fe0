from types import SimpleNamespace

import numpy as np
import pytest

from stepsight.placing.corrections import Corrections
from stepsight.placing.placer import Proposal
from stepsight.placing.roll import Solution


def roll_where_a_pin_unsettles_both_neighbours(in_order, chance_of_staying):
    def solve(pins):
        if not pins:
            return Solution([Proposal(step, 0.6, step + 1, 0.3) for step in range(3)], {})
        chances = [np.roll([chance_of_staying, 0.6, 0, 0, 0], step) for step in range(3)]
        first, last = (Proposal(step + 1, 0.6, step, chance_of_staying, chances[step]) for step in (0, 2))
        return Solution([first, Proposal(pins[1], 1.0, None, 0.0), last], {})

    return SimpleNamespace(in_order=in_order, solve=solve)


@pytest.mark.parametrize(
    ("in_order", "chance", "stays"), [(True, 0.3, True), (True, 0.2, False), (False, 0.2, True), (False, 0.05, False)]
)
def test_a_photo_leaves_its_step_only_for_a_far_likelier_one(in_order, chance, stays):
    roll = roll_where_a_pin_unsettles_both_neighbours(in_order, chance)
    proposals = Corrections().with_pin(roll, 1, 2).solve(roll).proposals
    expected = [(0, chance), (2, 1.0), (2, chance)] if stays else [(1, 0.6), (2, 1.0), (3, 0.6)]
    assert [(said.step, said.confidence) for said in proposals] == expected
