import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mirror import mirror, zipped
from tiny_graph import tiny_study_options
from toy import (
    Bag,
    heading_dataset,
    records,
    rows,
    stepsight,
    tiny_encoders,
    toy_guides,
    write_guides,
    write_records,
)

from stepsight.models.tmeg.model import Tmeg
from stepsight.question import VISUAL_TASKS, Question, Task
from stepsight.research.studies import catalogue
from stepsight.research.studies.results import Result
from stepsight.research.studies.rows import Study, Variant
from stepsight.research.studies.runs import Trial, runs_of
from stepsight.research.studies.tables import Measured, tabulate

pytestmark = pytest.mark.slow

HEADINGS = frozenset({Task.TEXTUAL_CLOZE})
BAG = Variant("Bag", "toy:Bag", (50.0,))
TOY_STUDIES = (
    Study("first", "First", HEADINGS, (Variant("No | reader", "toy:Indifferent"), BAG)),
    Study("second", "Second", HEADINGS, (Variant("Dropout", "toy:Bag", (), {"dropout": 0.5}), BAG)),
    Study("transfer", "Transfer", HEADINGS, (BAG,), transfer=True),
)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def toy_studies(monkeypatch):
    monkeypatch.setattr(catalogue, "STUDIES", TOY_STUDIES)
    heading_dataset(Path("data"))


def study(name, *options):
    return stepsight("study", name, "data", "--set", "epochs=1", "--format", "jsonl", *options)


def test_it_counts_its_runs_shares_them_and_resumes(toy_studies):
    planned = study("all", "--seeds", 2, "--dry-run")
    assert "Training runs: 4, of which 0 are done" in planned.stderr
    assert "transfer is left out" in planned.stderr
    assert not Path("studies").exists()
    _, bag = rows(study("first", "--seeds", 2))
    figure = bag["figures"]["textual_cloze"]
    assert figure["accuracy"] == pytest.approx(np.mean(figure["by_seed"]), abs=0.01)
    for checkpoint, accuracy in zip(bag["checkpoints"], figure["by_seed"], strict=True):
        [row] = rows(stepsight("eval", "data/test.json", "--model", f"studies/{checkpoint}", "--format", "jsonl"))
        assert row["accuracy"] == accuracy
    second = study("second", "--seeds", 2)
    assert "Training runs: 4, of which 2 are done and 2 to do" in second.stderr
    assert second.stderr.count("epoch 1:") == 2
    assert rows(second)[1]["figures"] == bag["figures"]
    assert "| No \\| reader |" in Path("studies/first.md").read_text()
    assert "| 50.00 |" in Path("studies/first.md").read_text()


def test_a_class_and_a_checkpoint_of_ones_own_get_a_row(toy_studies):
    assert stepsight("train", "toy:Bag", "data", "-o", "=my_run", "--set", "epochs=2").exit_code == 0
    found = {row["label"]: row for row in rows(study("first", "--add", "=my_run", "--add", "toy:Bag"))}
    [own] = rows(stepsight("eval", "data/test.json", "--model", "=my_run", "--format", "jsonl"))
    assert found["=my_run, added"]["figures"]["textual_cloze"]["accuracy"] == own["accuracy"]
    assert (found["=my_run, added"]["checkpoints"], len(found["toy:Bag, added"]["checkpoints"])) == ([], 1)
    lines = {
        (line["label"], line["measure"]): line
        for line in csv.DictReader(Path("studies/first.csv").read_text().splitlines())
    }
    assert float(lines["'=my_run, added", "textual_cloze"]["accuracy"]) == own["accuracy"]
    assert r"=my\_run, added &" in Path("studies/first.tex").read_text()
    assert "does not answer all its tasks" in study("first", "--add", "prn").stderr


def test_a_study_on_validation_never_reads_the_test(toy_studies):
    Path("data/test.json").unlink()
    [_, bag] = rows(study("first", "--split", "val"))
    assert bag["figures"]["textual_cloze"]["by_seed"] == bag["validation"]["trained"]
    assert "9 validation questions" in Path("studies/first.md").read_text()


def test_the_same_runs_are_scored_on_another_data_set(toy_studies):
    study("first")
    Path("part").mkdir()
    write_records(Path("part/val.json"), records(Path("data/val.json"))[:4])
    again = study("first", "--test-on", "part", "--split", "val")
    assert "this run is already finished" in again.stderr
    assert "4 validation questions" in Path("studies/first.md").read_text()
    shutil.copyfile("data/train.json", "part/test.json")
    assert "part/test.json: shares guides" in study("first", "--test-on", "part").stderr


def test_the_ladder_ends_at_the_cpu_preset_and_is_wider_on_a_gpu():
    [ladder] = catalogue.studies_named("ladder")
    trial = Trial(heading_dataset(Path("data")), Path("data"), VISUAL_TASKS, [], False)
    cpu, paper = (runs_of(ladder.variants[-1], trial, preset, {}, [0])[0].plan.config for preset in ("cpu", "paper"))
    assert cpu == Tmeg.presets["cpu"]
    assert paper.width > cpu.width


def test_the_median_run_is_chosen_by_validation_and_not_by_the_test():
    trial = Trial(Path(), Path(), HEADINGS, [Question("q", "g", Task.TEXTUAL_CLOZE, (), (), ())], False)
    results = [Result([hit], [hit], validation={"trained": v}) for hit, v in ((False, 70), (True, 50), (False, 30))]
    [row] = tabulate(Study("", "", HEADINGS, (BAG,)), [trial], [Measured([results], ["a", "b", "c"])]).rows
    assert row.median_checkpoint == "b"


def test_a_study_keeps_its_runs_when_a_preset_changes_but_not_when_its_command_does(toy_studies, monkeypatch):
    [_, before] = rows(study("first", "--no-controls"))
    monkeypatch.setitem(Bag.presets, "cpu", replace(Bag.presets["cpu"], batch_size=3))
    [_, after] = rows(study("first"))
    assert after["checkpoints"] == before["checkpoints"]
    assert after["controls"] and not before["controls"]
    assert rows(study("first", "--set", "dropout=0.1"))[1]["checkpoints"] != before["checkpoints"]


def test_a_file_of_the_users_own_is_not_replaced_by_a_table(toy_studies):
    Path("studies").mkdir()
    Path("studies/first.tex").write_text("My paper")
    assert "first.tex: not overwritten" in study("first").stderr
    assert [file.read_text() for file in Path("studies").iterdir()] == ["My paper"]


def test_a_failed_run_is_reported_and_the_study_goes_on(toy_studies):
    Path("studies/runs").mkdir(parents=True)
    broken = rows(study("second", "-o", "trial"))[0]["checkpoints"][0]
    Path("studies", broken).write_text("a file, where the run's folder should be")
    result = study("second")
    failed, bag = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, result.stderr.count("error: second, Dropout:")) == (2, 1)
    assert failed["problem"] and not failed["figures"] and bag["figures"]
    assert "Not run: Dropout" in Path("studies/second.md").read_text()


def test_a_guide_in_both_training_and_test_is_refused_or_left_out(toy_studies):
    leaked = records(Path("data/train.json"))[0] | {"recipe_id": "renamed"}
    write_records(Path("data/test.json"), [*records(Path("data/test.json")), leaked])
    result = study("first")
    assert result.exit_code == 2
    assert (
        result.stderr == "error: data/test.json: shares guides with the training or validation split of data: renamed\n"
    )
    assert study("first", "--skip-bad").exit_code == 0
    assert json.loads(Path("studies/first.json").read_text())["questions"] == 9


def test_transfer_refuses_a_test_that_the_other_data_set_trained_on(toy_studies):
    shutil.copytree("data", "other")
    Path("other/train.json").rename("other/swap"), Path("other/test.json").rename("other/train.json")
    Path("other/swap").rename("other/test.json")
    assert "other/test.json: shares guides" in study("transfer", "--other", "other").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["third"], "unknown study 'third'"),
        (["transfer"], "give --other"),
        (["transfer", "--other", "data", "--test-on", "data"], "takes no --test-on"),
        (["first", "--set", "dropuot=0"], "did you mean dropout?"),
        (["first", "--set", "prn.epochs=1"], "no such model is trained"),
        (["first", "--set", "epochs=0"], "must be at least 1"),
        (["first", "--model", "prn"], "no row of this study"),
    ],
)
def test_refusals_come_before_any_run(toy_studies, arguments, message):
    result = study(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not Path("studies").exists()


def test_averages_weigh_tasks_alike_and_differences_are_paired():
    tasks = [Task.VISUAL_CLOZE] * 300 + [Task.VISUAL_ORDERING] * 100
    questions = [Question(str(n), str(n), task, (), (), ()) for n, task in enumerate(tasks)]
    base = np.array([n % 2 == 0 for n in range(300)] + [True] * 100)
    better, traded = base | (np.arange(400) < 20), np.concatenate([~base[:300], base[300:]])
    variants = tuple(Variant(label, "", (1, 2, 3, 4)) for label in ("base", "better", "traded"))
    measured = [Measured([[Result(list(hits), list(hits))]], []) for hits in (base, better, traded)]
    trial = Trial(Path(), Path(), VISUAL_TASKS, questions, False)
    first, second, _ = tabulate(Study("", "", VISUAL_TASKS, variants), [trial], measured).rows
    assert {column: f.accuracy for column, f in first.figures.items()} == {
        "visual_cloze": 50,
        "visual_ordering": 100,
        "average": 75,
    }
    assert (first.published["visual_ordering"], first.published["average"]) == (3, 4)
    assert second.figures["average"].ci95[0] < first.figures["average"].accuracy  # their own intervals overlap
    assert first.not_separated_from == ["traded"]


def toy_dataset(name, seed):
    file = write_guides(Path(f"{name}-guides/guides.jsonl"), toy_guides(Path(f"{name}-guides"), 6, steps=4, seed=seed))
    assert stepsight("questions", file, "-o", name, "--per-guide", 1, *tiny_encoders()).exit_code == 0
    return Path(name)


def test_one_command_goes_from_the_download_to_both_papers_tables(monkeypatch):
    served = toy_dataset("served", 0)
    photos = {str(file.relative_to(served)): file.read_bytes() for file in served.rglob("*.png")}
    files = {f"{split}.json": (served / f"{split}.json").read_bytes() for split in ("train", "val", "test")}
    options = ["--other", toy_dataset("craft", 1), "--format", "jsonl", *tiny_study_options(monkeypatch)]
    with mirror(files | {"images.zip": zipped(photos)}, monkeypatch):
        result = stepsight("study", "all", "recipeqa", "--download", *options)
    found = rows(result)
    assert [(row["study"], row["label"]) for row in found] == [
        (s.name, v.label) for s in catalogue.STUDIES for v in s.variants
    ]
    assert all(row["figures"] for row in found)
    runs = {f"studies/{name}" for row in found for name in row["checkpoints"]}
    assert f"Training runs: {len(runs)}," in result.stderr
    assert set(map(str, Path("studies/runs").iterdir())) == runs
    for own in catalogue.STUDIES:
        assert Path("studies", f"{own.name}.png").read_bytes().startswith(b"\x89PNG")
        has_table = "## Published" in Path("studies", f"{own.name}.md").read_text()
        assert has_table == any(variant.published for variant in own.variants)
