"""A judge proofreads a page with its pictures in place."""

import re
from pathlib import Path

import pytest
from fakes import colour_photo
from hypothesis import given
from hypothesis import strategies as st
from mock_judge import completion, matches, pictures_in, refusing, text_of, verdict

from stepsight.features.judge.proofreading import KINDS, Proofreading
from stepsight.features.store import Picture
from stepsight.formats.pages.page import Paragraph, read_page

FIVE = ["red", "green", "blue", "yellow", "purple"]
SIGHTED = "fakes:ColourModel"


def page(*shown, size=(300, 200)):
    """Step by step it asks for FIVE, each in a procedure of its own."""
    text = ""
    for asked, colour in zip(FIVE, shown, strict=True):
        name = f"secret-{colour[::-1]}.png"
        text += f"## Part\n\n1. Sand it.\n2. Paint it {asked}.\n\n" + f"   ![secret]({name})\n\n" * bool(colour)
        colour_photo(Path(name), colour or "red", size)
    Path("p.md").write_text(f"<!-- secret -->\n{text}")
    return "p.md"


def saying(**by_label):
    return lambda body: (200, completion(matches(body) | by_label), {})


@pytest.mark.parametrize("model", ["vlm", "mock_judge:FlatModel", SIGHTED])
@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (FIVE, []),
        (["red", "yellow", "blue", "green", "purple"], [("swapped", 14, 28), ("swapped", 28, 14)]),
        (["red", "green", "black", "yellow", "purple"], [("foreign", 21, None)]),
        (["red", "purple", "blue", "yellow", ""], [("misplaced", 14, 33)]),
        (["blue", "green", "blue", "yellow", "purple"], [("duplicate", 7, 21)]),
    ],
)
def test_each_kind_gives_one_finding_a_picture_from_one_request(run, server, model, shown, expected):
    rows = run("check", page(*shown), model=model).rows
    assert [(row["kind"], row["line"], (row.get("other") or {}).get("line")) for row in rows] == expected
    assert all(row["judged"] for row in rows) and len(server.bodies) == 1


def test_an_outdated_picture_is_quoted_without_private_data(run, server):
    wrong = verdict("outdated", "It says 2.0, and shows 1.9 for eve@mail.org") | {"says": "2.0", "shows": "1.9"}
    server.reply = saying(B=wrong, C=wrong | {"contradiction_chance": 30})
    [row] = run("check", page(*FIVE)).rows
    assert (row["kind"], row["line"], row["says"], row["shows"]) == ("outdated", 14, "2.0", "1.9")
    assert "shows 1.9" in row["message"] and "eve@" not in row["message"]


def test_the_judge_clears_a_suspect_and_without_it_the_suspect_stays(run, server):
    name, server.reply = page("red", "yellow", "blue", "green", "purple"), refusing(400, "no")
    result = run("check", name, model=SIGHTED)
    assert result.exit_code == 2 and [(row["kind"], row["judged"]) for row in result.rows] == [("swapped", False)] * 2
    server.reply = saying(B=verdict(), D=verdict())
    assert run("check", name, model=SIGHTED).rows == []
    server.reply = saying(B=verdict(), D=verdict("foreign", "No."))
    assert [row["kind"] for row in run("check", name, "--judge-model", "other", model=SIGHTED).rows] == ["foreign"]


def test_what_is_sent(run, server):
    name = page(*FIVE, size=(2000, 100))
    Path(name).write_text(Path(name).read_text().replace("   ![", "   <!-- stepsight: ignore -->\n   ![", 1))
    run("check", name)
    [body] = server.bodies
    assert "secret" not in text_of(body) and text_of(body).count("another picture") == 1
    assert [picture.width for picture in pictures_in(body).values()] == [1536] * 4


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.md", "Run:\n\n```sh\nmake  all\n```\n"),
        ("p.rst", "Run:\n\n.. code-block:: sh\n\n   make  all\n"),
        ("p.adoc", "Run:\n\n----\nmake  all\n----\n"),
        ("p.html", "<p>Run:<pre><code><b>make</b>  all</code></pre>"),
    ],
)
def test_a_listing_is_part_of_what_the_judge_reads(name, text):
    Path(name).write_text(text)
    assert [part.text for part in read_page(name).content if isinstance(part, Paragraph)] == ["Run:", "make  all"]


_PARTS = st.none() | st.sampled_from([Picture(name) for name in "abc"]) | st.integers(1, 4000).map(lambda n: "x" * n)


@given(st.lists(_PARTS, max_size=60), st.data())
def test_any_page_fits_and_labels_each_picture_once(parts, data):
    content = [Picture("a"), "Step", *parts]
    pictures = [place for place, part in enumerate(content) if isinstance(part, Picture)]
    places = sorted(data.draw(st.sets(st.sampled_from(pictures), min_size=1)))
    request = Proofreading(content, places, 6000, pixels=64)
    text = "".join(part for part in request.parts if isinstance(part, str))
    assert re.findall(r"^Picture (\w+):", text, re.M) == list(request.labelled) and text.count("x") <= 6000
    assert sorted(request.pictures, key=str) == sorted({content[place] for place in places}, key=str)
    loose = st.none() | st.floats() | st.integers(-1, 200) | st.sampled_from([*KINDS, "", "80%"])
    entry = {field: data.draw(loose) for field in ("kind", "belongs_at", "contradiction_chance")}
    answer = completion({label: entry | {"contradiction": "No."} for label in request.labelled})
    for said in request.read(answer["choices"][0]["message"]["content"]).values():
        assert said.kind in KINDS and 0 <= said.chance <= 1
        assert said.belongs_at is None or isinstance(content[said.belongs_at], str)
