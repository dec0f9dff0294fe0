import logging
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from fakes import COLOURS, MeanColour, colour_photo

import stepsight
from stepsight.features.cache import FILE_NAME, FeatureCache
from stepsight.features.encoder import Runtime
from stepsight.features.store import Features
from stepsight.guide import Photo

ENCODER = MeanColour("mean-colour", Runtime())


@pytest.fixture
def photos(tmp_path):
    return [colour_photo(tmp_path / f"{colour}.png", colour) for colour in COLOURS]


def encoded(files, encoder=ENCODER):
    """How many photos a new run has to encode."""
    features = Features()
    assert not features.prepare((encoder, features.picture(Photo(file.name, file))) for file in files)
    return features.encoded


def test_the_key_is_content_and_encoder(photos, tmp_path):
    assert encoded(photos) == len(photos)
    assert encoded(photos) == 0
    assert encoded([shutil.copy(photos[0], tmp_path / "renamed.png")]) == 0
    colour_photo(photos[0], (1, 2, 3))
    assert encoded(photos) == 1
    other = MeanColour("other", Runtime())
    other.key = "another precision"
    assert encoded(photos, other) == len(photos)


def test_a_killed_run_loses_one_batch(photos):
    script = """
import os, sys
from pathlib import Path
sys.path.append("tests")
from fakes import MeanColour
from stepsight.features.store import Features, Photo
class Dying(MeanColour):
    def encode(self, batch):
        return super().encode(batch) if len(batch) == self.batch_size else os._exit(9)
features, encoder = Features(), Dying("", None)
features.prepare((encoder, features.picture(Photo("", Path(name)))) for name in sys.argv[1:])
"""
    assert subprocess.run([sys.executable, "-c", script, *photos], check=False).returncode == 9
    assert encoded(photos) == len(photos) - ENCODER.batch_size


def test_runs_share_it(caplog):
    def run(name):
        cache = FeatureCache()
        for number in range(40):
            cache.put(name, {str(number): name.encode()})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, "abcd"))
    assert [use.entries for use in FeatureCache().contents()] == [40] * 4
    assert not caplog.records


def test_the_cap_drops_the_oldest(monkeypatch):
    monkeypatch.setenv("STEPSIGHT_CACHE_GB", "0.001")
    cache = FeatureCache()
    for number in range(30):
        cache.put("e", {str(number): bytes(100_000)})
    assert [number for number in range(30) if cache.has("e", str(number))] == list(range(21, 30))


@pytest.mark.parametrize("trouble", ["not a folder", "damaged", "full"])
def test_a_cache_that_cannot_be_written_warns_once(photos, tmp_path, monkeypatch, caplog, trouble):
    monkeypatch.setenv("STEPSIGHT_CACHE", str(photos[0] if trouble == "not a folder" else tmp_path))
    if trouble == "damaged":
        (tmp_path / FILE_NAME).write_bytes(b"junk" * 1000)
    with caplog.at_level(logging.WARNING):
        features = Features()
        if trouble == "full":
            features.cache._database.execute("PRAGMA max_page_count = 1")
            features.cache.put("e", {"large": bytes(100_000)})
        colours = [features.get(ENCODER, features.picture(Photo("", file)))["colour"] for file in photos]
    assert [tuple(colour) for colour in colours] == list(COLOURS.values())
    [warning] = caplog.messages
    assert "STEPSIGHT_CACHE" in warning


def test_clearing_leaves_other_files_alone(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("STEPSIGHT_CACHE", str(tmp_path))
    own = colour_photo(tmp_path / "models" / "mine" / "red.png", "red")
    encoded(photos)
    assert [use.entries for use in stepsight.cache().features] == [len(photos)]
    assert stepsight.cache(clear=True).features == ()
    assert own.exists()
    assert encoded(photos) == len(photos)
