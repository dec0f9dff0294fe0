"""Moving, replacing, settling and removing the pictures that a page has."""

import random
from pathlib import Path

import pytest
from fakes import colour_photo
from formats.test_other_writers import LAYOUTS, text_of
from sites import TEXTS

from stepsight.errors import InputError
from stepsight.formats.writers.revising import Revision, revised
from stepsight.formats.writers.writable_page import NewPhoto, WritablePage

MARKDOWN = {
    "list.md": "".join(f"{n}. {words}.\n" for n, words in enumerate(TEXTS, 1)),
    "headings.mdx": "".join(f"## Step {n}\n\n{words}.\n\n" for n, words in enumerate(TEXTS, 1)),
    "quote.md": "".join(f"> {n}. {words}.\n>\n" for n, words in enumerate(TEXTS, 1)),
    "table.md": "|Step|What|\n|-|-|\n" + "".join(f"|{n}|{words} and then wait.|\n" for n, words in enumerate(TEXTS, 1)),
}
PAGES = MARKDOWN | {layout: text_of(layout) for layout in LAYOUTS if layout != "paragraphs.rst"}


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a", "b", "c", "d", "new/my x"):
        colour_photo(Path(f"{name}.png"), "red")


def revise(name, data, **revision):
    return revised(WritablePage(data, name), Revision(**revision))


def held(name, data):
    steps = WritablePage(data, name).steps
    return [sorted((photo.path.stem, photo.alt, photo.unconfirmed) for photo in step.photos) for step in steps]


@pytest.mark.parametrize("name", PAGES)
def test_any_changes_are_read_back_and_removing_every_picture_leaves_the_text(name):
    draw = random.Random(name)
    bare = PAGES[name].replace("\n", draw.choice(["\n", "\r\n"])).encode()
    added = [NewPhoto(draw.randrange(3), Path(f"{stem}.png"), stem * 2, stem in "ab") for stem in "abcd"]
    data = revise(name, bare, added=added, no_still=[1])
    page = WritablePage(data, name)
    at = {photo.path.stem: (i, n) for i, step in enumerate(page.steps) for n, photo in enumerate(step.photos)}
    assert {stem: place[0] for stem, place in at.items()} == {new.path.stem: new.step for new in added}
    assert [photo.path.stem for photo in sorted(page.pictures, key=str) if photo.unconfirmed] == ["a", "b"]
    assert list(page.no_still.values()) == [1]

    goal = (at["a"][0] + 1) % 3
    replaced = {at["c"]: Path("new/my x.png")}
    data = revise(name, data, moved={at["a"]: goal}, replaced=replaced, doubted=[at["c"]], removed=[at["d"]])
    expected = [[], [], []]
    for step, photo in [
        (goal, ("a", "aa", False)),
        (at["b"][0], ("b", "bb", True)),
        (at["c"][0], ("my x", "cc", True)),
    ]:
        expected[step].append(photo)
    assert held(name, data) == expected

    every = [(step, n) for step, own in enumerate(expected) for n in range(len(own))]
    assert b"unconfirmed" not in revise(name, data, settled=every)
    left = revise(name, data, removed=every, no_still=())
    assert [word for word in left.split() if word != b">"] == [word for word in bare.split() if word != b">"]


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("p.md", '[![An [odd] one](a.png "Title"){width=300}](a.png)'),
        ("p.md", '<a href="a.png"><img\n  src="a.png" alt="x > y"></a>'),
        ("p.md", '<figure>\n  <img src="a.png">\n  <figcaption>The board</figcaption>\n</figure>'),
        ("p.md", "![](a.png)\n\n*Figure 1: The board*"),
        ("p.md", "![[a.png|200]]"),
        ("p.md", '{{< figure src="a.png" caption="The board" >}}'),
        ("p.md", "```{figure} a.png\n:width: 300\n\nThe board\n```"),
        ("p.rst", ".. figure:: a.png\n   :width: 300\n   :target: a.png\n\n   The board"),
        ("p.adoc", "[#board]\n.The board\nimage::a.png[Board,300,link=a.png]"),
    ],
)
def test_all_that_belongs_to_a_picture_stays_with_it(name, markup):
    heading = {"p.md": "## Step {}", "p.rst": "Step {}\n------", "p.adoc": "== Step {}"}[name]

    def page(step, markup):
        parts = ([heading.format(n + 1), f"{words}.", *[markup] * (n == step)] for n, words in enumerate(TEXTS))
        return ("\n\n".join(part for own in parts for part in own) + "\n").encode()

    assert revise(name, page(0, markup), replaced={(0, 0): Path("b.png")}) == page(0, markup.replace("a.png", "b.png"))
    assert revise(name, page(0, markup), moved={(0, 0): 2}) == page(2, markup)
    assert revise(name, page(2, markup), removed=[(2, 0)]) == page(None, "")


def test_a_reference_is_changed_where_it_is_defined_unless_another_picture_needs_it():
    page = b"1. Sand `a.png`.\n\n   ![x][a.png]\n2. Glue.\n\n   ![][b]\n3. Wait.\n\n   ![][b]\n\n"
    page += b"[a.png]: a.png\n[b]: b.png\n"
    assert revise("p.md", page, replaced={(0, 0): Path("c.png")}) == page.replace(b": a.png", b": c.png")
    assert held("p.md", revise("p.md", page, moved={(0, 0): 1}))[:2] == [[], [("a", "x", False), ("b", "", False)]]
    with pytest.raises(InputError, match=r"p.md:6: b.png cannot be replaced by c.png here"):
        revise("p.md", page, replaced={(1, 0): Path("c.png")})
