import random

import pytest

from stepsight.web.step_identity import Wording, identify


def follow(before, after):
    """For each step afterwards, its index before, or None."""

    def wordings(steps):
        return [Wording(*step) if isinstance(step, tuple) else Wording("", "", step) for step in steps]

    known = {f"was {index}": step for index, step in enumerate(wordings(before))}
    ids = identify(wordings(after), known)
    assert len(set(ids)) == len(ids)
    return [int(name[4:]) if name in known else None for name in ids]


RED, GREEN, BLUE = "Paint the top red.", "Paint the middle green.", "Paint the tail blue."


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([BLUE, RED, GREEN], [2, 0, 1]),
        ([RED, "Sand the frame.", "Now paint the middle a light green.", BLUE], [0, None, 1, 2]),
        (["Carefully paint the tail blue", RED, GREEN], [2, 0, 1]),
        ([RED, "Paint the string yellow.", BLUE], [0, None, 2]),
        ([RED, "Paint the left middle green.", "Paint the right middle green.", BLUE], [0, None, None, 2]),
    ],
    ids=["reordered", "reworded beside a new one", "reworded and moved", "another in its place", "split in two"],
)
def test_a_step_is_known_again_only_where_it_is_clear(after, expected):
    assert follow([RED, GREEN, BLUE], after) == expected


def test_a_heading_holds_a_step_whose_text_was_written_anew():
    assert follow([("", "Glue", "Use wood glue."), RED], [RED, ("", "Glue", "Epoxy holds best.")]) == [1, 0]


def test_steps_with_equal_words_are_told_apart_by_procedure_and_neighbours():
    assert follow([RED, "Next.", GREEN, "Next."], [GREEN, "Next."]) == [2, 3]
    mac, linux = ([(system, "", "Open it."), (system, "", "Save.")] for system in ("Mac", "Linux"))
    assert follow(mac + linux, linux + mac) == [2, 3, 0, 1]


def test_chinese_is_compared_by_its_characters():
    assert follow(["把顶部涂成红色", "等待晾干"], ["等待晾干", "先把顶部涂成红色"]) == [1, 0]


@pytest.mark.parametrize("seed", range(20))
def test_any_shuffle_of_any_part_is_followed(seed):
    rng = random.Random(seed)
    steps = [f"Fit part {number} {rng.choice(['here', 'there'])}" for number in range(12)]
    order = rng.sample(range(12), rng.randint(1, 12))
    assert follow(steps, [steps[index] for index in order]) == order
