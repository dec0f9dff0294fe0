import json
import subprocess
from pathlib import Path

import pytest
from PIL import Image, ImageEnhance
from sites import run, write

from stepsight.api.demo import EXAMPLE

PHOTOS = sorted((EXAMPLE / "photos").iterdir())[:4]
PAGE = "".join(f'{n + 1}. Do part {n}.\n\n   ![Part {n}](img/{n}.jpg "Done"){{width=400}}\n\n' for n in range(4))


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch, real_models):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "-q"], check=True)
    for folder in ("img", "new"):
        Path(folder).mkdir()
    for n, photo in enumerate(PHOTOS):
        old = Image.open(photo).convert("RGB")
        old.save(f"img/{n}.jpg")
        closer = old.crop((old.width // 20, old.height // 20, old.width, old.height))
        if n in (1, 2):
            ImageEnhance.Brightness(closer).enhance(0.9).save(f"new/{'xba'[n]}.jpg")
    write(Path("p.md"), PAGE)
    write(Path("fr/p.rst"), ".. image:: ../img/1.jpg\n\n.. image:: ../img/3.jpg\n")


def replace(*options):
    return run("place", "p.md", "new", "--replace", "--model", "fakes:ColourModel", *options)


def test_only_the_links_change_and_only_once():
    result = replace("--write", "--format", "jsonl")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["step"], row["replaces"]) for row in rows] == [(3, "img/2.jpg"), (2, "img/1.jpg")]
    expected = PAGE.replace("img/1.jpg", "new/b.jpg").replace("img/2.jpg", "new/a.jpg")
    assert Path("p.md").read_text() == expected and "img/1.jpg" in Path("fr/p.rst").read_text()
    assert [line for line in result.stderr.splitlines() if "no retake" in line] == [
        "p.md:3: img/0.jpg has no retake",
        "p.md:15: img/3.jpg has no retake",
    ]
    assert replace("--write").exit_code == 0
    assert Path("p.md").read_text() == expected and len(list(Path("img").iterdir())) == 4


def test_other_pages_follow_when_asked_and_all_are_written_or_none():
    assert "+.. image:: ../new/b.jpg" in replace("--everywhere", "--diff").stdout
    Path("fr/p.rst").chmod(0o444)
    assert replace("--everywhere", "--write", "--assets", "web").exit_code == 2
    assert Path("p.md").read_text() == PAGE and not Path("web").exists()
    Path("fr/p.rst").chmod(0o644)
    assert replace("--everywhere", "--write", "--assets", "web").exit_code == 0
    [copy] = Path("web").glob("02-*")
    assert Path("fr/p.rst").read_text() == f".. image:: ../web/{copy.name}\n\n.. image:: ../img/3.jpg\n"


def test_a_new_recording_retakes_the_pictures():
    pytest.importorskip("av")
    page = write(Path("pancakes.md"), (EXAMPLE / "pancakes.md").read_text())
    run("place", page, EXAMPLE / "photos", "--write", "--assets", "old")
    before = page.read_text().count("![")
    result = run(
        "place", page, EXAMPLE / "pancakes.mp4", "--replace", "--write", "--assets", "web", "--format", "jsonl"
    )
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    replaced = [row["replaces"] for row in rows if row["replaces"]]
    assert len(replaced) >= 4 and not any(name in page.read_text() for name in replaced)
    assert page.read_text().count("![") == before + len(rows) - len(replaced)
