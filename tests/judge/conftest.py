import json
from pathlib import Path

import pytest
from mock_judge import serving, write_guides
from typer.testing import CliRunner

from stepsight.cli import app
from stepsight.features.judge import exam
from stepsight.features.judge.session import Grade

THREE = ["red", "green", "blue"]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEPSIGHT_JUDGE_KEY", raising=False)


@pytest.fixture(autouse=True)
def passed_exam(monkeypatch):
    """Overridden where the exam itself is tested."""
    monkeypatch.setattr(exam, "_take", lambda *_: Grade(trust=1))


@pytest.fixture
def server():
    with serving() as started:
        yield started


@pytest.fixture
def rolls():
    """Writes so many guides, whose loose photos belong at steps 3, 1 and 2."""
    return lambda count=1: write_guides(Path("rolls.jsonl"), *[(THREE, [], ["blue", "red", "green"])] * count)


@pytest.fixture
def run(server):
    """Runs a command with the mock as its judge. The result has `rows`, `steps` and `errors`."""

    def run(*arguments, model="mock_judge:FlatModel", live=True):
        judge = ["--judge", server.url, "--judge-model", "mock"] if live else []
        command, *rest = map(str, arguments)
        result = CliRunner().invoke(
            app, [command, "--model", model, "--format", "jsonl", *judge, *rest], catch_exceptions=False
        )
        result.rows = [json.loads(line) for line in result.stdout.splitlines()]
        result.steps = [row.get("step") for row in result.rows]
        result.errors = [line for line in result.stderr.splitlines() if line.startswith("error")]
        return result

    return run
