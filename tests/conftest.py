import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A test that uses one of these fixtures gets the marks, so that it need not repeat them.
FIXTURE_MARKS = {"real_models": ("slow", "network"), "browser": ("slow",)}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in item.fixturenames:
            for mark in FIXTURE_MARKS.get(fixture, ()):
                item.add_marker(mark)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test that lacks a program skips with "NAME is not installed". Where CI installs NAME, that is a failure."""
    report = yield
    if report.skipped and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if any(
            reason.startswith(f"{name} is not installed") for name in os.environ.get("REQUIRED_PROGRAMS", "").split()
        ):
            report.outcome, report.longrepr = "failed", f"{reason}, but REQUIRED_PROGRAMS names it"
    return report


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's cache."""
    monkeypatch.setenv("STEPSIGHT_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("STEPSIGHT_CACHE_GB", raising=False)


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "shared-cache"


@pytest.fixture
def real_models(own_cache, shared_cache, monkeypatch):
    """For tests of the pretrained encoders, so that SigLIP is converted once a run."""
    monkeypatch.setenv("STEPSIGHT_CACHE", str(shared_cache))
