"""What a page says of its pictures is weighed on top of the model's scores."""

import json
import random
from itertools import combinations

import numpy as np
import pytest
from sites import scene, steps_page, write

from stepsight import Evidence, check
from stepsight.checking.clues import _longest_rise
from stepsight.checking.names import numbered
from stepsight.models.ordered.model import Ordered

TEXTS = ["Sand the oak board", "Glue the long dowel", "Drill two pilot holes", "Wax the top", "Screw in the brass hook"]
NAMES = ["sand-oak-board", "glue-long-dowel", "drill-pilot-holes", "wax-top", "screw-brass-hook"]
SWAP = [0, 4, 2, 3, 1]


class Believes(Ordered):
    """That the pictures belong at these steps, with a lead of so many nats."""

    def __init__(self, steps, lead):
        super().__init__()
        self.fit = np.column_stack([lead * np.eye(len(TEXTS))[steps], np.full(len(steps), -9)])
        self.calls = 0

    def affinity_needs(self, steps, items):
        return ()

    def evidence(self, steps, pictures, features, reading):
        self.calls += 1
        return Evidence.of(self.fit)


def page(site, names, file="p.md"):
    for name in names:
        scene(site / f"{name}.jpg", name, size=(96, 72))
    return write(site / file, steps_page(*(f"{'../' * file.count('/')}{name}.jpg" for name in names), texts=TEXTS))


def test_names_turn_a_doubt_into_a_finding_and_are_given_as_evidence(site):
    model = Believes(SWAP, 3)
    assert check(page(site, "vwxyz"), model=model) == []
    first, second = check(page(site, [NAMES[n] for n in SWAP]), model=model)
    assert (first.kind, first.step, second.step) == ("swapped", 2, 5)
    assert any("file's name suits that step" in reason for reason in first.evidence)


@pytest.mark.parametrize("names", [NAMES, [f"IMG_{n}" for n in range(5)]], ids=["words", "numbers"])
def test_names_that_agree_with_the_page_lower_the_confidence(site, names):
    model = Believes(SWAP, 7)
    blind = check(page(site, "vwxyz"), model=model, threshold=0.01)[0]
    named = check(page(site, names), model=model, threshold=0.01)
    assert blind.kind == "swapped" and all(finding.confidence < blind.confidence - 0.05 for finding in named)


def test_a_guides_file_is_checked_blind(site):
    found = []
    for names in (NAMES, [NAMES[n] for n in SWAP]):
        page(site, names)
        steps = [{"text": text, "images": [f"{name}.jpg"]} for text, name in zip(TEXTS, names, strict=True)]
        write(site / "g.jsonl", json.dumps({"id": "shelf", "steps": steps}))
        found.append([(f.step, f.confidence) for f in check("g.jsonl", model=Believes(SWAP, 3))])
    assert found[0] == found[1] != []


def test_a_translation_is_compared_only_where_it_departs_from_its_original(site):
    page(site, "vwxyz", "en/p.md")
    page(site, "vwxyz", "fi/p.md")
    model, notes = Believes(SWAP, 3), []
    assert check("fi", model=model, on_passed_over=notes.append) == [] and model.calls == 0
    assert "compared in en/p.md" in notes[0].why
    page(site, "vzxyw", "fi/p.md")
    first, _ = check("fi", model=model)
    assert first.kind == "swapped" and "translates shows it there" in first.evidence[-1]


def test_a_hash_is_no_number_in_a_series():
    assert numbered("234d639b34dd4f79a36d02f071b2551c").numbers == numbered("0b1e5f3a-12c4-4e7b-9").numbers == ()
    assert numbered("IMG_20240102153000123").numbers == (20240102153000123,)


def test_the_longest_rise_is_that_of_a_full_search():
    chance = random.Random(0)
    for length in [*range(8)] * 8:
        numbers = [(chance.randrange(5),) for _ in range(length)]
        rise = _longest_rise(numbers)
        assert rise == sorted(set(rise)) and [numbers[n] for n in rise] == sorted(numbers[n] for n in rise)
        assert not any(list(longer) == sorted(longer) for longer in combinations(numbers, len(rise) + 1))
