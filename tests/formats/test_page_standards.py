"""Pages that are valid by CommonMark, the HTML standard or schema.org, however odd they look."""

import base64
import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sites import TEXTS, scene

from stepsight.errors import InputError
from stepsight.formats.pages.markdown import parse_markdown
from stepsight.formats.pages.page import read_page

SPEC = (Path(__file__).parents[1] / "data/commonmark-images.jsonl").read_text(encoding="utf-8")
ITEMS = "".join(f"<li>{text}, sauté it.<img src='{n}.jpg'>" for n, text in enumerate(TEXTS))


def images_in(markdown):
    return [block.shown for block in parse_markdown(markdown, Path("p.md")).pictures]


def texts_of(file, data):
    file.write_bytes(data)
    return [step.text for guide in read_page(str(file)).guides for step in guide.steps]


@pytest.mark.parametrize(
    "example", [json.loads(line) for line in SPEC.splitlines()], ids=lambda example: str(example["example"])
)
def test_the_image_examples_of_commonmark(example):
    expected = BeautifulSoup(example["html"], "lxml").find_all("img")
    found = [(shown.source, shown.alt, shown.title) for shown in images_in(example["markdown"])]
    assert found == [(image["src"], image.get("alt"), image.get("title", "")) for image in expected]


PIECES = ["a", "-", r"\-", "(b)", r"\(", "&center", "&amp;", "&#35;", "%20", "é", "_", "*", "'", "[", "]", "`", "$"]
TITLES = ["", ' "a"', " 'b'", " (title)", r' "say \"hi\""', '\n"below"', ' "a (b"']


@given(st.lists(st.sampled_from(PIECES), max_size=5), st.sampled_from(["{}", "<{}>", " {} "]), st.sampled_from(TITLES))
def test_a_path_is_what_a_plain_commonmark_parser_makes_of_it(pieces, wrapping, title):
    text, plain = f"![x]({wrapping.format(''.join(pieces) + 'a.jpg')}{title})", MarkdownIt()
    plain.normalizeLink = str
    [image] = plain.parseInline(text)[0].children
    assert [(shown.source, shown.title) for shown in images_in(text)] == [
        (image.attrs["src"], image.attrs.get("title", ""))
    ]


def test_an_escape_in_a_path_is_no_backslash_but_one_between_folders_is(tmp_path):
    scene(tmp_path / "img/a-b.jpg", 0)
    text = "Sand it.\n\n![](img/a\\-b.jpg) ![](img\\a-b.jpg)"
    escaped, from_windows = read_page(str(tmp_path / "p.md"), text=text).pictures
    assert (escaped.path, escaped.flaw) == (tmp_path / "img/a-b.jpg", "")
    assert "backslash" in from_windows.flaw and from_windows.repair == "img/a-b.jpg"


@pytest.mark.parametrize(
    ("marker", "page", "shows"),
    [("book.toml", "src/p.md", True), ("", "src/p.html", True), ("", "src/p.md", False)],
)
def test_a_browser_takes_a_backslash_in_raw_html_for_a_slash(tmp_path, marker, page, shows):
    scene(tmp_path / "src/img/a.jpg", 0)
    if marker:
        (tmp_path / marker).write_text('[book]\ntitle = "Shelf"')
    text = '<img src="img\\a.jpg"> <img src="img\\b.jpg"> <img src="img%5Ca.jpg">'
    raw, absent, escaped = read_page(str(tmp_path / page), text=text).pictures
    assert raw.path == tmp_path / "src/img/a.jpg" and bool(raw.flaw) != shows
    assert not absent.path.exists() and (escaped.flaw or not escaped.path.exists())


def test_a_heading_may_have_a_no_break_space():
    text = "".join(f"##\u00a0Step {n}\n\n{words}.\n\n" for n, words in enumerate(TEXTS, 1))
    assert [step.title for step in read_page("p.md", text=text).guides[0].steps] == ["Step 1", "Step 2", "Step 3"]


@pytest.mark.parametrize("above", ["> Sand it.\n    ", "<div>\n    ```\n\n", "<br>\n    "])
def test_indentation_that_is_no_listing_hides_no_picture(above):
    assert [shown.source for shown in images_in(f'{above}<img src="a.jpg">')] == ["a.jpg"]


def test_unclosed_brackets_are_text():
    assert [shown.source for shown in images_in("[a " * 330 + "![](a.jpg)")] == ["a.jpg"]


@pytest.mark.parametrize("suffix", [".html", ".md"])
@pytest.mark.parametrize("tail", ["<select>" + "<option>Land" * 249 + "</select>", "<p><font size=2>Hello" * 110])
def test_end_tags_may_be_left_out(suffix, tail):
    assert len(read_page(f"p{suffix}", text=f"<ol>{ITEMS}</ol>\n{tail}\n<img src='last.jpg'>").pictures) == 4


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ('<meta http-equiv=Content-Type content="text/html; charset=windows-1252">', "cp1252"),
        ("<META CHARSET=ISO-8859-1>", "cp1252"),
        ("<meta charset=macintosh>", "mac-roman"),
        ("<meta charset=unicode>", "utf-16"),
        ("<meta charset=windows-1252>", "utf-8-sig"),
        ("<meta charset=utf-16>", "utf-8"),
        ("<meta charset=none>", "utf-8"),
    ],
)
def test_html_is_read_in_its_declared_encoding_unless_it_has_a_mark(tmp_path, head, encoding):
    data = f"<html><head>{head}</head><ol>{ITEMS}</ol>".encode(encoding)
    assert texts_of(tmp_path / "p.html", data) == [f"{text}, sauté it." for text in TEXTS]


@pytest.mark.parametrize("suffix", [".md", ".rst", ".adoc"])
def test_an_encoding_is_never_guessed(tmp_path, suffix):
    text, file = "1. Sauté it.\n2. Serve it.\n", tmp_path / f"p{suffix}"
    assert texts_of(file, text.encode("utf-16")) == ["Sauté it.", "Serve it."]
    for encoding, cause in [("utf-16-le", "UTF-16 without a byte order mark"), ("cp1252", ":1: not UTF-8")]:
        with pytest.raises(InputError, match=cause):
            texts_of(file, text.encode(encoding))


@pytest.mark.parametrize(
    ("positions", "order"),
    [([3, 1, 2], [1, 2, 0]), (["10", " 9", 2.5], [2, 1, 0]), ([2, None, 1], [2, 1, 0]), ([1, 1, "last"], [0, 1, 2])],
)
def test_steps_of_schema_org_go_by_their_position(positions, order):
    steps = [{"@type": "HowToStep", "text": text, "position": n} for text, n in zip(TEXTS, positions, strict=True)]
    [guide] = read_page("p.jsonld", text=json.dumps({"@type": "HowTo", "step": steps})).guides
    assert [step.text for step in guide.steps] == [TEXTS[index] for index in order]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("p.md", "Sand it.\n\n![]({})"),
        ("p.md", "Sand it.\n\n![][image1]\n\n[image1]: <{}>"),
        ("p.html", '<p>Sand it.\n\n<img src="{}">'),
        ("p.rst", "Sand it.\n\n.. image:: {}"),
        ("p.adoc", "Sand it.\n\nimage::{}[]"),
    ],
)
def test_a_data_url_is_the_picture_itself(tmp_path, name, pattern):
    data = scene(tmp_path / "a.jpg", 0).read_bytes()
    url = f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
    [photo] = read_page(name, text=pattern.format(url)).pictures
    assert (photo.name, photo.data, photo.line, photo.flaw) == (url, data, 3, "")
