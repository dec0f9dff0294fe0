import logging
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import safetensors.numpy
from fakes import COLOURS, MeanColour, colour_photo

import stepsight
from stepsight import machine
from stepsight.features import entries, store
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


def colour_of(file):
    features = Features()
    return features.get(ENCODER, features.picture(Photo("", file)))["colour"].tolist(), features.encoded


def change_entries(sql, *values):
    with closing(sqlite3.connect(FeatureCache().file)) as database, database:
        database.execute(f"UPDATE features SET {sql}", values)


@pytest.mark.parametrize(
    "damage", ["value = substr(value, 1, 99)", "value = x''", "value = 7", "value = 'a', used = 'b'"]
)
def test_a_damaged_entry_is_computed_again_and_mended(photos, damage):
    colour, _ = colour_of(photos[0])
    change_entries(damage)
    assert [colour_of(photos[0]), colour_of(photos[0])] == [(colour, 1), (colour, 0)]


def test_no_flipped_bit_in_an_entry_is_misread():
    arrays = {"vector": np.arange(4, dtype=np.float32), "aspect": np.array(1.5)}
    entry = entries.pack(arrays)
    for bit in range(8 * len(entry)):
        damaged = bytearray(entry)
        damaged[bit // 8] ^= 1 << bit % 8
        if (found := entries.unpack(bytes(damaged))) is not None:
            np.testing.assert_equal(found, arrays)


def test_an_entry_without_a_checksum_is_computed_again(tmp_path):
    colour_of(file := colour_photo(tmp_path / "a.png", "red"))
    change_entries("value = ?", safetensors.numpy.save({"colour": np.zeros(3)}))
    assert colour_of(file) == ([220, 30, 30], 1)


def test_only_a_changed_file_is_hashed_again(tmp_path, monkeypatch):
    hashed, digest = [], store.content_digest
    monkeypatch.setattr(store, "content_digest", lambda source: hashed.append(source) or digest(source))
    file = colour_photo(tmp_path / "a.bmp", "red", (100, 100))
    colour_of(file)
    monkeypatch.setattr(store, "_CLOCK_TICK_SECONDS", -1)
    assert colour_of(file) == colour_of(file) == ([220, 30, 30], 0)
    assert len(hashed) == 2  # while it was fresh, and once after that
    os.utime(colour_photo(file, "blue", (100, 100)), (1, 1))
    assert colour_of(file) == ([30, 30, 220], 1)


def journal_mode(cache):
    return cache._database.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.mark.skipif(sys.platform == "win32", reason="a table of mounts")
@pytest.mark.parametrize("sign", ["listed as NFS", "no shared memory"])
def test_on_a_network_folder_runs_share_it_without_wal(tmp_path, monkeypatch, caplog, sign):
    folder = tmp_path.resolve() / "my home" / "cache"
    old = FeatureCache(folder)
    old.put("e", {"old": b"0"})
    assert journal_mode(old) == "wal"
    old._database.close()
    if sign == "listed as NFS":
        (tmp_path / "mounts").write_text(
            f"disk / ext4 rw 0 0\nserver:/home {tmp_path.resolve()}/my\\040home nfs4 rw 0 0\n"
        )
        monkeypatch.setattr(machine, "_PROCESS", tmp_path)
    else:
        (folder / f"{FILE_NAME}-shm").symlink_to("nowhere/at/all")
    first, second = FeatureCache(folder), FeatureCache(folder)
    first.put("e", {"new": b"1"})
    assert (second.get("e", "old"), second.get("e", "new"), journal_mode(second)) == (b"0", b"1", "delete")
    assert not caplog.records
