"""One guide, written in the ways that sites write them, always reads the same."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sites import EXPECTED, TEXTS

from stepsight.errors import InputError
from stepsight.formats.pages.page import read_page


def each(pattern, between="\n\n"):
    """N is the step's number, TEXT its words and PHOTO its photo."""
    return between.join(
        pattern.replace("TEXT", text).replace("PHOTO", photos[0]).replace("#N", str(n))
        for n, (text, photos) in enumerate(EXPECTED, 1)
    )


def recipe(steps, **more):
    data = json.dumps({"@type": "Recipe", "recipeInstructions": steps, **more}, indent=1)
    return f'<script type="application/ld+json">{data}</script>'


HOW_TO_STEPS = [{"@type": "HowToStep", "text": text, "image": photos[0]} for text, photos in EXPECTED]
MARKDOWN = {
    "headings": each("## Step #N\n\nTEXT.\n\n![](PHOTO)"),
    "heading is the instruction": each("### #N. TEXT\n![](PHOTO)"),
    "plain headings": each("## TEXT\n\nTake your time.\n\n![](PHOTO)"),
    "underlined headings": each("TEXT\n-----\n\n![](PHOTO)"),
    "photo under its heading": each("## Step #N\n\n![](PHOTO)\n\nTEXT."),
    "photo above its heading": each("![](PHOTO)\n\n## Step #N\n\nTEXT."),
    "bold labels": each("**Step #N**\n\nTEXT.\n\n![](PHOTO)"),
    "bold label in the line": each("**Step #N:** TEXT.\n![](PHOTO)"),
    "label, then photo, then text": each("**Step #N**\n![](PHOTO)\nTEXT."),
    "label in a paragraph, photo first": each("Step #N:\n\n![](PHOTO)\n\nTEXT."),
    "list": each("1. TEXT.\n   ![](PHOTO)", "\n"),
    "list, photo first": each("#N. ![](PHOTO) TEXT.", "\n"),
    "list broken by photos": each("1. TEXT.\n\n![](PHOTO)"),
    "list, each under its photo": each("![](PHOTO)\n\n#N. TEXT."),
    "list, photo straight above": each("![](PHOTO)\n#N. TEXT."),
    "list, indented for MkDocs": each("- TEXT.\n\n      ![](PHOTO)"),
    "list, indented by a tab": each("#N. TEXT.\n\n\t![](PHOTO)"),
    "list, photo in a bullet": each("#N. TEXT.\n    * ![](PHOTO)", "\n"),
    "numbered list in a numbered list": "1. Build the shelf:\n" + each("    #N. TEXT.\n       ![](PHOTO)", "\n"),
    "bullets": each("- TEXT.\n\n  ![](PHOTO)"),
    "bullets broken by photos": each("* TEXT.\n\n![](PHOTO)"),
    "bullets in one item": "- Build it:\n" + each("    - TEXT.\n      ![](PHOTO)", "\n"),
    "paragraphs": each("TEXT.\n\n![](PHOTO)"),
    "paragraphs, photo first": each("![](PHOTO)\n\nTEXT."),
    "photo first in its paragraph": "Hello.\n\n" + each("![](PHOTO)\nTEXT.") + "\n\nThanks.",
    "quotes": each("> TEXT.\n\n![](PHOTO)"),
    "one paragraph": each("TEXT.\n![](PHOTO)", "\n"),
    "paragraphs with captions": each("TEXT.\n\n![](PHOTO)\n*The result*"),
    "captions alone": each("![](PHOTO)\n\n> TEXT."),
    "italic captions alone": each("![](PHOTO)\n_TEXT_"),
    "one-cell tables": each("| ![](PHOTO) |\n|:-:|\n| TEXT |"),
    "rules": each("![](PHOTO)\n\nTEXT.", "\n\n---\n\n"),
    "table": "| Step | What | Photo |\n|-|-|-|\n" + each("| #N | TEXT | ![](PHOTO) |", "\n"),
    "table, photo first": "| | |\n|-|-|\n" + each("| ![](PHOTO) | TEXT |", "\n"),
    "table in columns": f"|{each('![](PHOTO)', '|')}|\n|-|-|-|\n|{each('TEXT', '|')}|",
    "HTML table": "<table>\n"
    + each('<tr>\n    <td><img src="PHOTO"></td>\n    <td>TEXT</td>\n</tr>', "\n")
    + "</table>",
    "admonitions": each('!!! note "Step #N"\n\n    TEXT.\n\n    ![](PHOTO){: width="300" }'),
    "tabs": each('=== "Step #N"\n    ![](PHOTO)\n\n    TEXT.'),
    "untitled boxes, photo first": each("!!! example\n\n    ![](PHOTO)\n\n    TEXT."),
    "colon boxes": each(":::tip Step #N\nTEXT.\n\n![](PHOTO)\n:::"),
    "details": each("<details>\n<summary>Step #N</summary>\n\nTEXT.\n\n![](PHOTO)\n\n</details>"),
    "Liquid block": each("{% step %}\nTEXT.\n![](PHOTO)\n{% endstep %}"),
    "Liquid include": each('TEXT.\n\n{% include figure image_path="PHOTO" alt="x" %}'),
    "Liquid include with the text": each('{% include step.html image="PHOTO" text="TEXT" %}'),
    "Liquid gallery": each('TEXT.\n\n{% include gallery.html images="![x](PHOTO)\n" %}'),
    "Liquid filter": each("TEXT.\n\n![]({{ 'PHOTO' | relative_url }})"),
    "Hugo figure": each('TEXT.\n\n{{< figure src="PHOTO" title="x" >}}'),
    "Hugo captions": each('{{< figure src="PHOTO" caption="TEXT" >}}'),
    "Hugo block": each('{{% step image="PHOTO" %}}\nTEXT.\n{{% /step %}}'),
    "references": each("TEXT.\n\n![x][r#N]") + "\n\n" + each('[r#N]: PHOTO "A title"', "\n"),
    "linked": each("TEXT.\n\n[![x](PHOTO)](big/PHOTO)"),
    "wiki": each("TEXT.\n\n![[PHOTO|300]]"),
    "img over lines": each('TEXT.\n\n<p align="center">\n  <img alt="x"\n    src="PHOTO">\n</p>'),
    "img indented in a link": each('TEXT.\n\n<a href="big/PHOTO">\n    <img src="PHOTO">\n</a>'),
    "photo in a box's title": each("TEXT.\n\n:::tip ![](PHOTO)\n:::"),
    "img without quotes": each("TEXT.<br>\n<IMG SRC=PHOTO WIDTH=50%>"),
    "picture": each('TEXT.\n\n<picture>\n<source srcset="x.webp">\n<img src="PHOTO">\n</picture>'),
    "figure": each("<figure markdown>\n  ![](PHOTO)\n  <figcaption>TEXT</figcaption>\n</figure>"),
    "MyST": each("TEXT.\n\n```{figure} PHOTO\n:width: 50%\n```"),
    "placeholders": "Call it <title> or <select>.\n\n" + each("## Step #N\n\nTEXT.\n\n![](PHOTO)"),
    "what is not shown": each(
        "## Step #N\n\nTEXT.\n\n![](PHOTO)\n\n```\n![](x.jpg)\n```\n<!--\n![](y.jpg)\n-->\n`![](z.jpg)`"
    ),
    "badges and teasers": "![](https://img.shields.io/x)\n\n"
    + each("1. TEXT. ![](PHOTO)")
    + "\n\n[![](x.jpg)](next.md)\n\n[![](y.jpg)](https://youtu.be/1)",
}
MDX = {
    "require": each("## Step #N\n\nTEXT.\n\n<img src={require('./PHOTO').default} style={{width: '50%'}} />"),
    "import": each("import p#N from './PHOTO';", "\n") + "\n\n" + each("TEXT.\n\n<Image img={p#N} />"),
    "useBaseUrl": each("TEXT, as <Link to='x'>this</Link> says.\n\n<img src={useBaseUrl('PHOTO')} />"),
    "JavaScript": "export const rows = [\n  'Cut the first one',\n\n  'Drill the second one',\n];\n\n"
    + each("TEXT.\n\n![](PHOTO)\n\n{rows.map((row) => (\n  <li>{row}</li>\n))}"),
    "components": "<Steps>\n"
    + each('  <Step title="TEXT">\n    ![](PHOTO)\n    {/* ![](x.jpg) */}\n  </Step>')
    + "\n</Steps>",
}
HTML = {
    "headings": each('<h2>Step #N</h2>\n<p>TEXT.</p>\n<img src="PHOTO">'),
    "list with no end tags": "<OL>" + each("<LI>TEXT.<BR><IMG SRC=PHOTO>", "\n") + "</OL>",
    "theme": '<header><img src="logo.png"></header><div class="sidebar"><main><nav><ol><li>Home</ol></nav>'
    + each('<div class="step"><img src="x.gif" data-src="PHOTO">\n<p>TEXT</p></div>')
    + '</main></div><footer><img src="ad.png"></footer>',
    "cards, photo first": "<p>Welcome to the workshop.</p>"
    + each('<div class="row"><div><img src="PHOTO"></div><div><p>TEXT.</p></div></div>')
    + "<p>Thanks for reading.</p>",
    "cards with headings": each('<section><img src="PHOTO"><h3>TEXT</h3><p>Take your time.</p></section>'),
    "microdata": each('<div itemscope itemtype="https://schema.org/HowToStep"><img src="PHOTO"><p>TEXT</p></div>'),
    "JSON-LD": recipe(HOW_TO_STEPS, image="hero.jpg"),
    "JSON-LD, sections": recipe(
        [
            {"@type": "HowToSection", "name": "Empty", "itemListElement": []},
            {"@type": "HowToSection", "item": {"@type": "HowToSection", "itemListElement": HOW_TO_STEPS[:2]}},
            {"@type": "HowToSection", "itemListElement": HOW_TO_STEPS[2]},
        ]
    ),
    "JSON-LD, graph": '<script type="application/ld+json">'
    + json.dumps(
        {
            "@graph": [
                {"@id": "#c", "@type": "ImageObject", "contentUrl": "c.jpg"},
                {
                    "@type": ["HowTo", "Article"],
                    "step": [
                        {"text": None, "name": TEXTS[0], "image": {"url": "a.jpg"}},
                        {"@type": "HowToStep", "itemListElement": [{"text": f"<b>{TEXTS[1]}</b>"}], "image": ["b.jpg"]},
                        {"name": "Screw in…", "text": TEXTS[2], "image": {"@id": "#c"}},
                    ],
                },
            ]
        }
    )
    + "</script>",
    "JSON-LD without the photos": recipe(TEXTS) + "<ol>" + each('<li>TEXT <img src="PHOTO"></li>') + "</ol>",
}
RST = {
    "sections": "Shelf\n=====\n\n"
    + each("Step #N\n------\n\nTEXT, see :ref:`tools <x>`.\n\n.. image:: PHOTO\n   :width: 50 %"),
    "list": each("#. TEXT.\n\n   .. figure:: PHOTO\n      :align: center\n\n      The result"),
    "figures": each(".. figure:: PHOTO\n\n   TEXT"),
    "fields": ":orphan:\n\n" + each(":Step #N: TEXT.\n\n   .. image:: PHOTO"),
    "Sphinx": ".. toctree::\n\n   x\n\n" + each(".. tab:: Step #N\n\n   TEXT.\n\n   .. thumbnail:: PHOTO"),
    "substitutions": each("#N. TEXT. |p#N|", "\n") + "\n\n" + each(".. |p#N| image:: PHOTO"),
    "list-table": ".. list-table::\n\n" + each("   * - .. image:: PHOTO\n     - TEXT", "\n"),
    "raw": each('TEXT.\n\n.. raw:: html\n\n   <img src="PHOTO">'),
}
ASCIIDOC = {
    "list": each(". TEXT.\n+\nimage::PHOTO[The board,300]"),
    "list without continuations": each("#N. TEXT.\nimage::PHOTO[]", "\n"),
    "inline": each(". TEXT. image:PHOTO[]", "\n"),
    "open blocks": each(". TEXT.\n+\n--\nNOTE: Take care.\n\nimage::PHOTO[]\n--"),
    "sections": each("[#s#N]\n== Step #N\n\nTEXT, see xref:tools.adoc[the tools].\n\n.The result\nimage::PHOTO[]"),
    "attributes": each(":p#N: PHOTO", "\n") + "\n\n" + each("TEXT.\n\nimage::{p#N}[]"),
    "table": '[cols="1,1a"]\n|===\n' + each("|TEXT\n|image::PHOTO[]") + "\n|===",
    "conditions": each("TEXT.\n\nifdef::backend-html5[]\nimage::PHOTO[]\nendif::[]"),
    "passed through": each('TEXT.\n\n++++\n<img src="PHOTO">\n++++'),
    "passed through in a line": each('. TEXT. +++<img src="PHOTO">+++', "\n"),
    "what is not shown": each(
        "== Step #N\n\nTEXT.\n\nimage::PHOTO[]\n\n----\nimage::x.jpg[]\n----\n// image::y.jpg[]\n"
        "////\nimage::z.jpg[]\n////\n\n\\image:w.jpg[] `+image:v.jpg[]+`"
    ),
}
PAGES = [
    pytest.param(f"page{suffix}", text, id=f"{suffix} {name}")
    for suffix, pages in {".md": MARKDOWN, ".mdx": MDX, ".html": HTML, ".rst": RST, ".adoc": ASCIIDOC}.items()
    for name, text in pages.items()
]


def pairs(guide):
    """Each step with photos: the words of TEXTS in it, and its photos' names."""
    steps = [(f"{step.title} {step.text}", step.photos) for step in guide.steps if step.photos]
    return [(" ".join(t for t in TEXTS if t in words), [Path(p.path).name for p in photos]) for words, photos in steps]


@pytest.mark.parametrize(("name", "text"), PAGES)
def test_each_photo_stays_with_its_text(name, text, tmp_path):
    page = read_page(str(tmp_path / name), text=text)
    assert [pairs(guide) for guide in page.guides] == [EXPECTED]
    assert page.is_guide
    for _, photo in page.guides[0].placed_photos:
        line = text.split("\n")[photo.line - 1]
        assert photo.path.name in line or any(mark in line for mark in ("[r", "{p", "|p", "<img alt"))


@pytest.mark.parametrize(("name", "text"), PAGES)
def test_other_ways_of_saving_read_the_same(name, text, tmp_path):
    title = {"page.html": "<h1>A title</h1>", "page.rst": "#######\nA title\n#######", "page.adoc": "= A title"}.get(
        name, "# A title"
    )
    variants = [text.replace("\n", "\r\n"), text.replace("\n", "\r"), f"\ufeff{text}", f"\n\n{text}\n\n\n"]
    variants += [f"{title}\n\n{text}", text.replace("Step ", "STEP ")]
    variants += [] if name == "page.rst" else [f"---\ntitle: Shelf\n---\n{text}"]
    for variant in variants:
        guides = read_page(str(tmp_path / name.upper()), text=variant).guides
        assert [pairs(guide) for guide in guides] == [EXPECTED], variant


def test_a_count_that_starts_again_is_a_new_procedure():
    steps = each("1. TEXT. ![](PHOTO)", "\n")
    guides = read_page("p.md", text=f"# Shelf\n\n## Build\n\n{steps}\n\n## Mend\n\n{steps}").guides
    assert [(guide.id, pairs(guide)) for guide in guides] == [("p.md", EXPECTED), ("p.md#2", EXPECTED)]


def test_a_path_in_rst_may_run_over_lines():
    [photo] = read_page("p.rst", text=".. image::\n   img/\n   a.jpg\n   :alt: Board\n").pictures
    assert (photo.name, photo.alt) == ("img/a.jpg", "Board")


def test_a_catalogue_is_no_guide_though_it_says_how_to_install():
    top = "# Themes\n\n## Install\n\n1. Download the file of the theme.\n2. Copy it to the folder.\n\n"
    entries = "".join(f"## {name}\n\nThis is the theme of {name}.\n\n![]({name}.png)\n\n" for name in "ABCD")
    assert "catalogue" in read_page("p.md", text=top + entries).why_no_guide
    assert read_page("p.md", text=top + entries.replace("This is", "Open")).is_guide


def test_javascript_is_no_step():
    steps = read_page("p.mdx", text=MDX["JavaScript"]).guides[0].steps
    assert [step.text for step in steps] == [f"{text}." for text in TEXTS]


def test_what_a_page_says_of_its_pictures():
    text = (
        'Click ![Gear](gear.png) and **Save**.\n\n=== "Linux"\n\n    ![Port](a.png "The port"){ width=300 }\n\n'
        '<img src="dot.png" width="16">\n'
    )
    page = read_page("p.md", text=text)
    gear, port, dot = page.pictures
    assert (gear.inline, port.inline, dot.ornament, dot.alt) == (True, False, "icon", None)
    assert (port.alt, port.caption, port.width, port.alternative) == ("Port", "The port", 300, "Linux")
    assert [term for step in page.guides[0].steps for term in step.terms] == ["Save"]


def test_a_list_of_parts_is_no_instruction():
    text = "# Shelf\n\n## Parts\n\n- Hook ![](h.jpg)\n\n" + MARKDOWN["headings"]
    assert [step.aside for step in read_page("p.md", text=text).guides[0].steps] == [True, False, False, False]


def test_instructions_in_one_string_are_split_into_steps():
    guide = read_page("p.html", text=recipe("<p>Mix &amp;amp; stir.</p><p>Bake.</p>\nServe.")).guides[0]
    assert [step.text for step in guide.steps] == ["Mix & stir.", "Bake.", "Serve."]


@pytest.mark.slow
def test_a_title_above_changes_only_the_lines():
    for text in MARKDOWN.values():
        plain, titled = (read_page("p.md", text=t).guides[0].steps for t in (text, f"# Shelf\n\n{text}"))
        assert [(s.title, s.text) for s in plain] == [(s.title, s.text) for s in titled], text


FRAGMENTS = [
    *("# ", "## Step 1", "1. ", "- ", "> ", "    ", "\n", "\n\n", "---", "|", "|-|-|", "*", "**", "```", "Mix it", ":"),
    *("![](a.jpg)", "![[", "](", "<img src=", "<div>", "</div>", "<li>", "<table>", "<tr>", "<td>", "</table>", "<!--"),
    *("-->", "<![", "{% step %}", "{% endstep %}", "{{<", ">}}", "!!! note", ":::", ".. figure:: a.jpg", ".. ", "::"),
    *(
        "====",
        "|x|",
        "\0",
        "\t",
        "\x0c",
        '<script type="application/ld+json">',
        '{"@type": "HowTo", "step": ',
        "</script>",
    ),
]


@pytest.mark.parametrize("suffix", [".md", ".mdx", ".html", ".rst", ".jsonld"])
@given(parts=st.lists(st.sampled_from(FRAGMENTS), min_size=5, max_size=40))
def test_any_text_is_read_or_refused(suffix, parts):
    text = "".join(parts)
    try:
        page = read_page(f"p{suffix}", on_error=lambda error: None, text=text)
    except InputError as error:
        assert str(error).startswith(f"p{suffix}")
        return
    for guide in page.guides:
        assert all(1 <= photo.line <= text.count("\n") + 1 for _, photo in guide.placed_photos)
        for other in guide.other_readings:
            assert sorted(p.line for _, p in other.placed_photos) == sorted(p.line for _, p in guide.placed_photos)
