"""The files that describe the two installs agree with each other. tools/try_package.py makes the installs."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from stepsight.cli.failures import LEFT_OUT

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LEAVES_OUT = tomllib.loads((ROOT / "light/pyproject.toml").read_text())["tool"]["hatch"]["metadata"]["hooks"]["custom"][
    "leaves-out"
]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"]]
OPTIONAL = [Requirement(line) for lines in PROJECT["optional-dependencies"].values() for line in lines]


LINUX = {"sys_platform": "linux", "platform_machine": "x86_64"}
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}


def for_system(requirements, system):
    return [wanted for wanted in requirements if not wanted.marker or wanted.marker.evaluate(system)]


def locked(file, system):
    pins = for_system(map(Requirement, (ROOT / file).read_text().splitlines()), system)
    return {pin.name: next(iter(pin.specifier)).version for pin in pins}


@pytest.mark.parametrize("system", [LINUX, INTEL_MAC])
def test_the_lock_files_fit_the_requirements(system):
    everything, light = locked("requirements.lock", system), locked("light/requirements.lock", system)
    for wanted in for_system(REQUIRED + OPTIONAL, system):
        assert wanted.name == "stepsight" or everything[canonicalize_name(wanted.name)] in wanted.specifier, "make lock"
    assert light.items() <= everything.items()
    assert {wanted.name for wanted in REQUIRED} - light.keys() == set(LEAVES_OUT) - {"rapidocr"}


def test_each_library_that_the_light_install_leaves_out_has_its_advice():
    assert {package for group in LEFT_OUT for package in group.values()} >= set(LEAVES_OUT) - {"rapidocr"}


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\n## {PROJECT['version']}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["version"] == PROJECT["version"]


@pytest.mark.slow
def test_the_light_commands_import_nothing_that_is_left_out():
    modules = [module for group in LEFT_OUT for module in group] + ["cv2", "lxml", "pandas", "ray"]
    script = f"""
import sys
sys.modules.update(dict.fromkeys({modules}))
import stepsight.cli, stepsight.web.app, stepsight.models.ordered.model, stepsight.report.findings_page
from stepsight import check, demo, place, read, serve
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_the_package_leaves_the_light_install_its_room():
    """With 6 MB of these files, `make package` measured 366 of the 400 MB."""
    files = (file for file in (ROOT / "src/stepsight").rglob("*") if file.is_file() and file.suffix != ".pyc")
    assert sum(file.stat().st_size for file in files) < 37e6
