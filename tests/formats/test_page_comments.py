"""What a page's comments say of its pictures, and naming one of its procedures."""

import pytest
from sites import TEXTS, rows, run, write

from stepsight.formats.pages.page import read_page

MARK = "stepsight: unconfirmed 42%"


@pytest.mark.parametrize(
    ("name", "item", "plain", "marked"),
    [
        ("p.md", "1. TEXT.\n\n   PHOTO\n\n", "![](a.jpg)", f"![](a.jpg) <!-- {MARK} -->"),
        ("p.mdx", "1. TEXT.\n\n   PHOTO\n\n", "![](a.jpg)", f"![](a.jpg) {{/* {MARK} */}}"),
        ("p.html", "<li>TEXT.PHOTO</li>", "<img src=a.jpg>", f"<img src=a.jpg> <!-- {MARK} -->"),
        ("p.rst", "#. TEXT.\n\n   PHOTO\n\n", ".. image:: a.jpg", f".. {MARK}\n\n   .. image:: a.jpg"),
        ("p.adoc", ". TEXT.\n+\nPHOTO\n\n", "image::a.jpg[]", f"// {MARK}\nimage::a.jpg[]"),
    ],
)
def test_a_comment_marks_one_picture_as_unconfirmed_and_changes_nothing_else(name, item, plain, marked):
    def steps(*photos):
        text = "".join(item.replace("TEXT", t).replace("PHOTO", p) for t, p in zip(TEXTS, photos, strict=True))
        [guide] = read_page(name, text=text).guides
        return [(step.text, photo.inline, photo.unconfirmed) for step in guide.steps for photo in step.photos]

    assert steps(plain, marked, plain) == [(f"{text}.", False, n == 1) for n, text in enumerate(TEXTS)]


def test_a_number_after_a_page_names_one_procedure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = "".join(f"{n}. {text}.\n\n   ![](NAME{n}.jpg)\n" for n, text in enumerate(TEXTS, 1))
    write(tmp_path / "p.md", "".join(f"## {name}\n\n{steps.replace('NAME', name)}\n" for name in ("Build", "Mend")))
    options = ("--no-model", "--format", "jsonl")
    assert [guide["id"] for guide in rows(run("read", "p.md#2", *options))] == ["p.md#2"]
    assert [guide["id"] for guide in rows(run("read", "p.md#1", "p.md", *options))] == ["p.md", "p.md#2"]
    assert {found["photo"][:4] for found in rows(run("check", "p.md#2", *options))} == {"Mend"}
    refused = run("read", "p.md#3", *options)
    assert refused.exit_code == 2 and "p.md#3: no such procedure; the page has 2" in refused.stderr
