"""The benchmark of real mistakes, on a toy repository."""

import subprocess

import numpy as np
import pytest
from PIL import Image

from benchmarks.mistakes import checkout, clones, listing, looking, mining, scoring

PAGE = """# Set up

1. Open the settings from the menu at the top.

   ![](a.png)

2. Type **{name}** into the box for the name, and save it.

   ![](b.png)

3. Restart the server and wait for its green light.

   ![]({last})
"""


def git(top, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    return subprocess.run(["git", "-C", top, *identity, *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def commits(tmp_path):
    """A repeat, its relinking, a step that changes, and its picture's renewal."""
    top = tmp_path / "owner+guide"
    top.mkdir()
    git(top, "init")
    names = []
    for name, last, seeds in [
        ("alpha", "b.png", (1, 2, 3)),
        ("alpha", "c.png", (1, 2, 3)),
        ("gamma", "c.png", (1, 2, 3)),
        ("gamma", "c.png", (1, 4, 3)),
    ]:
        (top / "page.md").write_text(PAGE.format(name=name, last=last))
        for file, seed in zip("abc", seeds, strict=True):
            blocks = np.random.default_rng(seed).integers(0, 255, (8, 8, 3), dtype=np.uint8)
            Image.fromarray(blocks).resize((320, 240)).save(top / f"{file}.png")
        git(top, "add", ".")
        git(top, "commit", "-m", "Update")
        names.append(git(top, "rev-parse", "HEAD").strip())
    return names


def test_the_miner_finds_a_relinked_repeat_and_a_picture_renewed_late(commits, tmp_path):
    with clones.Clone(tmp_path, "owner/guide") as clone:
        found = {(own.found, own.before, own.line_before, own.hint) for own in mining.mine(clone)}
    assert found == {
        ("relinked", commits[0], 13, "old one stood twice"),
        ("renewed later", commits[2], 9, "alpha -> gamma"),
    }


@pytest.mark.parametrize("new", ["Now press **Setings** in the menu", "Now click **Settings** in the menu"])
def test_spelling_and_plain_words_are_no_rewording(new):
    old = "Now press **Settings** in the menu"
    assert mining.rewording(old, new) == ""
    assert mining.rewording(old, old.replace("Settings", "Tools")) == "settings -> tools"


@pytest.mark.slow
def test_a_mistake_is_checked_out_scored_and_looked_at(commits, tmp_path, monkeypatch):
    folder = tmp_path / "pages"
    row = {"part": "develop", "repository": "owner/guide", "commit": commits[0], "page": "page.md", "line": "13"}
    row |= {"kind": "repeat", "found": "relinked", "compared_with": commits[1], "mended_line": "13", "second_look": ""}
    monkeypatch.setattr(listing, "MISTAKES", tmp_path / "mistakes.tsv")
    monkeypatch.setattr(listing, "OTHERS", tmp_path / "others.tsv")
    monkeypatch.setattr(listing, "FURTHER_PAGES", listing.OTHERS)
    listing.write_rows(listing.MISTAKES, [row])
    listing.OTHERS.touch()

    checkout.check_out(tmp_path, folder, "develop")
    assert git(listing.work_tree(folder, row), "rev-list", "--all", "HEAD").split() == commits[:1]
    assert git(listing.work_tree(folder, row), "status", "--porcelain") == ""

    places = listing.read_places(folder, "develop")
    summary = scoring.summary(places, scoring.run(folder, places, {"model": None}), [row])
    assert "caught: 1 of 1" in summary
    assert "(0 on 3;" in summary

    looking.print_sheets(folder, tmp_path / "look", "develop", 0, None)
    (tmp_path / "answers.txt").write_text("1 right\n")
    looking.record(tmp_path / "look", tmp_path / "answers.txt")
    assert {place["standing"] for place in listing.read_places(folder, "develop")} == {"right", "open"}


def test_a_finding_counts_once_and_by_the_standings_of_today():
    def place(line, standing, commit="old"):
        at = {"repository": "owner/guide", "commit": commit, "page": "page.md", "line": line}
        return at | {"same": f"file{line} words", "standing": standing, "mended": ""}

    places = [place("1", "right"), place("2", "repeat"), place("3", "right"), place("3", "right", "new")]
    findings = [own | {"number": number, "finding": "duplicate"} for own, number in zip(places, "1123", strict=True)]
    mistakes = [places[1] | {"kind": "repeat", "found": "relinked", "second_look": "wrong"}]
    summary = scoring.summary(places, findings, mistakes)
    assert "caught: 1 of 1" in summary
    assert "real: 1 of 2" in summary

    settled = [own | {"standing": "wrong"} if own["line"] == "3" else own for own in places]
    summary = scoring.summary(settled, findings, mistakes)
    assert "caught: 1 of 1" in summary
    assert "real: 2 of 2" in summary
