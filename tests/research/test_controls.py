"""Controls, provenance, and what a researcher takes to other tools."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import heading_dataset, records, rows, stepsight, tiny_encoders, toy_guides, write_guides, write_records

from stepsight import Model, Step, Task
from stepsight.question import Question
from stepsight.research.controls import with_other_text, with_shuffled_steps

pytestmark = pytest.mark.slow

JSONL = ("--format", "jsonl")
COLOURS = ["red", "green", "blue", "yellow", "purple", "orange"]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Longest(Model):
    """It never reads the guide."""

    def choice_scores(self, puzzles, features):
        return [np.array([len(choice[0]) for choice in puzzle.choices]) for puzzle in puzzles]


def colour_file():
    """Only the order of the steps tells the right choice from the wrong one."""
    asked = [
        {
            "qid": str(n),
            "task": "textual_cloze",
            "context": [{"body": colour} for colour in own],
            "question": [own[1], "@placeholder"],
            "choice_list": [own[0], own[2]],
            "answer": 1,
        }
        for n in range(30)
        for own in [np.random.default_rng(n).permutation(COLOURS)[:3].tolist()]
    ]
    return write_records(Path("q.json"), asked)


def controls(*arguments):
    [row] = rows(stepsight("eval", *arguments, "--controls", *JSONL))
    return row, {control["control"]: control for control in row["controls"]}


def test_a_reader_loses_under_both_controls_of_the_text():
    row, found = controls(colour_file(), "--model", "fakes:ColourModel")
    assert (row["accuracy"], list(found)) == (100, ["other_text", "shuffled_steps"])
    assert all(each["loss"] == pytest.approx(100 - each["accuracy"], abs=0.02) for each in found.values())
    assert all(each["loss_ci95"][0] > 10 for each in found.values())


def test_a_model_that_does_not_read_loses_nothing():
    found = controls(colour_file(), "--model", f"{__name__}:Longest")[1]
    assert [(each["loss"], each["loss_ci95"]) for each in found.values()] == [(0, [0, 0])] * 2


def test_a_checkpoint_is_also_scored_untrained_and_names_its_seed_and_data():
    data = heading_dataset(Path("data"), train=200)
    assert rows(stepsight("train", "toy:Bag", data, "-o", "run", "--seed", 7, *JSONL))
    row, found = controls(data / "train.json", "--model", "run")
    assert found["untrained"]["loss_ci95"][0] > 0
    trained = json.loads(Path("run/config.json").read_text())["training"]
    origin = row["provenance"]
    assert (origin["seed"], origin["training_data"], origin["code"]) == (7, trained["data"], trained["code"])
    assert origin["data"] != controls(data / "val.json", "--model", "run")[0]["provenance"]["data"]
    assert "untrained" in stepsight("eval", data / "val.json", "--model", "run", "--controls").stdout


@given(st.lists(st.lists(st.text(min_size=1), min_size=2, max_size=5, unique=True).map(tuple), min_size=2, unique=True))
def test_a_control_never_leaves_a_guide_as_it_was(guides):
    asked = [Question("", "", Task.VISUAL_CLOZE, tuple(Step("", text) for text in own), (), ()) for own in guides]
    for question, other in zip(asked, with_other_text(asked), strict=True):
        shuffled = with_shuffled_steps(question).steps
        assert question.steps not in (other.steps, shuffled)
        assert set(shuffled) == set(question.steps)


def test_answer_writes_the_official_file_without_labels_and_keeps_a_bad_questions_place():
    asked = [{key: value for key, value in record.items() if key != "answer"} for record in records(colour_file())[:3]]
    asked[1]["choice_list"] = []
    result = stepsight(
        "answer", write_records(Path("q.json"), asked), "--model", "fakes:ColourModel", "--official", "o"
    )
    assert result.exit_code == 2
    assert json.loads(Path("o").read_text()) == {"textual_cloze": [1, -1, 1]}


def made_dataset():
    guides = write_guides(Path("guides.jsonl"), toy_guides(Path(), 12, steps=7))
    assert stepsight("questions", guides, "-o", "set", "--per-guide", 1, *tiny_encoders()).exit_code == 0
    return Path("set")


@pytest.mark.slow
def test_a_data_set_loads_with_hugging_face_datasets(tmp_path):
    import datasets

    folder = made_dataset()
    loaded = datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "hub"))
    assert list(loaded) == ["train", "validation", "test"]
    assert list(loaded["validation"]["answer"]) == [record["answer"] for record in records(folder / "val.json")]
    ordering = next(row for row in loaded["train"] if row["task"] == "visual_ordering")
    assert all((folder / name).is_file() for name in ordering["choices"][ordering["answer"]])


@pytest.mark.slow
def test_fresh_questions_differ_by_epoch_and_repeat_by_seed(monkeypatch):
    import toy

    seen, batch_of = [], toy.Bag.training_batch
    monkeypatch.setattr(
        toy.Bag, "training_batch", lambda self, own, features: seen.extend(own) or batch_of(self, own, features)
    )
    folder, settings = made_dataset(), ("--set", "fresh_questions=2", "--set", "epochs=2", "--task", "textual_cloze")
    for output in ("one", "two"):
        epochs = rows(stepsight("train", "toy:Bag", folder, "-o", output, *settings, *JSONL))
    count = epochs[0]["examples"]
    assert (epochs[1]["examples"], seen[: 2 * count]) == (count, seen[2 * count :])
    assert len(set(seen[:count]) & set(seen[count : 2 * count])) < count / 4
    trained_on = {tuple(step["body"] for step in record["context"]) for record in records(folder / "train.json")}
    assert {tuple(step.text for step in example.puzzle.steps) for example in seen} == trained_on


@pytest.mark.slow
def test_training_logs_to_tensorboard():
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    data = heading_dataset(Path("data"))
    epochs = rows(stepsight("train", "toy:Bag", data, "-o", "run", "--track", "TensorBoard", *JSONL))
    logged = EventAccumulator("run/logs").Reload().Scalars("epoch/loss")
    assert [event.value for event in logged] == pytest.approx([epoch["loss"] for epoch in epochs], abs=1e-5)
    refused = stepsight("train", "toy:Bag", data, "-o", "other", "--track", "notepad")
    assert (refused.exit_code, "unknown tracker 'notepad'" in refused.stderr) == (2, True)
