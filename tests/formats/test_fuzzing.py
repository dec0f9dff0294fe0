"""A small run of tools/fuzz_readers.py."""

import fuzz_readers
import pytest
from fuzzing import data_files


@pytest.mark.slow
@pytest.mark.parametrize("name", fuzz_readers.READERS)
def test_a_damaged_file_is_read_whole_or_refused(tmp_path, name):
    counts, failures = fuzz_readers.fuzz(name, 100, 0, tmp_path)
    assert not failures
    assert counts["read"] and counts["refused"]


def test_it_notices_a_silent_loss(tmp_path, monkeypatch):
    read = data_files.read_guides_file
    monkeypatch.setattr(data_files, "read_guides_file", lambda file, on_error: read(file, lambda error: None))
    assert fuzz_readers.fuzz("guides.jsonl", 20, 0, tmp_path)[1]
