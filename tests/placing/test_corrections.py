from types import SimpleNamespace

import pytest

from stepsight.placing.corrections import Corrections
from stepsight.placing.placer import Proposal
from stepsight.placing.roll import Solution


def roll_where_a_pin_unsettles_both_neighbours(in_order, chance_of_staying):
    def solve(pins):
        if not pins:
            return Solution([Proposal(step, 0.6, step + 1, 0.3) for step in range(3)], {})
        first, last = (Proposal(step + 1, 0.6, step, chance_of_staying) for step in (0, 2))
        return Solution([first, Proposal(pins[1], 1.0, None, 0.0), last], {})

    return SimpleNamespace(in_order=in_order, solve=solve)


@pytest.mark.parametrize(
    ("in_order", "chance", "first"), [(True, 0.3, (0, 0.3)), (True, 0.05, (1, 0.6)), (False, 0.3, (1, 0.6))]
)
def test_a_photo_that_was_passed_over_stays_while_that_is_plausible(in_order, chance, first):
    roll = roll_where_a_pin_unsettles_both_neighbours(in_order, chance)
    proposals = Corrections().with_pin(roll, 1, 2).solve(roll).proposals
    assert [(said.step, said.confidence) for said in proposals] == [first, (2, 1.0), (3, 0.6)]
