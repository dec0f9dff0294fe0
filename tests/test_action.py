"""The shell steps of the GitHub action, run with stand-ins for Python and for stepsight."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from sites import scene, write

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
    given = {"PAGES": "my docs", "BUILT": "my site", "SINCE": "main", "ARGUMENTS": "--no-model\n--select unused"}
    assert run_step("check", tmp_path, STEPSIGHT=stepsight, **given) == {"status": "1"}
    options = f"--built=my site|--changed-since=main|--report={tmp_path}/stepsight/summary.md|--format|github"
    assert (tmp_path / "calls").read_text() == f"check|--no-model|--select|unused|{options}|--|my docs|\n"


@pytest.mark.parametrize(("photo", "status"), [("a.jpg", "0"), ("gone.jpg", "1")])
def test_findings_reach_the_summary_and_the_report_is_kept(tmp_path, photo, status):
    scene(tmp_path / "docs/a.jpg", "a")
    write(tmp_path / "docs/p.md", f"![]({photo})")
    paths = f"PYTHONPATH='{ROOT}/src' STEPSIGHT_CACHE='{tmp_path}/cache'"
    stepsight = program(tmp_path / "stepsight.sh", f"{paths} '{sys.executable}' -m stepsight \"$@\"")
    given = {"PAGES": tmp_path / "docs", "ARGUMENTS": "--no-model", "REPORT": "report"}
    outputs = run_step("check", tmp_path, STEPSIGHT=stepsight, **given)
    said = "No findings" if status == "0" else "gone.jpg does not exist"
    assert outputs["status"] == status and said in (tmp_path / "summary").read_text()
    assert ("report" in outputs) == (status == "1") and said in (tmp_path / "stepsight/report.html").read_text()
