from pathlib import Path

import pytest
from mirror import mirror, zipped
from typer.testing import CliRunner

from stepsight.cli import app

PHOTO = "images-qa/train/images-qa/-pie_1_0.jpg"
FILES = {
    "train.json": b"0123456789" * 100,
    "images.zip": zipped({PHOTO: b"a photo", "__MACOSX/._pie.jpg": b"junk", "images-qa/.DS_Store": b"junk"}),
}
UNPACKED = {"train.json": FILES["train.json"], PHOTO: b"a photo"}


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mirror(FILES, monkeypatch) as running:
        yield running


def download(*options):
    return CliRunner().invoke(app, ["download", "RecipeQA", *options], catch_exceptions=False)


def held():
    files = (
        file
        for file in Path("recipeqa").rglob("*")
        if file.is_file() and not file.name.endswith((".lock", ".unpacked"))
    )
    return {file.relative_to("recipeqa").as_posix(): file.read_bytes() for file in files}


def refusal(result):
    assert result.exit_code == 2
    return result.stderr.splitlines()[-1]


def test_it_fetches_and_unpacks_once(server):
    assert (download().stdout, download().exit_code) == ("recipeqa\n", 0)
    assert held() == UNPACKED
    assert server.requests == [("train.json", 0), ("images.zip", 0)]


def test_photos_can_come_later():
    download("--no-photos")
    assert list(held()) == ["train.json"]
    download()
    assert held() == UNPACKED


def test_a_broken_connection_is_taken_up_again(server):
    server.cuts = [300, 400]
    assert download().exit_code == 0
    assert server.requests[:3] == [("train.json", 0), ("train.json", 300), ("train.json", 700)]
    assert held() == UNPACKED


@pytest.mark.parametrize(("takes_ranges", "start"), [(True, 300), (False, 0)])
def test_the_next_command_resumes(server, takes_ranges, start):
    server.cuts = [300, 0, 0, 0]
    assert "the same command goes on from here" in refusal(download())
    assert list(held()) == ["train.json.part"]
    server.requests, server.takes_ranges = [], takes_ranges
    assert download().exit_code == 0
    assert (server.requests[0], held()) == (("train.json", start), UNPACKED)


def test_a_part_that_is_whole_is_kept():
    Path("recipeqa").mkdir()
    Path("recipeqa/train.json.part").write_bytes(FILES["train.json"])
    assert (download().exit_code, held()) == (0, UNPACKED)


@pytest.mark.parametrize(("served", "message"), [(b"x" * 1000, "SHA-256"), (b"<html>", "1,000 bytes")])
def test_another_file_is_refused_unless_asked_for(server, served, message):
    server.files["train.json"] = served
    assert message in refusal(download())
    assert held() == {}
    assert download("--no-verify", "--mirror", server.url).exit_code == 0
    assert "delete it" in refusal(download())
    assert held()["train.json"] == served


def test_a_damaged_archive_is_fetched_again(server):
    server.files["images.zip"] = FILES["images.zip"].replace(b"a photo", b"a phoTo")
    assert "damaged" in refusal(download())
    server.files = FILES
    assert (download().exit_code, held()) == (0, UNPACKED)


def test_an_archive_cannot_write_outside_the_folder(server):
    server.files["images.zip"] = zipped({"../outside.txt": b"text"})
    download("--no-verify")
    assert [entry.name for entry in Path().iterdir()] == ["recipeqa"]


def test_a_file_that_the_server_lacks(server):
    del server.files["images.zip"]
    assert refusal(download()) == f"error: {server.url}/images.zip: the server says 404 Not Found"
