"""New photos in reStructuredText, AsciiDoc and HTML."""

import os
import shutil
import subprocess

import pytest
from bs4 import BeautifulSoup
from docutils.core import publish_parts
from fakes import colour_photo
from sites import TEXTS, run, write

from stepsight.errors import InputError
from stepsight.formats.pages.page import read_page
from stepsight.formats.writers.writable_page import NewPhoto, WritablePage

LAYOUTS = {
    "tight list.rst": ("", "#. {words}.\n", ""),
    "loose list.rst": ("Shelf\n=====\n\n", "{n}. {words},\n   and wait.\n\n", "That is all.\n"),
    "list with code.rst": ("", "#. {words}::\n\n      make\n\n      make test\n\n", ""),
    "list with notes.rst": ("", "#. {words}.\n\n   .. note::\n\n      Take care.\n\n", ""),
    "sections.rst": ("", "Step {n}\n------\n\n{words}.\n\n", ""),
    "overlines.rst": ("", "######\nStep {n}\n######\n\n{words}.\n\n", ""),
    "paragraphs.rst": ("", "{words} and then wait for a minute.\n\n", ""),
    "tight list.adoc": ("= Shelf\n\n", ". {words}.\n", "\nThat is all.\n"),
    "nested list.adoc": ("", ". {words}:\n* slowly\n* with care\n\n", ""),
    "list with code.adoc": ("", ". {words}:\n+\n[source,sh]\n----\nmake\n\nmake test\n----\n", ""),
    "sections.adoc": ("= Shelf\n\n", "[#s{n}]\n== Step {n}\n\n{words}.\n\n", ""),
    "table.adoc": ("|===\n|Step |What to do\n\n", "|{n}\n|{words} and then wait.\n\n", "|===\n"),
    "list.html": ("<ol>\n", "  <li>{words}.</li>\n", "</ol>\n"),
    "no end tags.html": ("<OL>", "<LI>{words}.", "</OL>"),
    "headings.html": ("<body>\n", "<h2>Step {n}</h2>\n<p>{words}, <b>slowly</b>.</p>\n", "</body>\n"),
    "table.html": ("<table><tr><th>Step<th>What", "<tr><td>{n}</td><td>{words} and then wait.</td></tr>", "</table>"),
    "boxes.html": ("", '<div class="step">\n<p>{words}.</p>\n</div>\n', ""),
}
ALT = 'Say "a, b" <i>*c*</i> [d] {e} |f| é'


def text_of(layout):
    top, step, end = LAYOUTS[layout]
    return top + "".join(step.format(n=n, words=words) for n, words in enumerate(TEXTS, 1)) + end


def with_photos(file, data, steps, turn=0):
    photos = [NewPhoto(step, file.parent / f"img/{turn} {step}.jpg", ALT) for step in steps]
    for photo in photos:
        colour_photo(photo.path, "red")
    return WritablePage(data, str(file)).with_photos(photos)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.rstrip().replace("\n", "\r\n")], ids=["", "CRLF"])
def test_it_only_inserts_and_each_photo_is_read_at_its_step(tmp_path, layout, saved):
    file, before, expected = tmp_path / layout, saved(text_of(layout)).encode(), [[], [], []]
    for turn, steps in enumerate([(0, 2), (0, 1, 2)]):  # the second time, the page has photos
        after = with_photos(file, before, steps, turn)
        for step in steps:
            expected[step].append(f"{turn} {step}.jpg")
        rest = iter(after)
        assert all(byte in rest for byte in before)
        assert b"\r" not in before or after.count(b"\r") == after.count(b"\n")
        [guide] = read_page(str(file), text=after.decode()).guides
        assert [[photo.path.name for photo in step.photos] for step in guide.steps] == expected
        before = after


def rendered(files):
    if files[0].suffix == ".adoc":
        subprocess.run(["asciidoctor", "-s", "--failure-level", "WARN", *files], check=True)
        return [file.with_suffix(".html").read_text() for file in files]
    if files[0].suffix == ".rst":
        return [
            publish_parts(f.read_text(), writer="html5", settings_overrides={"halt_level": 2})["body"] for f in files
        ]
    return [file.read_text() for file in files]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".rst", ".adoc", ".html"])
def test_the_real_renderer_shows_the_same_page_with_each_photo_below_its_words(tmp_path, suffix):
    if suffix == ".adoc" and not shutil.which("asciidoctor"):
        pytest.skip("asciidoctor is not installed")
    old = [write(tmp_path / layout, text_of(layout)) for layout in LAYOUTS if layout.endswith(suffix)]
    new = [write(f.with_stem(f"new {f.stem}"), with_photos(f, f.read_bytes(), range(3)).decode()) for f in old]
    pages = [BeautifulSoup(html, "lxml") for html in rendered(old + new)]
    for file, before, after in zip(new, pages[: len(old)], pages[len(old) :], strict=True):
        assert after.text.split() == before.text.split(), file
        for tag in ("ol", "li", "tr", "td", "pre", "i"):
            assert len(after(tag)) == len(before(tag)), file
        for words, image in zip(TEXTS, after("img"), strict=True):
            above = (own for text in image.find_all_previous(string=True) for own in TEXTS if own in text)
            assert (next(above), image["alt"]) == (words, ALT), file
            assert os.path.exists(tmp_path / image["src"].replace("%20", " ")), file  # noqa: PTH110


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (
            "p.rst",
            "Step 1\n------\n\n.. figure:: /img/old.jpg\n   :width: 50%\n   :alt: Old\n\nStep 2\n------\n",
            ".. figure:: /img/new.jpg\n   :alt: Sand it\n   :width: 50%\n",
        ),
        (
            "p.adoc",
            ":imagesdir: img\n\n== Step 1\n\nimage::old.jpg[Old,width=300]\n\n== Step 2\n",
            "image::new.jpg[Sand it,width=300]\n",
        ),
        (
            "p.html",
            '<h2>Step 1</h2>\n<img class="wide" src="./img/old.jpg" />\n<h2>Step 2</h2>\n',
            '<p><img src="./img/new.jpg" alt="Sand it" class="wide" /></p>\n',
        ),
    ],
)
def test_a_new_photo_is_spelled_like_the_others(tmp_path, name, old, new):
    (tmp_path / ".git").mkdir()
    _, photo = (colour_photo(tmp_path / f"img/{stem}.jpg", "red") for stem in ("old", "new"))
    after = WritablePage(old.encode(), str(tmp_path / name)).with_photos([NewPhoto(1, photo, "Sand it")])
    assert after.decode().removeprefix(old).lstrip("\n") == new


def test_a_page_keeps_its_encoding(tmp_path):
    text = "<meta charset=windows-1252><ol><li>Sauté it.<li>Serve it.</ol>"
    page = WritablePage(text.encode("cp1252"), str(tmp_path / "p.html"))
    after = page.with_photos([NewPhoto(0, tmp_path / "a.jpg", "é →")])
    assert 'Sauté it.<br><img src="a.jpg" alt="é &#8594;"><li>'.encode("cp1252") in after


@pytest.mark.parametrize("name", ["p.docx", "p.ipynb", "p.jsonld"])
def test_other_formats_are_refused(name):
    with pytest.raises(InputError, match="HTML only"):
        WritablePage(b"", name)


@pytest.mark.parametrize("layout", ["tight list.rst", "tight list.adoc", "list.html"])
def test_a_second_run_changes_nothing(tmp_path, layout):
    file = write(tmp_path / layout, text_of(layout))
    for colour in ("red", "green", "blue"):
        colour_photo(tmp_path / f"roll/{colour}.png", colour)
    results = []
    for _ in range(2):
        assert run("place", file, tmp_path / "roll", "--write", "--model", "fakes:ColourModel").exit_code == 0
        results.append(file.read_bytes())
    [guide] = read_page(str(file)).guides
    assert [[photo.path.stem for photo in step.photos] for step in guide.steps] == [["red"], ["green"], ["blue"]]
    assert results[0] == results[1]
