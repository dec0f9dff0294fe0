"""The tool that builds the training set, on a repository made here."""

import csv
import json
import re
import subprocess
import sys

import pytest
from PIL import Image
from training_set import __main__ as tool


def clone(folder, colours, size=(300, 200)):
    folder.mkdir(parents=True)
    for number, colour in enumerate(colours):
        Image.new("RGB", size, (colour, 0, 0)).save(folder / f"{number}.png")
    steps = "".join(f"## Step {n}: Part {n}\n\nClick button {n}.\n\n![]({n}.png)\n\n" for n in range(len(colours)))
    (folder / "guide.md").write_text(f"# Guide\n\n{steps}")
    git = ["git", "-C", str(folder), "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a guide"]):
        subprocess.run([*git, *command], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def test_each_picture_serves_once_at_its_step_and_icons_never(tmp_path, monkeypatch):
    commits = {
        ("train", "a/first"): clone(tmp_path / "a/first", [1, 2, 3, 4]),
        ("train", "a/icons"): clone(tmp_path / "a/icons", [8, 9, 10], (32, 32)),
        ("val", "b/copy"): clone(tmp_path / "b/copy", [5, 1, 6, 7]),
    }
    rows = [f"{split}\tscreens\t{name[0]}\t{name}\t{commit}\tMIT\t*" for (split, name), commit in commits.items()]
    (tmp_path / "sources.tsv").write_text("\n".join([tool.SOURCES.read_text().splitlines()[0], *rows]))
    monkeypatch.setattr(tool, "SOURCES", tmp_path / "sources.tsv")
    monkeypatch.setattr(tool.logging, "disable", lambda level: None)
    monkeypatch.setattr(sys, "argv", ["training_set", str(tmp_path), str(tmp_path / "set")])
    tool.main()

    def pictures(name):
        guides = map(json.loads, (tmp_path / "set" / name).read_text().splitlines())
        return [[[path[-5] for path in step["images"]] for step in guide["steps"]] for guide in guides]

    assert pictures("screens/train.jsonl") == [[["0"], ["1"], ["2"], ["3"]]]
    assert pictures("screens/val.jsonl") == [[["0"], [], ["2"], ["3"]]]
    assert pictures("headings.jsonl") == [[[]] * 4] * 2


@pytest.fixture
def sources():
    return [tool.Source(**row) for row in csv.DictReader(tool.SOURCES.read_text().splitlines(), delimiter="\t")]


def test_the_sources_are_pinned_and_open_and_split_by_publisher(sources):
    assert all(re.fullmatch("[0-9a-f]{40}", source.commit) for source in sources)
    assert all(re.fullmatch(r"MIT|(UPL|Apache|A?GPL|CC-BY|CC-BY-SA)-\d\.0", source.licence) for source in sources)
    assert len({(source.publisher, source.split) for source in sources}) == len({s.publisher for s in sources})
