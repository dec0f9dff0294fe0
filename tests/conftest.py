import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's cache."""
    monkeypatch.setenv("STEPSIGHT_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("STEPSIGHT_CACHE_GB", raising=False)


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("shared-cache")


@pytest.fixture
def real_models(own_cache, shared_cache, monkeypatch):
    """For tests of the pretrained encoders, so that SigLIP is converted once a run."""
    monkeypatch.setenv("STEPSIGHT_CACHE", str(shared_cache))
