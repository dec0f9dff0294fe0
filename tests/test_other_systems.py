"""Habits of macOS and Windows, simulated. Drives, script types and Apple's GPU are tested with what they affect."""

import io
import os
from pathlib import Path

import pytest
from sites import rows, run, scene, steps_page, write

from stepsight.features.encoder import Runtime
from stepsight.features.hub import locate
from stepsight.features.siglip import SIGLIP_2, TextEncoder


@pytest.fixture
def disk_that_ignores_case(tmp_path, monkeypatch):
    listdir = os.listdir

    def as_stored(path):
        if isinstance(path, int) or not Path(os.path.abspath(os.fsdecode(path))).is_relative_to(tmp_path):  # noqa: PTH100
            return path
        found = tmp_path
        for part in Path(os.path.relpath(os.fsdecode(path), tmp_path)).parts:
            try:
                found /= next(name for name in listdir(found) if name.lower() == part.lower())
            except (StopIteration, OSError):
                found /= part
        return found

    def ignoring_case(call):
        return lambda path=".", *others, **options: call(as_stored(path), *others, **options)

    for module, name in [(os, "stat"), (os, "lstat"), (os, "listdir"), (os, "scandir"), (io, "open")]:
        monkeypatch.setattr(module, name, ignoring_case(getattr(module, name)))
    return tmp_path


@pytest.mark.parametrize("written", ["img/B.JPG", "IMG/b.jpg"])
def test_wrong_letter_case_is_reported_though_the_file_opens(disk_that_ignores_case, written):
    site = disk_that_ignores_case
    for seed, name in enumerate("abc"):
        scene(site / f"img/{name}.jpg", seed)
    page = write(site / "page.md", steps_page("img/a.jpg", written, "img/c.jpg"))
    assert (site / written).read_bytes()
    [finding] = rows(run("check", page, "--no-model", "--format", "jsonl"))
    assert (finding["kind"], finding["photo"]) == ("missing", written) and "b.jpg" in finding["message"]


def test_the_tokenizer_opens_in_a_folder_whose_name_is_not_ascii(real_models, tmp_path, monkeypatch):
    from sentencepiece import SentencePieceProcessor

    def as_on_windows(self, path, load=SentencePieceProcessor.LoadFromFile):
        return load(self, str(path).encode().decode("latin-1"))

    monkeypatch.setattr(SentencePieceProcessor, "LoadFromFile", as_on_windows)
    (folder := tmp_path / "Jürgen 模型").mkdir()
    for file in locate(SIGLIP_2).folder.iterdir():
        (folder / file.name).symlink_to(file)
    with pytest.raises((OSError, RuntimeError)):
        SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
    encoder = TextEncoder(str(folder), Runtime(device="cpu"))
    assert encoder.backend.startswith("onnxruntime")
    assert len(encoder._tokenizer[0]("boil the water")) == 3
