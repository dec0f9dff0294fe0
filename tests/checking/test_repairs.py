import numpy as np
import pytest
from fakes import COLOURS, ColourModel, colour_photo
from hypothesis import given
from hypothesis import strategies as st

from stepsight.align.repairs import log_chances
from stepsight.checking.repairs import likeliest_repairs
from stepsight.features.store import Features
from stepsight.guide import Photo
from stepsight.models.base import Reading
from stepsight.models.puzzle import Instruction
from stepsight.placing.placer import Placer

STEPS = [Instruction("", f"Paint it {colour}.") for colour in ("red", "green", "blue", "yellow", "purple")]


@pytest.fixture
def features():
    return Features()


@pytest.fixture
def picture(tmp_path, features):
    return {c: features.picture(Photo(c, colour_photo(tmp_path / f"{c}.png", c))) for c in COLOURS}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("red green blue yellow purple", set()),
        ("red yellow blue green purple", {("swapped", 1, 3), ("swapped", 3, 1)}),
        ("red green black yellow purple", {("foreign", 2, None)}),
        ("red green blue purple", {("misplaced", 3, 4)}),
        ("green red blue black purple", {("swapped", 0, 1), ("swapped", 1, 0), ("foreign", 3, None)}),
    ],
)
def test_each_fault_is_found_with_its_repair(picture, features, written, expected):
    pictures = [picture[colour] for colour in written.split()]
    evidence = ColourModel().evidence(STEPS, pictures, features, Reading.PUBLISHED)
    repairs = likeliest_repairs(evidence, np.arange(len(pictures)), 0.4)
    assert {(repair.kind, repair.photo, repair.step) for repair in repairs} == expected


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 1000))
def test_the_chances_of_all_repairs_add_up_to_one(photos, steps, seed):
    random = np.random.default_rng(seed)
    at = np.eye(steps)[random.integers(steps, size=photos)]
    untouched, repairs = log_chances(random.normal(size=(photos, steps + 1)), 1.0, np.zeros((3, photos, photos)), at)
    assert sum(np.exp(part).sum() for part in (untouched, *vars(repairs).values())) == pytest.approx(1)


@pytest.mark.parametrize("in_order", [False, True])
def test_a_step_may_get_none_or_several_and_a_stray_no_step(picture, features, in_order):
    loose = [picture[colour] for colour in ("red", "blue", "blue", "black", "purple")]
    proposals = Placer(STEPS, loose, ColourModel(), features, in_order=in_order).solve()
    assert [proposal.step for proposal in proposals] == [0, 2, 2, None, 4]


def test_a_pin_against_the_order_leaves_the_others_alone(picture, features):
    loose = [picture[colour] for colour in ("red", "green", "blue", "yellow", "purple")]
    proposals = Placer(STEPS, loose, ColourModel(), features, in_order=True).solve({0: 4, 1: 1, 2: 2})
    assert [proposal.step for proposal in proposals] == [4, 1, 2, 3, 4]
