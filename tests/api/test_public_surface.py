"""Programs written against a release keep working: names may be added, and never changed or removed."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Literal

import pytest
import typer.main
from api.surface import breaks, command_surface, function_surface, surface

import stepsight
from stepsight.cli import app

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())
LATER = json.loads(Path(__file__).with_name("released-3702f08.json").read_text())
# No page of the manual showed these. Each has its upgrade step in the changelog.
WITHDRAWN = [
    "CheckSummary.add(verdict) is gone",
    "TrainableModel.former_settings is gone",
    "CheckSummary.add(result) is now required",
]


@pytest.mark.parametrize(("released", "withdrawn"), [(RELEASED, []), (LATER, WITHDRAWN)], ids=["4a70357", "3702f08"])
def test_all_that_was_released_is_still_there(released, withdrawn):
    assert breaks(released, surface()) == withdrawn
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    assert [line for line in withdrawn if re.split(r"[( ]", line)[0] not in changelog] == []


@pytest.mark.parametrize(
    ("later", "broken"),
    [
        (lambda a, b=1, *, c=2, new=0: 0, []),
        (lambda a=0, b=1, c=2: 0, []),
        (lambda a, b=1: 0, ["f(c) is gone"]),
        (lambda a, b=1, *, c=3: 0, ["f(c): default was 2, and is 3"]),
        (lambda a, *, b=1, c=2: 0, ["f(b): position was 1, and is None"]),
        (lambda a, new=0, b=1, *, c=2: 0, ["f(b): position was 1, and is 2"]),
        (lambda a, /, b=1, *, c=2: 0, ["f(a): by_keyword was True, and is None"]),
        (lambda a, b=1, *, c=2, new: 0, ["f(new) is now required"]),
    ],
)
def test_a_function_may_only_gain(later, broken):
    assert breaks(function_surface("f", lambda a, b=1, *, c=2: 0), function_surface("f", later)) == broken


def test_a_new_abstract_method_would_break_every_plug_in(monkeypatch):
    monkeypatch.setattr(stepsight.Model, "describe", lambda self: "", raising=False)
    assert breaks(RELEASED, surface()) == []
    monkeypatch.setattr(stepsight.Model, "__abstractmethods__", {"choice_scores", "describe"})
    assert breaks(RELEASED, surface()) == ["Model.describe is now required"]


def test_a_flag_keeps_its_default_and_its_choices():
    def described(command):
        single = typer.Typer(add_completion=False)
        single.command()(command)
        return command_surface("run", typer.main.get_command(single))

    def released(form: Literal["text", "jsonl"] = "text"): ...
    def wider(form: Literal["text", "jsonl", "html"] = "text", quiet: bool = False): ...
    def narrower(form: Literal["jsonl"] = "jsonl"): ...

    assert breaks(described(released), described(wider)) == []
    assert breaks(described(released), described(narrower)) == [
        "run --form: default was 'text', and is 'jsonl'",
        "run --form: choices was ['text', 'jsonl'], and is ['jsonl']",
    ]


def test_each_command_has_a_function():
    assert set(typer.main.get_command(app).commands) <= set(stepsight.__all__)


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["--help"], ["place", "--help"], ["train", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "stepsight", *arguments], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "torch", "transformers", "onnxruntime"}
