"""`make test` passes without the programs that some tests drive, and CI cannot lose those tests unnoticed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_a_missing_program_is_a_skip_with_its_name_unless_it_is_required(tmp_path):
    command = [sys.executable, "-m", "pytest", "-q", "-rsf", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'run'}"]
    command += [
        "tests/formats/test_other_writers.py",
        "tests/formats/test_documents.py",
        "-k",
        "adoc or another_program",
    ]

    def without_programs(required):
        variables = os.environ | {"PATH": str(tmp_path), "REQUIRED_PROGRAMS": required}
        return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, check=False)

    fresh, in_ci = without_programs(""), without_programs("hugo asciidoctor")
    assert fresh.returncode == 0, fresh.stdout
    assert "asciidoctor is not installed" in fresh.stdout
    assert in_ci.returncode == 1
    assert "asciidoctor is not installed, but REQUIRED_PROGRAMS names it" in in_ci.stdout
    assert "pandoc is not installed\n" in in_ci.stdout
