import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from toy import Bag, heading_dataset, records, rows, stepsight, tiny_bert, tiny_resnet, write_records

from stepsight.models.trainable import TrainingConfig
from stepsight.research.training import loop
from stepsight.research.training.optimizing import rate_factor

pytestmark = pytest.mark.slow

TRAIN = ("train", "toy:Bag", "data", "--format", "jsonl")
UPDATES_AN_EPOCH = 4


@pytest.fixture(autouse=True)
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return heading_dataset(Path("data"))


def train(output, *settings):
    return stepsight(*TRAIN, "-o", output, *(part for setting in settings for part in ("--set", setting)))


def figures(epochs):
    return [(epoch["epoch"], epoch["loss"], epoch["val_accuracy"]) for epoch in epochs]


def weights(folder):
    return load_file(Path(folder, "model.safetensors"))["embed.weight"]


def python(*arguments, **variables):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "OMP_NUM_THREADS": "1"} | variables
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=300)


def refusal(result):
    assert result.exit_code == 2
    return result.stderr.splitlines()[-1]


def test_a_checkpoint_holds_the_best_epoch_and_works_with_answer_and_eval():
    epochs = rows(train("run"))
    assert [epoch["epoch"] for epoch in epochs] == [1, 2, 3, 4]
    assert epochs[-1]["loss"] < epochs[0]["loss"] / 2
    assert [json.loads(line) for line in Path("run/metrics.jsonl").read_text().splitlines()] == epochs
    assert Path("run/curves.png").read_bytes().startswith(b"\x89PNG")
    [score] = rows(stepsight("eval", "data/val.json", "--model", "run", "--format", "jsonl"))
    assert score["accuracy"] == max(epoch["val_accuracy"] for epoch in epochs)
    assert len(rows(stepsight("answer", "data/test.json", "--model", "run", "--format", "jsonl"))) == 9


def test_the_seed_decides_the_result():
    first, again = (figures(rows(train(name, "dropout=0.3", "epochs=1"))) for name in ("a", "b"))
    other = figures(rows(stepsight(*TRAIN, "-o", "c", "--seed", 1, "--set", "dropout=0.3", "--set", "epochs=1")))
    assert first == again != other


def test_it_stops_when_validation_no_longer_improves():
    assert len(rows(train("run", "learning_rate=1e-9", "patience=2", "epochs=30"))) == 3


def test_a_limit_of_processor_time_cuts_an_epoch_short_and_leaves_a_checkpoint():
    [epoch] = rows(train("run", "cpu_minutes=1e-9"))
    assert epoch["examples"] == 7
    assert weights("run").any()


def test_accumulated_gradients_give_the_same_run():
    whole, parts = figures(rows(train("whole"))), figures(rows(train("parts", "micro_batch=3")))
    np.testing.assert_allclose(whole, parts, atol=1e-4)


def test_the_papers_rates_are_0_4_and_then_0_08():
    assert [0.4 * rate_factor(TrainingConfig(schedule="halves"), n, 4) for n in range(4)] == pytest.approx(
        [0.4, 0.4, 0.08, 0.08]
    )


def test_a_killed_run_resumes_to_the_same_result():
    expected = figures(rows(train("whole", "dropout=0.3")))
    saving_often = f"import {loop.__name__} as loop, stepsight.cli as cli; loop.SECONDS_BETWEEN_SAVES = 0; cli.main()"
    arguments = (*TRAIN, "-o", "killed", "--set", "dropout=0.3")
    same_threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}  # or sums are split, and rounded, differently
    killed = python(
        "-c", saving_often, *arguments, BAG_FAILS_AT=str(UPDATES_AN_EPOCH + 3), BAG_KILL="1", **same_threads
    )
    assert (killed.returncode, len(killed.stdout.splitlines())) == (-9, 1)
    resumed = stepsight(*arguments)
    assert "Resuming in epoch 2" in resumed.stderr
    assert figures(rows(resumed)) == expected
    assert np.array_equal(weights("killed"), weights("whole"))


def test_two_processes_train_the_same_model_as_one():
    """The last batch of an epoch has one question, so one process goes without."""
    expected = figures(rows(train("one")))
    launcher = (
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
    )
    done = python(*launcher, "--local-addr=127.0.0.1", "-m", "stepsight", *TRAIN, "-o", "two", "--device", "cpu")
    assert done.returncode == 0, done.stderr
    assert "in 2 processes" in done.stderr
    np.testing.assert_allclose(figures(map(json.loads, done.stdout.splitlines())), expected, atol=1e-4)
    np.testing.assert_allclose(weights("two"), weights("one"), atol=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked")
def test_workers_make_the_batches_and_change_no_result(monkeypatch):
    made = Bag.training_batch

    def noisy(self, examples, features):
        Path(f"maker-{os.getpid()}").touch()
        batch = made(self, examples, features)
        return batch | {"guide": batch["guide"] + torch.rand(())}

    monkeypatch.setattr(Bag, "training_batch", noisy)
    by_workers = figures(rows(stepsight(*TRAIN, "-o", "workers", "--set", "dropout=0.3", "--workers", 2)))
    assert not Path(f"maker-{os.getpid()}").exists()
    assert by_workers == figures(rows(train("alone", "dropout=0.3")))


def test_bfloat16_rounds_the_loss_and_keeps_the_weights_in_float32():
    [whole], [half] = (
        rows(stepsight(*TRAIN, "-o", name, "--set", "epochs=1", "--precision", name)) for name in ("auto", "bfloat16")
    )
    assert whole["loss"] != half["loss"] == pytest.approx(whole["loss"], rel=0.05)
    assert weights("bfloat16").dtype == np.float32


def test_a_loss_gone_nan_stops_the_run_and_keeps_the_last_good_checkpoint(monkeypatch):
    train("good", "epochs=1")
    monkeypatch.setenv("BAG_FAILS_AT", str(UPDATES_AN_EPOCH + 2))
    assert "the loss became NaN or infinite in epoch 2" in refusal(train("run"))
    assert np.array_equal(weights("run"), weights("good"))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("learning-rat=1", "did you mean learning_rate?"),
        ("epochs=many", "must be a whole number"),
        ("epochs=0", "must be at least 1"),
        ("optimizer=lion", "must be one of adamw, sgd"),
        ("epochs", "expected KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(setting, message):
    assert message in refusal(train("run", setting))
    assert not Path("run").exists()


def test_a_folder_that_holds_something_else_is_left_alone():
    train("run", "epochs=1")
    before = weights("run")
    assert "holds another run, with epochs 1 and not 2" in refusal(train("run", "epochs=2"))
    assert "with model toy:Bag and not impatient-reader" in refusal(
        stepsight("train", "impatient-reader", "data", "-o", "run")
    )
    assert np.array_equal(weights("run"), before)
    assert "holds other files than a checkpoint" in refusal(train("data"))


def test_a_stopped_run_goes_on_with_its_own_config_when_its_preset_has_changed(monkeypatch):
    expected = figures(rows(train("whole", "dropout=0.3")))
    monkeypatch.setenv("BAG_FAILS_AT", str(UPDATES_AN_EPOCH + 2))
    refusal(train("run", "dropout=0.3"))
    monkeypatch.delenv("BAG_FAILS_AT")
    monkeypatch.setitem(Bag.presets, "cpu", replace(Bag.presets["cpu"], batch_size=3))
    assert "holds another run" in refusal(train("run"))
    resumed = train("run", "Dropout=0.30")
    assert figures(rows(resumed)) == expected
    assert "goes on with its own batch_size" in resumed.stderr


def test_a_setting_that_the_model_would_not_read_is_refused():
    result = stepsight("train", "prn", "data", "-o", "run", "--set", "photo_encoder=other")
    assert "unless you also set shared_width=0" in refusal(result)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stepsight_checkpoint": 3}, "reads up to 2; upgrade it"),
        ({"model": "hasty-student"}, "has no trained weights"),
        ({"model": "impatient-reader", "settings": "tiny"}, "weights are not those of the model"),
    ],
)
def test_a_checkpoint_of_another_version_or_model_is_refused(change, message):
    train("run", "epochs=1")
    if "settings" in change:
        change = change | {"settings": {"text_encoder": tiny_bert(), "photo_encoder": tiny_resnet()}}
    file = Path("run/config.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    assert message in refusal(stepsight("eval", "data/val.json", "--model", "run"))


def multimodal(*more):
    settings = (f"text_encoder={tiny_bert()}", f"photo_encoder={tiny_resnet()}", "photos=lstm", "epochs=1")
    return stepsight("train", "latent-alignment", "data", "-o", "run", *(f"--set={s}" for s in settings), *more)


def test_a_missing_photo_stops_training_before_any_encoding_unless_it_may_be_skipped(dataset):
    questions = records(dataset / "val.json")
    questions[-1]["context"][0]["images"] = ["gone.jpg"]
    write_records(dataset / "val.json", questions)
    [line] = multimodal().stderr.splitlines()
    assert "val.json: question 1-8" in line
    assert "gone.jpg" in line
    skipped = multimodal("--skip-bad")
    assert skipped.exit_code == 0
    assert "Features will take about" in skipped.stderr
    assert "validating on 8" in skipped.stderr


def test_features_that_would_outgrow_the_cache_are_refused_beforehand(monkeypatch):
    monkeypatch.setenv("STEPSIGHT_CACHE_GB", "0.000001")
    assert "set STEPSIGHT_CACHE_GB=" in refusal(multimodal())
