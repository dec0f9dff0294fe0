"""Notebooks and Word files, whose pictures are bytes and whose places are no lines."""

import io
import shutil
import subprocess
import zipfile

import docx
import pytest
from documents import bundle, markdown_cell, notebook, picture, word_file
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from sites import TEXTS, rows, run, scene, write

from stepsight.errors import InputError
from stepsight.formats.pages.page import read_page
from stepsight.formats.reading import Reader, read_guides

PICTURES = [picture(colour) for colour in ("red", "green", "blue")]
EXPECTED = [(text, [data]) for text, data in zip(TEXTS, PICTURES, strict=True)]


def pairs(file):
    [guide] = read_guides([str(file)])
    return [(step.text, [photo.data for photo in step.photos]) for step in guide.steps]


def test_a_notebook_has_attachments_files_and_outputs(tmp_path):
    code = {"cell_type": "code", "source": "show('![](x.png)')", "outputs": [{"data": bundle(PICTURES[2])}]}
    text = notebook(
        markdown_cell(
            f"## Step 1\n{TEXTS[0]}\n\n![](attachment:a%20b.png)", attachments={"a b.png": bundle(PICTURES[0])}
        ),
        code,
        markdown_cell(f"## Step 2\n{TEXTS[1]}\n\n![](b.png)\n![](attachment:lost.png)"),
    )
    page = read_page(str(write(tmp_path / "p.ipynb", text)))
    attached, output, linked, lost = page.pictures
    assert [step.photos for step in page.guides[0].steps] == [(attached,), (linked, lost)]
    assert (attached.data, output.data, output.ornament) == (PICTURES[0], PICTURES[2], "output")
    assert (linked.path, linked.place, lost.flaw) == (tmp_path / "b.png", "cell 3", "is not attached to its cell")
    assert "![](b.png)" in text.split("\n")[linked.line - 1]


def test_a_cell_left_open_hides_no_later_one():
    text = notebook(markdown_cell("```\nmake"), markdown_cell("<!-- to do"), markdown_cell("Sand it. ![](a.png)"))
    assert [photo.name for photo in read_page("p.ipynb", text=text).pictures] == ["a.png"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"worksheets": []}', "format 4"), ('{"cells": [{}]}', "type of cell 1"), ('{\n"cells": [', ":2: broken JSON")],
)
def test_a_bad_notebook_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_page("p.ipynb", text=text)


LAYOUTS = {
    "numbered list": lambda n, text, data: [("List Number", text), data],
    "headings": lambda n, text, data: [("Heading 2", f"Step {n}"), ("Normal", text), ("Normal", ""), data],
    "picture first": lambda n, text, data: [("Heading 2", f"Step {n}"), data, ("Normal", text)],
    "paragraphs": lambda n, text, data: [("Normal", text), data],
    "captions": lambda n, text, data: [data, ("Caption", text)],
}


def shelf(file, layout="numbered list", pictures=PICTURES):
    steps = (LAYOUTS[layout](n, *own) for n, own in enumerate(zip(TEXTS, pictures, strict=True), 1))
    return word_file(file, ("Title", "Shelf"), *(paragraph for step in steps for paragraph in step))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_picture_of_a_word_file_stays_with_its_text(tmp_path, layout):
    shelf(tmp_path / "Shelf.DOCX", layout)
    assert pairs(tmp_path / "Shelf.DOCX") == EXPECTED


def test_steps_in_a_table(tmp_path):
    document = docx.Document()
    for row, (text, [data]) in zip(document.add_table(3, 2).rows, EXPECTED, strict=True):
        row.cells[0].text = text
        row.cells[1].paragraphs[0].add_run().add_picture(io.BytesIO(data))
    document.save(tmp_path / "p.docx")
    assert pairs(tmp_path / "p.docx") == EXPECTED


def test_tracked_changes_are_read_as_accepted(tmp_path):
    document = shelf(tmp_path / "p.docx")
    for tag, words in [("del", "<w:delText> never</w:delText>"), ("ins", '<w:t xml:space="preserve"> twice</w:t>')]:
        document.paragraphs[1]._p.append(parse_xml(f"<w:{tag} {nsdecls('w')}><w:r>{words}</w:r></w:{tag}>"))
    document.save(tmp_path / "p.docx")
    assert pairs(tmp_path / "p.docx")[0][0] == f"{TEXTS[0]} twice"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed")
def test_a_word_file_from_another_program(tmp_path):
    for number, data in enumerate(PICTURES):
        (tmp_path / f"{number}.png").write_bytes(data)
    text = "# Shelf\n\n" + "".join(f"1.  {words}\n\n    ![]({n}.png)\n\n" for n, words in enumerate(TEXTS))
    subprocess.run(["pandoc", "-o", "p.docx"], input=text, text=True, cwd=tmp_path, check=True)
    assert pairs(tmp_path / "p.docx") == EXPECTED


def test_check_names_the_paragraph(tmp_path):
    first, second = (scene(tmp_path / f"{seed}.jpg", seed).read_bytes() for seed in "ab")
    shelf(tmp_path / "p.docx", pictures=[first, second, second])
    result = run("check", tmp_path / "p.docx", "--no-model")
    assert result.exit_code == 1 and "duplicate" in result.stdout and "paragraph 7" in result.stdout


def test_place_takes_a_word_file(tmp_path):
    word_file(tmp_path / "p.docx", *(("List Number", text) for text in TEXTS))
    for name, data in zip("cab", PICTURES, strict=True):
        (tmp_path / f"{name}.png").write_bytes(data)
    placed = rows(run("place", tmp_path / "p.docx", tmp_path, "--model", "fakes:ColourModel", "--format", "jsonl"))
    assert {row["photo"][-5]: row["step"] for row in placed} == {"c": 1, "a": 2, "b": 3}


def zipped(name, data):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, data)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "advice"),
    [
        ("p.pdf", b"%PDF-1.7", "save it as .docx"),
        ("p.odt", b"PK", "save it as .docx"),
        ("p.docx", b"\xd0\xcf\x11\xe0", "password"),
        ("p.docx", b"", "not a Word file"),
        ("p.docx", zipped("a.txt", ""), "not a Word file"),
    ],
    ids=range(5),
)
def test_what_cannot_be_read_gets_one_line(tmp_path, name, data, advice):
    (tmp_path / name).write_bytes(data)
    for command in ("read", "check"):
        result = run(command, tmp_path / name, "--no-model")
        assert result.exit_code == 2 and advice in result.stderr


def test_a_pdf_in_a_folder_is_accounted_for_and_no_error(tmp_path):
    shelf(tmp_path / "p.docx")
    for name in ("data sheet.pdf", "~$p.docx"):
        write(tmp_path / name, "")
    reader = Reader()
    assert reader.files([str(tmp_path)], pytest.fail) == [str(tmp_path / "p.docx")]
    assert len(reader.passed_over) == 2
