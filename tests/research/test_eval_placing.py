import json
from pathlib import Path

import numpy as np
import pytest
from fakes import ColourModel, colour_photo
from toy import rows, stepsight, write_guides

from stepsight.models.base import AffinityModel

MODEL = ("--model", "fakes:ColourModel")


class Backwards(ColourModel):
    def affinity(self, steps, items, features):
        return super().affinity(steps[::-1], items, features)


class Blind(AffinityModel):
    def choice_scores(self, puzzles, features):
        raise NotImplementedError

    def affinity(self, steps, items, features):
        return np.pad(np.zeros((len(items), len(steps))), ((0, 0), (0, 1)), constant_values=-50)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def guide(name, *steps):
    """Each step is the colour that its text names, and the colour of its photo."""
    listed = [{"text": text, "images": [colour_photo(Path(f"{shown}.png"), shown).name]} for text, shown in steps]
    return {"id": name, "steps": listed}


RIGHT = [(colour, colour) for colour in ("red", "green", "blue", "yellow")]


def scores(*guides, file="guides.jsonl", model=MODEL, more=()):
    found = rows(stepsight("eval", write_guides(Path(file), guides), *model, "--format", "jsonl", *more))
    return {row["task"]: row for row in found}


@pytest.mark.parametrize("file", ["guides.jsonl", "Guides.JSON"])
def test_photos_guides_and_order_are_each_scored(file):
    swapped = guide("b", ("red", "green"), ("green", "red"), ("blue", "blue"))
    found = scores(guide("a", *RIGHT), swapped, file=file)
    assert list(found) == ["shuffled", "in_order"]
    row = found["shuffled"]
    assert (row["n"], row["accuracy"], row["exact"], row["kendall"]) == (7, 71.43, 50, 66.67)
    assert row["ci95"][0] < row["accuracy"] < row["ci95"][1]


def test_the_order_is_withheld_from_shuffled_and_given_to_in_order():
    found = scores(guide("a", *RIGHT), model=("--model", f"{__name__}:Blind"))
    assert (found["shuffled"]["accuracy"] <= 25, found["in_order"]["accuracy"]) == (True, 100)


def test_two_models_are_compared_photo_by_photo():
    found = scores(guide("a", *RIGHT), model=("--model", f"{__name__}:Backwards"), more=("--compare", MODEL[1]))
    assert [found["shuffled"][key] for key in ("kendall", "difference", "only_other_right")] == [-100, -100, 4]


def test_a_picture_at_two_steps_is_not_scored():
    assert scores(guide("a", *RIGHT, ("black", "red")))["shuffled"]["n"] == 3


@pytest.mark.parametrize("spoil", [Path.unlink, lambda file: file.write_text("no photo")])
def test_a_photo_that_cannot_be_read_is_named_once_and_counts_as_wrong(spoil):
    write_guides(Path("g.jsonl"), [guide("a", *RIGHT)])
    spoil(Path("red.png"))
    result = stepsight("eval", "g.jsonl", *MODEL, "--format", "jsonl")
    assert (result.exit_code, result.stderr.count("red.png")) == (2, 1)
    assert [json.loads(line)["accuracy"] for line in result.stdout.splitlines()] == [75, 75]


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "no guide has a photo at a step"), (["--official", "o.json"], "--official is for questions")],
)
def test_refusals(options, message):
    result = stepsight("eval", write_guides(Path("g.jsonl"), [{"steps": [{"text": "red"}]}]), *MODEL, *options)
    assert (result.exit_code, message in result.stderr) == (2, True)
