"""The shell steps of the GitHub action, run with stand-ins for Python and for stepsight."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from sites import write

ROOT = Path(__file__).parents[1]
STEPS = {step.get("id"): step for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]}

pytestmark = pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="bash is not installed")


def program(path, code):
    write(path, f"#!/bin/bash\n{code}\n").chmod(0o755)
    return str(path)


def run_step(name, folder, **variables):
    """Its outputs."""
    runner = {"RUNNER_TEMP": folder, "RUNNER_OS": "Linux", "GITHUB_ACTION_PATH": ROOT, "PATH": os.environ["PATH"]}
    runner |= {"GITHUB_OUTPUT": folder / "outputs", "GITHUB_STEP_SUMMARY": folder / "summary"}
    given = dict.fromkeys(STEPS[name]["env"], "") | runner | variables
    subprocess.run(["bash", "-eo", "pipefail", "-c", STEPS[name]["run"]], env=given, check=True)
    return dict(line.split("=", 1) for line in (folder / "outputs").read_text().splitlines())


def test_python_finds_its_library_outside_the_hosted_tool_cache(tmp_path):
    needs_library = f'[ "$LD_LIBRARY_PATH" = "{tmp_path}/own tools/lib" ]'
    program(tmp_path / "stepsight/venv/bin/pip", needs_library)
    outputs = run_step("install", tmp_path, PYTHON=program(tmp_path / "own tools/bin/python", needs_library))
    assert outputs["libraries"] == f"{tmp_path}/own tools/lib"
    assert "steps.install.outputs.libraries" in STEPS["check"]["env"]["LD_LIBRARY_PATH"]


def test_the_inputs_reach_check_and_its_status_is_kept(tmp_path):
    stepsight = program(
        tmp_path / "stepsight.sh", f'printf "%s|" "$@" >> {tmp_path}/calls; echo >> {tmp_path}/calls; exit 1'
    )
    given = {"PAGES": "my docs", "BUILT": "my site", "ARGUMENTS": "--no-model\n--select unused"}
    assert run_step("check", tmp_path, STEPSIGHT=stepsight, **given) == {"status": "1"}
    first = (tmp_path / "calls").read_text().splitlines()[0]
    assert first == "check|--no-model|--select|unused|--built=my site|--format|github|--|my docs|"
