"""What all commands share: help, and how they fail."""

import os
import re
import signal
import subprocess
import sys
from unittest.mock import Mock

import pytest
import typer
from typer.testing import CliRunner

from stepsight.cli import app

COMMANDS = list(typer.main.get_command(app).commands)
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="signals")


def help_of(*command):
    result = CliRunner().invoke(app, [*command, "--help"], env={"COLUMNS": "200"})
    assert result.exit_code == 0
    return re.sub(r"\x1b\[[\d;]*m", "", result.stdout)


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_shows_no_python_type(command):
    assert not re.search(r"<(bool|str|int|float|path|list)", help_of(*command))


def test_help_shows_what_to_type():
    text = " ".join(help_of("train").split())
    for wanted in ("--output -o PATH", "--seed N", "--set KEY=VALUE", "--format text|jsonl", "--skip-bad Warn"):
        assert wanted in text


def failing_with(monkeypatch, error):
    monkeypatch.setattr("stepsight.features.cache.size_cap", Mock(side_effect=error))
    return CliRunner().invoke(app, ["cache"])


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (KeyError("a\nb"), "unexpected KeyError"),
        (EOFError(), "unexpected EOFError"),
        (SystemExit(1), "unexpected SystemExit"),
        (SystemExit("gave up"), "gave up"),
        (MemoryError(), "ran out of memory"),
        (ModuleNotFoundError("no such", name="unheard_of"), "unexpected ModuleNotFoundError"),
        (ModuleNotFoundError("no such", name="faiss"), "needs faiss-cpu, which the light install leaves out: pip"),
    ],
)
def test_an_internal_error_is_one_line_and_status_2(monkeypatch, error, line):
    result = failing_with(monkeypatch, error)
    assert (result.exit_code, [line in said for said in result.stderr.splitlines()]) == (2, [True])


def test_the_traceback_can_be_had(monkeypatch):
    monkeypatch.setenv("STEPSIGHT_DEBUG", "1")
    assert "Traceback" in failing_with(monkeypatch, KeyError()).stderr


@on_posix
def test_a_closed_pipe_is_not_taken_for_findings():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "stepsight", "cache"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@on_posix
def test_a_polite_kill_leaves_no_part_file(tmp_path):
    script = """
import os, pathlib, signal, time
from stepsight.cli import app, main
from stepsight.formats.writing import NOTHING, Writer
@app.command()
def write():
    with Writer(inputs=()) as writer, writer.file(pathlib.Path("a"), NOTHING).draft() as part:
        part.touch()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(60)
main()
"""
    assert subprocess.run([sys.executable, "-c", script, "write"], cwd=tmp_path).returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())
