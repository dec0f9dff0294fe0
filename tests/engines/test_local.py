import json
from dataclasses import replace
from pathlib import Path

import pytest
from fakes import COLOURS, ColourModel
from shards import Logged, write_shards
from typer.testing import CliRunner

from stepsight.api.encode import encode
from stepsight.cli import app
from stepsight.engines import run_job, shards
from stepsight.errors import InputError, JudgeError, StepsightError


@pytest.fixture
def job(tmp_path):
    return Logged(ColourModel(), "colours", log=tmp_path / "log")


def test_the_first_result_comes_before_most_guides_are_read(tmp_path, job, monkeypatch):
    guides = iter(list(job.read(write_shards(tmp_path, [100])[0], None)))
    monkeypatch.setattr(Logged, "read", lambda *arguments: guides)
    assert next(run_job(job, ["any"])).guide == "0-0"
    assert len(list(guides)) > 50


def test_a_bad_guide_or_photo_is_reported_and_the_rest_is_finished(tmp_path, job):
    files, errors = write_shards(tmp_path, [3, 1]), []
    lines = Path(files[0]).read_text().splitlines()
    Path(files[0]).write_text("\n".join([lines[0].replace("red.png", "gone.png"), "{broken", lines[2]]))
    results = list(run_job(job, [files[0], str(tmp_path / "gone.jsonl"), files[1]], on_error=errors.append))
    assert [said.guide for said in results] == ["0-0", "0-2", "0-2", "1-0", "1-0"]
    wanted = ["shard-0.jsonl:1: guide 0-0: ", "shard-0.jsonl:2: broken JSON", "gone.jsonl: No such file"]
    assert all(words in str(error) for words, error in zip(wanted, errors, strict=True))


def test_a_second_run_does_only_the_shards_that_are_missing_cut_short_or_changed(tmp_path, job):
    files, output = write_shards(tmp_path, [1, 1, 1, 1]), tmp_path / "out"
    expected = list(run_job(job, files))
    assert list(run_job(job, files, output=output)) == expected
    stored = sorted(output.glob("*.jsonl"))
    stored[0].unlink()
    stored[1].write_bytes(stored[1].read_bytes()[:-9])
    Path(files[3]).write_text(Path(files[3]).read_text() + "\n")
    job.log.unlink()
    assert list(run_job(job, files, output=output)) == expected
    assert job.started() == ["0-0", "1-0", "3-0"]


def test_other_settings_reuse_nothing_and_stored_errors_are_reported_again(tmp_path, job):
    files, output, errors = write_shards(tmp_path, [1]), tmp_path / "out", []
    (tmp_path / "red.png").unlink()
    for each in (job, job, replace(job, in_order=True)):
        list(run_job(each, files, output=output, on_error=errors.append))
    assert (len(job.started()), len(errors)) == (2, 3)


def test_a_shard_is_done_again_if_its_judge_failed(tmp_path, job, monkeypatch):
    files, output, errors = write_shards(tmp_path, [1]), tmp_path / "out", []
    with monkeypatch.context() as patch:
        patch.setattr(Logged, "run", lambda self, guide, features, on_error: on_error(JudgeError("down")) or [])
        assert not list(run_job(job, files, output=output, on_error=errors.append))
    for _ in range(2):
        assert len(list(run_job(job, files, output=output, on_error=errors.append))) == 2
    assert (job.started(), list(map(str, errors))) == (["0-0"], ["down"])


def test_a_receipt_from_a_newer_version_is_refused(tmp_path, job):
    files, output = write_shards(tmp_path, [1]), tmp_path / "out"
    list(run_job(job, files, output=output))
    next(output.glob("*.done")).write_text('{"stepsight_format": 2}')
    with pytest.raises(InputError, match="upgrade it"):
        list(run_job(job, files, output=output))


def test_outputs_do_not_go_among_the_inputs(tmp_path, job):
    with pytest.raises(StepsightError, match="a folder of its own"):
        list(run_job(job, write_shards(tmp_path, [1]), output=tmp_path))


def test_encode_gives_each_photo_its_features_and_fills_the_cache(tmp_path, monkeypatch):
    write_shards(tmp_path, [1])
    result = CliRunner().invoke(app, ["encode", str(tmp_path), "--model", "fakes:ColourModel", "--format", "jsonl"])
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["photo"], row["features"]) for row in rows] == [
        (f"{name}.png", {"colour": list(COLOURS[name])}) for name in ("green", "red")
    ]
    monkeypatch.setattr("fakes.MeanColour.encode", None)
    assert [said.features for said in encode(tmp_path, model=ColourModel())] == [row["features"] for row in rows]


def test_results_of_other_code_or_other_weights_are_not_current(tmp_path, job, monkeypatch):
    files, output, package = write_shards(tmp_path, [1]), tmp_path / "out", tmp_path / "package"
    monkeypatch.setattr(shards, "__file__", str(package / "engines/shards.py"))
    monkeypatch.setattr(shards, "_own_code", shards._own_code.__wrapped__)
    for folder in (package, tmp_path / "checkpoint"):
        folder.mkdir()
    job = replace(job, name=str(tmp_path / "checkpoint"))
    changed = ["package/a.py", "package/weights.safetensors", "checkpoint/model.safetensors", "checkpoint/config.json"]
    for runs, name in enumerate(changed, 1):
        (tmp_path / name).write_text("new")
        for _ in range(2):
            list(run_job(job, files, output=output))
        assert len(job.started()) == runs
