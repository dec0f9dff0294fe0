"""Programs written against a release keep working: names may be added here, and never changed or removed."""

import inspect
import json
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest
import typer.main

import stepsight
from stepsight.cli import app

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())


def surface():
    def members(thing):
        if is_dataclass(thing):
            return [field.name for field in fields(thing)]
        return list(inspect.signature(thing).parameters) if inspect.isfunction(thing) else []

    commands = typer.main.get_command(app).commands
    flags = {name: sorted(o for p in own.params for o in p.opts if o.startswith("-")) for name, own in commands.items()}
    return {name: members(getattr(stepsight, name)) for name in stepsight.__all__} | {
        f"stepsight {name}": own for name, own in flags.items()
    }


def test_all_that_was_released_is_still_there():
    now = surface()
    assert {name: [m for m in members if m in now.get(name, ())] for name, members in RELEASED.items()} == RELEASED
    assert RELEASED.keys() <= now.keys()


def test_each_command_has_a_function():
    assert set(typer.main.get_command(app).commands) <= set(stepsight.__all__)


@pytest.mark.parametrize("arguments", [["--help"], ["place", "--help"], ["train", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "stepsight", *arguments], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "torch", "transformers", "onnxruntime"}
