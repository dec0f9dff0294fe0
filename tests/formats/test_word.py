"""The reader of Word files, through both of its users."""

import io
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from stepsight import limits
from stepsight.errors import InputError
from stepsight.features.private import without_private_data
from stepsight.formats.pages.page import read_page
from stepsight.formats.pages.word import parse_word
from stepsight.formats.writers.from_word import word_as_markdown

STYLES = """
<w:style w:styleId="H"><w:name w:val="heading 1"/></w:style>
<w:style w:styleId="Note"><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:styleId="SmallNote"><w:basedOn w:val="Note"/></w:style>
<w:style w:styleId="Toc"><w:name w:val="toc 1"/></w:style>"""
NUMBERING = """
<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/><w:lvlText w:val="Step %1:"/></w:lvl>
<w:lvl w:ilvl="1"><w:numFmt w:val="bullet"/></w:lvl></w:abstractNum>
<w:abstractNum w:abstractNumId="2"><w:lvl w:ilvl="0"><w:numFmt w:val="none"/></w:lvl></w:abstractNum>
<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="2"/></w:num>
<w:num w:numId="3"><w:abstractNumId w:val="1"/>
<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>"""
COLOURS = ("red", "lime", "blue")
TEXTS = ("Peel the apples.", "Slice the apples.", "Bake the pie.")


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def p(*content, style="", item=None):
    number = f'<w:numPr><w:ilvl w:val="{item[1]}"/><w:numId w:val="{item[0]}"/></w:numPr>' if item else ""
    runs = "".join(own if own.startswith("<") else run(own) for own in content)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{number}</w:pPr>{runs}</w:p>'


def drawing(name, alt="", crop="", pose="", look=""):
    fill = f'<pic:blipFill><a:blip r:embed="{name}"/><a:srcRect {crop}/></pic:blipFill>'
    picture = f"<pic:pic>{fill}<pic:spPr><a:xfrm {pose}/></pic:spPr></pic:pic>"
    return f'<w:r><w:rPr>{look}</w:rPr><wp:inline><wp:docPr descr="{alt}"/>{picture}</wp:inline></w:r>'


def table(*rows):
    return f"<w:tbl>{''.join('<w:tr>' + ''.join(f'<w:tc>{c}</w:tc>' for c in row) + '</w:tr>' for row in rows)}</w:tbl>"


def word(*body, kinds="http://schemas.openxmlformats.org/officeDocument/2006/relationships", notes=""):
    """Each picture has its colour on the left, and white on the right."""

    def related(*rows):
        own = (f'<Relationship Id="{key}" Type="{kinds}/{kind}" Target="{to}"/>' for key, kind, to in rows)
        return f"<Relationships>{''.join(own)}</Relationships>"

    parts = {"styles": STYLES, "numbering": NUMBERING, "footnotes": notes}
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("_rels/.rels", related(("a", "officeDocument", "/word/document.xml")))
        file.writestr("word/document.xml", f"<w:document><w:body>{''.join(body)}</w:body></w:document>")
        rows = [*((name, name, f"{name}.xml") for name in parts), *((c, "image", f"media/{c}.png") for c in COLOURS)]
        file.writestr("word/_rels/document.xml.rels", related(*rows, ("emf", "image", "media/a.emf")))
        file.writestr("word/media/a.emf", b"\1\0\0\0")
        for name, content in parts.items():
            file.writestr(f"word/{name}.xml", f"<w:{name}>{content}</w:{name}>")
        for colour in COLOURS:
            picture = Image.new("RGB", (200, 60), "white")
            picture.paste(colour, (0, 0, 100, 60))
            with file.open(f"word/media/{colour}.png", "w") as stream:
                picture.save(stream, "PNG")
    return data.getvalue()


def colour_of(data):
    return COLOURS[Image.open(io.BytesIO(data)).getpixel((0, 0)).index(255)]


def markdown(*body, censor=None, **more):
    return word_as_markdown(word(*body, **more), Path("p.docx"), lambda data, _: f"{colour_of(data)}.png", censor)


def lines(*body, **more):
    return [line for line in markdown(*body, **more).splitlines() if line]


HIDDEN = {
    "run": p("Shown", run("secret", "<w:vanish/>")),
    "character style": p("Shown", run("secret", '<w:rStyle w:val="SmallNote"/>')),
    "paragraph style": p(run("Shown", '<w:vanish w:val="0"/>'), "secret", style="SmallNote"),
    "picture": p("Shown", drawing("red", look="<w:vanish/>")),
    "note": p("Shown", '<w:r><w:rPr><w:vanish/></w:rPr><w:footnoteReference w:id="1"/></w:r>'),
    "deleted row": p("Shown") + f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{p('secret')}</w:tc></w:tr></w:tbl>",
    "moved": p("Shown", f"<w:moveFrom>{run('secret')}</w:moveFrom>"),
    "field code": p("Shown", "<w:r><w:instrText>secret</w:instrText></w:r>"),
    "contents": p("secret 3", style="Toc") + p("Shown"),
}


@pytest.mark.parametrize("how", HIDDEN)
def test_what_word_hides_is_neither_read_nor_published(how):
    notes = f'<w:footnote w:id="1">{p("secret")}</w:footnote>'
    assert markdown(HIDDEN[how], notes=notes) == "Shown\n"
    assert [block.text for block in parse_word(word(HIDDEN[how], notes=notes), Path("p.docx")).blocks] == ["Shown"]


STEPS = [(p(f"Step {n}", style="H") + p(TEXTS[n - 1]), p(drawing(COLOURS[n - 1]))) for n in (1, 2, 3)]
LAYOUTS = {
    "photo on the left": table(*(step[::-1] for step in STEPS)),
    "photo on the right": table(*STEPS),
    "side by side": table([cell for step in STEPS for cell in step[::-1]]),
    "photos above": table([photo for _, photo in STEPS], [words for words, _ in STEPS]),
    "photos below": table(*zip(*STEPS, strict=True)),
    "cards": table([photo + words for words, photo in STEPS]),
    "items": table(*((photo, p(text, item=(1, 0))) for text, (_, photo) in zip(TEXTS, STEPS, strict=True))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_read_and_draft_agree_on_a_layout_table(tmp_path, layout):
    (tmp_path / "p.docx").write_bytes(word(LAYOUTS[layout]))
    [read], [drafted] = (
        read_page(str(tmp_path / "p.docx")).guides,
        read_page("p.md", text=markdown(LAYOUTS[layout])).guides,
    )
    expected = [(text, [colour]) for text, colour in zip(TEXTS, COLOURS, strict=True)]
    assert [(step.text, [colour_of(photo.data) for photo in step.photos]) for step in read.steps] == expected
    assert [(step.text, [photo.path.stem for photo in step.photos]) for step in drafted.steps] == expected


def test_headings_keep_their_numbers_and_are_no_items():
    assert lines(p("Pie", style="H", item=(2, 0)), p("Peel", style="H", item=(1, 0))) == ["# Pie", "# Step 1: Peel"]


def test_counts_go_on_and_start_again_as_in_word():
    body = [p("a", item=(1, 0)), p("b", item=(1, 1)), p("c"), p("d", item=(1, 0)), p("e", style="H")]
    assert lines(*body, p("f", item=(1, 0)), p("g"), p("h", item=(3, 0))) == [
        *("1. a", "   - b", "   c", "2. d", "# e", "3. f", "g", "1. h")
    ]


def test_raised_and_lowered_text_keeps_its_meaning():
    up, down = (f'<w:vertAlign w:val="{way}script"/>' for way in ("super", "sub"))
    body = p("10", run("-3", up), " H", run("2", down), "O V", run("in", down))
    assert markdown(body) == "10⁻³ H₂O V<sub>in</sub>\n"
    assert parse_word(word(body), Path("p.docx")).blocks[0].text.startswith("10⁻³ H₂O")


@pytest.mark.parametrize(
    ("alt", "kept"),
    [
        ("A table&#10;&#10;Description automatically generated with low confidence", ""),
        ("Ein Bild, das Text enthält.&#10;&#10;KI-generierte Inhalte können fehlerhaft sein.", ""),
        (r"C:\Users\ada\a.png", ""),
        ("The automatic&#10;door", "The automatic door"),
    ],
)
def test_only_the_authors_description_is_alt_text(alt, kept):
    assert markdown(p(drawing("red", alt))) == f"![{kept}](red.png)\n"


@pytest.mark.parametrize(
    ("edit", "size", "corner"),
    [
        ({"crop": 'l="50000"'}, (100, 60), (255, 255, 255)),
        ({"crop": 'r="75%" t="-900"'}, (50, 60), (255, 0, 0)),
        ({"pose": 'rot="5400000"'}, (60, 200), (255, 0, 0)),
        ({"pose": 'flipH="1"'}, (200, 60), (255, 255, 255)),
    ],
)
def test_a_picture_is_cropped_and_turned_as_word_shows_it(edit, size, corner):
    [block] = parse_word(word(p(drawing("red", **edit))), Path("p.docx")).pictures
    picture = Image.open(io.BytesIO(block.shown.data))
    assert (picture.size, picture.getpixel((0, 0))) == (size, corner)


def test_what_cannot_be_cropped_is_not_published(caplog):
    assert markdown(p(drawing("emf", crop='l="50000"'))) == "(TODO: add this picture.)\n"
    assert "a.emf is cropped" in caplog.text


def test_links_and_notes_are_kept():
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    link = f'{begin}<w:r><w:instrText>HYPERLINK "%s"</w:instrText></w:r>{separate}{run("here")}{end}'
    body = p(link % "https://a.org/(b)", " or ", link % "javascript:x", '<w:r><w:footnoteReference w:id="1"/></w:r>')
    notes = f'<w:footnote w:id="1">{p(" Why.")}</w:footnote>'
    assert lines(body, notes=notes) == ["[here](https://a.org/%28b%29) or here[^1]", "[^1]: Why."]


def test_a_censor_sees_whole_paragraphs_and_descriptions():
    body = p("Password: ", run("kite4sale", "<w:b/>"), drawing("red", "ada@kites.fi"))
    assert markdown(body, censor=without_private_data) == "Password: (private)![(private)](red.png)\n"


@given(
    st.lists(st.tuples(st.text("a1 .*_[]!#-", min_size=1), st.sampled_from(["", "<w:b/>", "<w:i/>", "<w:b/><w:i/>"])))
)
def test_any_runs_come_out_as_they_went_in(runs):
    tokens = MarkdownIt().parse(markdown(p(*(run(*own) for own in runs))))
    shown = "".join(part.content for token in tokens for part in token.children or () if part.type == "text")
    assert shown.split() == "".join(text for text, _ in runs).split()


def test_strict_open_xml_is_read():
    assert lines(p("Pie", style="H"), kinds="http://purl.oclc.org/ooxml/officeDocument/relationships") == ["# Pie"]


@pytest.mark.parametrize("limit", ["WORD_ELEMENTS", "PAGE_LINES"])
def test_empty_paragraphs_count_against_the_limits(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 500)
    with pytest.raises(InputError, match="over the limit of 500"):
        markdown("<w:p/>" * 1000)
