"""What users stored with a release opens today, and gives the answers that it gave then.

`make.py` made the `stored` folders and the `answers`. A failure here is mended in the source, never in those files.
"""

import json
import shutil
from pathlib import Path

import pytest
from released import uses

HERE = Path(__file__).parent
ANSWERS = {case: said for file in HERE.glob("answers*.json") for case, said in json.loads(file.read_text()).items()}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    for release in HERE.glob("stored*"):
        shutil.copytree(release, tmp_path / "stored", dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path / "stored")


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    found = {f"{path} length": len(value)} if isinstance(value, list) else {}
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        found |= leaves(part, f"{path}/{key}")
    return found


def close_to(value):
    """Processors differ in the last digits."""
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def assert_as_released(use, case):
    """A result may have gained fields."""
    then, now = leaves(ANSWERS[f"{use} {case}"]), leaves(uses.as_json(getattr(uses, use)(case)))
    pairs = {path: (value, now.get(path, "absent")) for path, value in then.items()}
    changed = [f"{path}: {old!r}, now {new!r}" for path, (old, new) in pairs.items() if new != close_to(old)]
    assert not changed, "\n".join(changed[:20])


def files(folder):
    """A file that is written again, even with the same content, differs here."""
    found = (file for file in Path(folder).rglob("[!.]*") if file.is_file())
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in found}


@pytest.mark.slow
@pytest.mark.parametrize("run", uses.RUNS | uses.LATER_RUNS)
def test_a_checkpoint_gives_the_same_scores(run):
    """A setting that the release did not have must take the value that behaves as the release did."""
    assert_as_released("scores", run)


@pytest.mark.slow
@pytest.mark.parametrize("run", [*uses.ORDERED, "ordered-2"])
def test_a_checkpoint_of_ordered_gives_place_and_check_the_same_evidence(run):
    assert_as_released("evidence", run)


@pytest.mark.slow
@pytest.mark.parametrize("run", uses.UNFINISHED + uses.LATER_UNFINISHED)
def test_the_same_command_finishes_an_interrupted_run(run):
    metrics = Path("unfinished", run, "metrics.jsonl")
    [first] = metrics.read_text().splitlines()
    assert_as_released("resumed", run)
    assert json.loads(first).items() <= json.loads(metrics.read_text().splitlines()[0]).items()


@pytest.mark.slow
@pytest.mark.parametrize("preset", [*uses.STUDIES, uses.LATER_STUDY])
def test_the_same_command_finds_a_study_done(preset):
    before = files(f"studies/{preset}/runs")
    assert_as_released("study", preset)
    after = files(f"studies/{preset}/runs")
    assert before.items() <= after.items()
    assert {file.parent for file in after} == {file.parent for file in before}


@pytest.mark.slow
@pytest.mark.parametrize("split", uses.SPLITS)
def test_a_data_set_holds_the_same_questions_and_guides(split):
    assert_as_released("split", split)


def test_a_guides_file_is_read_whole():
    assert_as_released("guides", uses.GUIDES)


@pytest.mark.parametrize("site", [*uses.SITES, uses.LATER_SITE])
def test_settings_and_a_baseline_silence_the_same_findings(site):
    assert_as_released("findings", site)


@pytest.mark.parametrize("page", uses.PAGES)
def test_a_written_page_knows_its_copies(page):
    before = files("pages")
    assert_as_released("written", page)
    assert files("pages") == before


@pytest.mark.parametrize("job", uses.JOBS)
def test_a_shard_that_other_code_computed_is_done_again_in_its_place(job):
    folder = Path("shards", job)
    for file in list(folder.iterdir()):
        file.rename(file.with_stem(uses.shard_stem()))
    before = files(folder)
    uses.shard(job)
    after = files(folder)
    assert after.keys() == before.keys() and not after.items() & before.items()
