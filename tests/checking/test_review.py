"""The review of what a branch does to a page's pictures, and how the reports show it."""

import base64
import io
import json
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from sites import TEXTS, run, scene, steps_page, write

from stepsight import check
from stepsight.checking.findings import CheckResult
from stepsight.checking.review import Shown, paired
from stepsight.features.ocr.reader import has_engine
from stepsight.formats.sites.history import History
from stepsight.guide import Photo, Step
from stepsight.report.jsonl import json_line


@pytest.fixture
def shelf(site, commit):
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    commit()
    return site


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout.strip()


def changes(**options):
    summaries = []
    check(".", model=None, changed_since="main", on_summary=summaries.append, **options)
    return summaries[0].changes


def reviewed(**options):
    return [(c.kind, c.old and c.old.photo, c.new and c.new.photo) for c in changes(**options)]


def report(form, *options):
    return run("check", ".", "--no-model", "--changed-since", "main", "--format", form, *options).stdout


def sizes_in(page):
    return [Image.open(io.BytesIO(base64.b64decode(data))).size for data in re.findall(r'base64,([^"]+)', page)]


@pytest.mark.parametrize(
    ("photos", "texts", "expected"),
    [
        ("abc", ["Sand the **red** board!", *TEXTS[1:]], []),
        ("abc", ["Sand the black board", *TEXTS[1:]], [("reworded", "a", "a")]),
        ("cba", TEXTS[::-1], []),
        ("bac", TEXTS, [("replaced", "a", "b"), ("replaced", "b", "a")]),
        ("dbc", ["Sand the black board", *TEXTS[1:]], [("replaced", "a", "d")]),
        ("dabc", ["Saw a plank", *TEXTS], [("added", None, "d")]),
        ("ac", TEXTS[::2], [("removed", "b", None)]),
        ("abc", [*TEXTS[:2], "Hang it up"], [("moved", "c", "c")]),
    ],
    ids=["markup", "reworded", "steps reordered", "links swapped", "both", "renumbered", "removed", "moved"],
)
def test_each_picture_is_followed_through_an_edit(shelf, photos, texts, expected):
    scene(shelf / "d.jpg", "d")
    write(shelf / "p.md", steps_page(*(f"{letter}.jpg" for letter in photos), texts=texts))
    assert reviewed() == [(kind, old and f"{old}.jpg", new and f"{new}.jpg") for kind, old, new in expected]


def test_a_new_content_is_shown_beside_the_old_at_its_step(shelf):
    scene(shelf / "b.jpg", "retake", size=(320, 240))
    page = report("html")
    assert sizes_in(page) == [(160, 120), (320, 240)] and TEXTS[1] in page and TEXTS[0] not in page


def test_exchanged_files_are_named_also_without_a_model(shelf):
    first, second = ((shelf / name).read_bytes() for name in ("a.jpg", "c.jpg"))
    (shelf / "a.jpg").write_bytes(second)
    (shelf / "c.jpg").write_bytes(first)
    result = run("check", ".", "--no-model", "--changed-since", "main")
    assert "p.md:7: a.jpg exchanged its contents with c.jpg" in result.stderr
    stored = json.loads(json_line(CheckResult(changes=tuple(changes()))))  # as Ray hands them over
    assert [change.partner for change in CheckResult.from_json(stored).changes] == ["c.jpg", "a.jpg"]


def test_a_page_that_moves_with_its_pictures_keeps_its_past(shelf):
    (shelf / "docs").mkdir()
    git("mv", "p.md", "a.jpg", "b.jpg", "c.jpg", "docs")
    assert reviewed() == []
    scene(shelf / "docs/c.jpg", "retake")
    [change] = changes()
    assert (change.kind, change.old.path, change.new.path) == ("replaced", "c.jpg", "docs/c.jpg")


def test_a_deleted_file_is_found_where_a_rooted_link_led(site, commit):
    scene(site / "static/img/old.jpg", "old", size=(80, 60))
    write(site / "docs/p.md", steps_page("/img/old.jpg", texts=TEXTS[:1]))
    commit()
    (site / "static/img/old.jpg").unlink()
    write(site / "docs/p.md", steps_page("../a.jpg", texts=TEXTS[:1]))
    assert sizes_in(report("html")) == [(80, 60), (160, 120)]


def test_a_build_words_its_steps_otherwise_and_that_is_no_change(shelf):
    write(shelf / ".gitignore", "out/")
    write(shelf / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg", texts=[*TEXTS[:2], "Screw in the brass hook"]))
    scene(shelf / "a.jpg", "retake")
    steps = (f"<p>Now: {text}.</p><img src='{letter}.jpg'>" for text, letter in zip(TEXTS, "abc", strict=True))
    write(shelf / "out/p.html", f"<main><h1>Shelf</h1>{''.join(steps)}</main>")
    for letter in "abc":
        (shelf / f"out/{letter}.jpg").write_bytes((shelf / f"{letter}.jpg").read_bytes())
    assert reviewed(built="out") == [("replaced", "a.jpg", "a.jpg"), ("reworded", "c.jpg", "c.jpg")]


def test_a_notebook_shows_its_old_attachment(site, commit):
    def notebook(size):
        data = base64.b64encode(scene(site / "a.jpg", "a", size=size).read_bytes()).decode()
        cell = {"cell_type": "markdown", "source": "Sand it.\n\n![](attachment:a.jpg)"}
        cell["attachments"] = {"a.jpg": {"image/jpeg": data}}
        write(site / "p.ipynb", json.dumps({"nbformat": 4, "cells": [cell]}))

    notebook((80, 60))
    commit()
    notebook((120, 90))
    page = report("html")
    assert sizes_in(page) == [(80, 60), (120, 90)] and "p.ipynb, cell 1" in page


def test_markdown_links_both_versions_on_the_host_and_marks_the_words(shelf, commit):
    git("remote", "add", "origin", "https://ci:s3cret@example.org/team/shelf.git")
    git("checkout", "-qb", "change")
    scene(shelf / "a.jpg", "retake")
    write(shelf / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg", texts=[*TEXTS[:2], "Screw in the brass hook"]))
    before = f"![Before](https://example.org/team/shelf/raw/{git('rev-parse', 'main')}/a.jpg)"
    assert f"| {before}<br>a.jpg | ![Now](a.jpg)<br>a.jpg |" in report("markdown")
    commit()
    text = report("markdown")
    assert f"![Now](https://example.org/team/shelf/raw/{git('rev-parse', 'HEAD')}/a.jpg)" in text
    assert "the <del>blue</del> <ins>brass</ins> hook" in text and "s3cret" not in text


@pytest.mark.parametrize(
    ("origin", "home"),
    [
        ("git@example.org:team/sub/shelf.git", "https://example.org/team/sub/shelf"),
        ("ssh://git@example.org:2222/team/shelf", "https://example.org/team/shelf"),
        ("http://user:p@ss/word@example.org:3000/a)b/", "http://example.org:3000/a%29b"),
        ("/srv/git/shelf.git", None),
    ],
)
def test_the_hosts_address_comes_from_origin(site, origin, home):
    git("remote", "add", "origin", origin)
    assert History(site).address_of(site / "a b.jpg", "abc") == (home and f"{home}/raw/abc/a%20b.jpg")


@pytest.mark.slow
@pytest.mark.skipif(not has_engine(), reason="the OCR engine has no build for this system")
def test_a_picture_that_was_replaced_for_its_private_data_is_not_shown(site, commit):
    def form(text):
        image = Image.new("RGB", (480, 200), "white")
        ImageDraw.Draw(image).text((20, 20), text, "black", ImageFont.load_default(28))
        image.save(site / "form.png")

    git("remote", "add", "origin", "https://example.org/team/shelf")
    write(site / "p.md", "Sign in.\n\n![](form.png)\n")
    form("jo.bloggs@fastmail.com")
    commit()
    form("admin@example.org")
    assert "![Before]" in report("markdown")
    text, page = (report(name, "--select", "private") for name in ("markdown", "html"))
    assert "![Before]" not in text and "![Now]" in text and page.count("<img") == 1


_VERSIONS = st.lists(st.tuples(*[st.sampled_from(own) for own in ("abc", ["", "x y", "x y z", "w"], "123")]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(_VERSIONS, _VERSIONS)
def test_every_picture_is_in_one_pair_and_a_page_agrees_with_itself(old, new):
    old, same, new = ([Shown(Photo(n), Step(text=t), "", c) for n, t, c in own] for own in (old, old[::-1], new))
    pairs = paired(old, new)
    assert [now for _, now in pairs if now] == new
    assert sorted(id(before) for before, _ in pairs if before) == sorted(map(id, old))
    assert all((before.words, before.content) == (now.words, now.content) for before, now in paired(old, same))
