"""Pages of every format. Each picture that a plain parser of the format finds must be read, and be at a step."""

import io
import json
import random
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import docx
from docutils import frontend, nodes, utils
from docutils.parsers import rst
from justhtml import JustHTML
from markdown_it import MarkdownIt
from PIL import Image

from fuzzing.damage import ODD_VALUES, Reader, text_file, with_odd_bytes
from stepsight.formats.pages import source
from stepsight.formats.pages.page import Page, read_page

# In a piece, PHOTO becomes a name of its own and WORDS an instruction.
HTML = """
<h2>Step 1</h2> ¦ <h3>WORDS ¦ <p>WORDS ¦ </p> ¦ <img src="PHOTO"> ¦ <IMG alt='a>b' SRC=PHOTO width=20> ¦ <ol> ¦
<li>WORDS ¦ </ol> ¦ <ul><li><img src="PHOTO"> ¦ <table> ¦ <tr><td>WORDS<td><img src="PHOTO"> ¦ <th> ¦ </table> ¦
<div class="step"> ¦ </div> ¦ <figure><img src="PHOTO"><figcaption>WORDS ¦ </figure> ¦ <b> ¦ </b> ¦ <font size=2> ¦
<a href="b.html"> ¦ </a> ¦ <nav> ¦ </nav> ¦ <main> ¦ </main> ¦ <details> ¦ <hr> ¦ <br> ¦ <!-- a --> ¦
<!-- stepsight: ignore --> ¦ &#xD800; ¦ &amp
"""
ONLY_IN_HTML = """
<!-- ¦ <select><option> ¦ <svg> ¦ <template> ¦ <meta charset=latin1> ¦ <meta charset=hex> ¦ <base href=/a/> ¦
<title> ¦ <pre> ¦ <script> ¦ </script> ¦ <frameset> ¦ <link rel=canonical href="//["> ¦ <noscript> ¦ {% if a %}
"""
MARKDOWN = """
# WORDS ¦ ## Step 2 ¦ ### Parts ¦ 1. WORDS ¦ 7) WORDS ![](PHOTO) ¦ - WORDS ¦ WORDS ¦ WORDS: ¦ *WORDS* ¦ **Step 3** ¦
> WORDS ¦ ![a](PHOTO) ¦ ![](<PHOTO> "b") ¦ [![](PHOTO)](a.md) ¦ ![](PHOTO){ width=20 } ¦ ![a][r] ¦ [r]: PHOTO ¦
--- ¦ === ¦ ``` ¦ ` ¦ | a | b |\n|-|-|\n| WORDS | ![](PHOTO) | ¦ | WORDS | ¦ [ ¦ ] ¦ ![ ¦ ]( ¦ \\ ¦ ![[PHOTO]] ¦
![](a b/PHOTO) ¦ ![](..\\PHOTO) ¦ !!! note ¦ === "Linux" ¦ :::tip ¦ ::: ¦ {% step %} ¦ {% endstep %} ¦
{{< figure src="PHOTO" >}} ¦ {{< gallery dir="." >}} ¦ ```{figure} PHOTO\n``` ¦ ![]({{ site.baseurl }}/PHOTO) ¦
![](data:image/png;base64,AAAA) ¦ ![](//[/PHOTO) ¦ ![](%00%ff)
"""
MDX = """
import a from './PHOTO'; ¦ <Image img={a} /> ¦ <img src={require('./PHOTO')} /> ¦ <Tabs> ¦ <TabItem label="a"> ¦
</TabItem> ¦ </Tabs> ¦ {a && <b>a</b>} ¦ {/* a */} ¦ export const b = [\n1,\n\n2]; ¦ <Step title="WORDS"> ¦
</Step>
"""
RST = """
Step 1\n====== ¦ Parts\n----- ¦ ==== ¦ #. WORDS ¦ 2. WORDS ¦ - WORDS ¦ WORDS ¦ WORDS:: ¦ *WORDS* ¦ :a: WORDS ¦ .. ¦
| WORDS ¦ .. image:: PHOTO ¦ .. image:: PHOTO\n   :width: 20px ¦ .. figure:: PHOTO\n\n   WORDS ¦ .. note:: WORDS ¦
.. code:: c ¦ .. image::\n   PHOTO ¦ WORDS |a| ¦ .. |a| image:: PHOTO ¦ .. |b| replace:: |b| ¦ :ref:`a <b>` ¦ `a`_ ¦
.. [1] WORDS ¦ .. raw:: html ¦ .. list-table::\n\n   * - WORDS\n     - .. image:: PHOTO ¦ .. tab:: Linux ¦
.. only:: html ¦ +---+\n| a |\n+---+ ¦ .. _a:
"""
ASCIIDOC = """
= WORDS ¦ == Step 1 ¦ === Parts ¦ . WORDS ¦ .. WORDS ¦ 2. WORDS image:PHOTO[] ¦ * WORDS ¦ WORDS ¦ + ¦ .WORDS ¦
NOTE: WORDS ¦ image::PHOTO[] ¦ image::PHOTO["a, b",20] ¦ WORDS *image:PHOTO[a]* ¦ a:: WORDS ¦ ==== ¦ -- ¦ **** ¦
____ ¦ |=== ¦ |WORDS |image:PHOTO[] ¦ a|image::PHOTO[] ¦ 2+|WORDS ¦ [cols="2*"] ¦ [tabs] ¦ [[a]] ¦ [start=3] ¦ ''' ¦
:imagesdir: a ¦ :a: {a}{a} ¦ {a} ¦ ifdef::a[] ¦ endif::[] ¦ include::a.adoc[] ¦ link:a[image:PHOTO[]] ¦ kbd:[a] ¦
---- ¦ ++++ ¦ //// ¦ // a ¦ [source] ¦ ` ¦ [
"""
_NAME = re.compile(r"p\d+\.png")
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)\n.*?^\1$", re.S | re.M)
_DIALECTS = [MarkdownIt().enable("table").disable(rules) for rules in ([], ["html_block"], ["html_block", "code"])]
_FENCE_IN_A_BOX = re.compile(r"(?:!!! |=== ).*\n(?:\n| .*\n)*? +```")  # CommonMark has no boxes, which end a fence


def drawn(chance: random.Random, *kinds: str) -> str:
    pieces = [piece.strip() for kind in kinds for piece in kind.split("¦")]
    gaps = ["\n\n"] * 8 + ["\n"] * 4 + ["\n\n   ", "\n    ", " ", ""]
    text = "".join(chance.choice(pieces) + chance.choice(gaps) for _ in range(chance.randint(2, 24)))
    numbers = iter(range(len(text)))
    return re.sub("PHOTO", lambda _: f"p{next(numbers)}.png", text).replace("WORDS", "Cut the café's board")


def page_from(*kinds: str) -> Callable[[random.Random], bytes]:
    def make(chance: random.Random) -> bytes:
        top = chance.choice([""] * 8 + ["---\ntitle: a\n---\n", "+++\nurl = 1\n+++\n"])
        text = (top + drawn(chance, *kinds)).replace("\n", chance.choice(["\n", "\n", "\r\n", "\r"]))
        data = text.encode(chance.choice(["utf-8"] * 8 + ["utf-8-sig", "utf-16"]))
        return with_odd_bytes(data, chance) if chance.random() < 0.3 else data

    return make


def read_whole(file: Path) -> Page | None:
    """None if the reader itself said that something was wrong."""
    problems: list[Exception] = []
    page = read_page(str(file), problems.append)
    placed = Counter(photo for guide in page.guides for _, photo in guide.placed_photos)
    assert placed == Counter(photo for photo in page.pictures if not photo.ornament), "a picture is at no step"
    return None if problems else page


def against(plain_parser: Callable[[str], Iterable[str]]) -> Callable[[Path], None]:
    def read(file: Path) -> None:
        if page := read_whole(file):
            text = source.text_of_page(file.read_bytes(), file).replace("\r\n", "\n").replace("\r", "\n")
            body = text if file.suffix == ".rst" else _FRONT_MATTER.sub("", text)
            found = {name for photo in page.pictures for name in _NAME.findall(photo.name)}
            assert set(filter(_NAME.fullmatch, plain_parser(body))) <= found, "a picture was lost"

    return read


def in_html(text: str) -> list[str]:
    images = JustHTML(text, sanitize=False).query("img")
    return [image.attrs.get("src") or "" for image in images if not _in_template(image)]


def _in_template(node: object) -> bool:
    return node is not None and (node.name in ("template", "title") or _in_template(node.parent))


def in_markdown(text: str) -> set[str]:
    """Dialects differ on whether the lines below a tag are Markdown, so a picture counts if it shows in each."""
    sure = _FENCE_IN_A_BOX.split(text)[0]
    return set.intersection(*(set(in_html(dialect.render(sure))) for dialect in _DIALECTS))


def in_mdx(text: str) -> set[str]:
    """Only above the first JavaScript that may run over several lines."""
    return in_markdown(re.split(r"(?m)^import|^export|\{/\*(?! a \*/\})", text)[0])


def in_rst(text: str) -> list[str]:
    settings = frontend.get_default_settings(rst.Parser)
    settings.report_level = settings.halt_level = 5
    rst.Parser().parse(text, tree := utils.new_document("", settings))
    return [image["uri"] for image in tree.findall(nodes.image) if image.parent.tagname != "substitution_definition"]


def in_asciidoc(text: str) -> list[str]:
    """Python has no parser for it, so only the macros above anything that could hide them count."""
    sure = re.split(r"(?m)----|\+\+\+\+|////|```|\[source|^[^\S\n]|\ufeff", text)[0]
    return re.findall(r"(?m)^image::(\S+)\[\]$", sure[: sure.rfind("\n") + 1])


def notebook(chance: random.Random) -> bytes:
    bundle = {"image/png": "AAAA"}
    cells = [
        {"cell_type": "markdown", "source": drawn(chance, MARKDOWN).splitlines(keepends=True)[:8]},
        {"cell_type": "code", "source": "show()", "outputs": [{"data": bundle}]},
        {"cell_type": "markdown", "source": "Cut it.\n\n![](attachment:a) ![](p99.png)", "attachments": {"a": bundle}},
    ]
    return text_file({"nbformat": 4, "cells": cells}, lambda document: json.dumps(document, indent=1))(chance)


def in_notebook(text: str) -> list[str]:
    cells = (
        cell.get("source") for cell in json.loads(text, strict=False)["cells"] if cell.get("cell_type") == "markdown"
    )
    parts = (cell if isinstance(cell, list) else [cell] for cell in cells)
    return [name for own in parts for name in in_markdown("".join(part for part in own if isinstance(part, str)))]


STEPS = [{"@type": "HowToStep", "position": 3 - n, "text": "Cut it.", "image": f"p{n}.png"} for n in range(3)]
HOW_TO = {
    "@type": "HowTo",
    "@id": "#a",
    "url": "https://example.org/a/",
    "step": [*STEPS, {"@type": "HowToSection", "item": [{"@id": "#a"}, {"name": "Oil it.", "image": {"url": "a"}}]}],
}


def in_linked_data(text: str) -> list[str]:
    document = json.loads(text, strict=False) if text.strip().startswith("{") and text.strip().endswith("}") else {}
    steps = document.get("step") if document.get("@type") == "HowTo" else None
    return [step["image"] for step in STEPS if isinstance(steps, list) and step in steps]


@cache
def word_parts() -> dict[str, bytes]:
    document, picture, saved = docx.Document(), io.BytesIO(), io.BytesIO()
    Image.new("RGB", (100, 100)).save(picture, "PNG")
    for style in ("Title", "Heading 1", "List Number", "List Number 2", "List Bullet", "Caption", "Normal"):
        document.add_paragraph("Cut the board.", style).add_run().add_picture(picture)
    document.add_table(1, 2).cell(0, 1).paragraphs[0].add_run("Oil it.").add_picture(picture)
    used = {paragraph.style.name for paragraph in document.paragraphs}
    for style in [style for style in document.styles if style.name not in used]:  # they take most of the time
        style.delete()
    document.styles.latent_styles.element.clear()
    document.save(saved)
    with zipfile.ZipFile(saved) as archive:
        return {name: b"" if "Effects" in name else archive.read(name) for name in archive.namelist()}


def with_odd_elements(data: bytes, chance: random.Random) -> bytes:
    root = ElementTree.fromstring(data)
    for _ in range(chance.randint(1, 6)):
        element, other = chance.choices(list(root.iter()), k=2)
        if element.attrib:
            element.set(chance.choice(list(element.attrib)), ascii(chance.choice(ODD_VALUES)).strip("'"))
        elif len(element) and chance.random() < 0.5:
            element.remove(chance.choice(list(element)))
        else:
            element.append(ElementTree.fromstring(ElementTree.tostring(other)))
    return ElementTree.tostring(root)


def word_file(chance: random.Random) -> bytes:
    parts, saved, how = dict(word_parts()), io.BytesIO(), chance.random()
    names = ["word/document.xml"] * 4 + ["word/styles.xml", "word/numbering.xml", "word/_rels/document.xml.rels"]
    name = chance.choice([*names, "[Content_Types].xml"])
    if how < 0.7:
        parts[name] = with_odd_elements(parts[name], chance)
    elif how < 0.8:
        parts[name] = with_odd_bytes(parts[name], chance)
    elif how < 0.9:
        del parts[chance.choice(list(parts))]
    with zipfile.ZipFile(saved, "w") as archive:
        for name, data in parts.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return saved.getvalue() if how < 0.9 else with_odd_bytes(saved.getvalue(), chance)


def read_word(file: Path) -> None:
    if page := read_whole(file):
        with zipfile.ZipFile(file) as archive:
            root = ElementTree.fromstring(archive.read("word/document.xml"))
        void = {inner for name in ("pPr", "rPr", "t", "blip") for inner in root.iterfind(f".//{{*}}{name}//*")}
        blips = [blip for blip in root.iterfind(".//{*}blip") if blip not in void]
        assert len(page.pictures) >= sum(any(key.endswith("ships}embed") for key in blip.attrib) for blip in blips)


READERS = {
    "page.md": Reader(page_from(MARKDOWN, MARKDOWN, HTML), against(in_markdown)),
    "page.mdx": Reader(page_from(MARKDOWN, MDX), against(in_mdx)),
    "page.html": Reader(page_from(HTML, HTML, ONLY_IN_HTML), against(in_html)),
    "page.rst": Reader(page_from(RST), against(in_rst)),
    "page.adoc": Reader(page_from(ASCIIDOC), against(in_asciidoc)),
    "page.ipynb": Reader(notebook, against(in_notebook)),
    "page.jsonld": Reader(text_file(HOW_TO, json.dumps), against(in_linked_data)),
    "page.docx": Reader(word_file, read_word),
}
