"""Generators' settings, and the dialects and rules that no build in the tests stands behind."""

import pytest
from sites import write

from stepsight.formats.pages.page import read_page
from stepsight.formats.reading import Reader
from stepsight.formats.sites.generators.config import UNKNOWN, read_config
from stepsight.formats.sites.settings import settings_near


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "text", "base"),
    [
        ("a.mjs", "export default defineConfig({plugins: [api({base: 'api'})]})", None),
        ("a.js", "// base: '/old/'\nconst base = `/a/`; module.exports = {base, b: /[\"]/}", "/a/"),
        ("a.ts", "const own: Config = {'base': '/a/'} satisfies Config; export default own", "/a/"),
        ("a.ts", "export default async function make() { const b = 1; return {base: '/a/'} }", "/a/"),
        ("a.js", "const shared = {base: '/a/'}; export default {base: '/b/', ...shared}", "/a/"),
        ("a.js", "export default {base: process.env.BASE || '/a/'}", UNKNOWN),
        ("a.js", "export default {base: `/${name}/`}", UNKNOWN),
        ("a.js", "import shared from './b'; export default {base: '/a/', ...shared}", UNKNOWN),
        ("a.js", "const own = {base: '/a/'}; if (b) own.base = '/b/'; export default own", UNKNOWN),
        ("a.js", "export default () => { if (b) { return {} } return {base: '/a/'} }", UNKNOWN),
        ("a.js", "const a = b, b = a; export default a", UNKNOWN),
        ("a.js", "export default {base: '/a/'", UNKNOWN),
        ("a.yml", "base: !ENV [BASE, /a/]", UNKNOWN),
        ("a.yml", "<<: {base: /a/}", UNKNOWN),
        ("a.py", "base = ['a']\nbase += ['b']\nbase.append('c')", ["a", "b", "c"]),
        ("a.py", "base = 'a'\nif b:\n    base = 'b'", UNKNOWN),
        ("a.py", "from shared import *", UNKNOWN),
    ],
)
def test_a_setting_is_what_its_file_says_or_unknown(root, name, text, base):
    assert read_config(write(root / name, text))["base"].value == base


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("p.md", ':::image type="content" source="a b.png" alt-text="A \\"b\\".":::', [("a b.png", 'A "b".', "")]),
        ("p.md", 'Click :::image type="icon" source="a.png"::: now.', [("a.png", "", "icon")]),
        ("p.md", "![[a.png#wide|A board|300]] ![[b.png|20]]", [("a.png", "A board", ""), ("b.png", "", "icon")]),
        ("p.qmd", '::: {.callout-note}\n![A](a.png){fig-alt="B"}\n:::', [("a.png", "B", "")]),
        ("p.Rmd", '```{r, fig.cap="A"}\nknitr::include_graphics("a.png")\n```', [("a.png", "A", "")]),
        ("p.Rmd", '```{r eval=FALSE}\nknitr::include_graphics("a.png")\n```', []),
        ("p.md", "[prism]\n![](a.png)\n[/prism]\n\n{% codeblock %}\n![](b.png)\n{% endcodeblock %}", []),
        ("p.md", "---\ntitle: a.png\t\ncover:\n  dark: b.png\n---", [("b.png", None, "front matter")]),
        (
            "p.html",
            '<picture><source srcset="a,1.png, b.png 2x"><img srcset="c.png 9w,d.png 99w" src="c.png" alt="C">',
            [(name, None, "variant") for name in ("a,1.png", "b.png", "d.png")] + [("c.png", "C", "")],
        ),
        ("p.adoc", "Cut\n---\n\n{empty}\n\nimage::a.png[A]\n\nOil\n---\n", [("a.png", "A", "")]),
    ],
)
def test_a_dialects_pictures_are_read(name, text, expected):
    assert [(photo.name, photo.alt, photo.ornament) for photo in read_page(name, text=text).pictures] == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.md", "1. Type {name} and `{{ a }}`.{: .note }{{ page.b }}\n2. Save."),
        ("p.md", "1. Type {name} and {code}`{{ a }}`.{#first}\n2. Save."),
        ("p.mdx", "1. Type \\{name\\} and `{{ a }}`.{props.b}\n2. Save."),
        ("p.html", "<ol><li>Type {name} and {{ a }}.<li>Save."),
        ("p.rst", "1. Type {name} and ``{{ a }}``.\n2. Save."),
    ],
)
def test_braces_are_text_unless_they_are_the_dialects(name, text):
    assert read_page(name, text=text).guides[0].steps[0].text == "Type {name} and {{ a }}."


LEARN = {".openpublishing.publish.config.json": "{}", "docs/docfx.json": "{}"}
DOCSIFY = {"docs/index.html": "<script>window.$docsify = {}</script>"}
CHIRPY = {"_config.yml": "theme: jekyll-theme-chirpy"}


@pytest.mark.parametrize(
    ("files", "page", "text", "shown"),
    [
        ({".obsidian/app.json": "{}"}, "notes/p.md", "![](A.png) ![](img/a.png) ![](b/a.png)", [True, True, False]),
        (LEARN, "docs/b/p.md", "![](../img/A.PNG) ![](~/img/a.png) ![](img/a.png)", [True, True, False]),
        ({"docs/docfx.json": "{}"}, "docs/p.md", "![](img/A.png)", [False]),
        (DOCSIFY, "docs/img/p.md", '![](a.png) <img src="a.png"> <img src="img/a.png">', [True, False, True]),
        (CHIRPY, "_posts/p.md", "---\nmedia_subpath: /docs/img\n---\n![](a.png)", [True]),
        ({}, "docs/p.adoc", ":imagesdir: img\n\nimage::a.png[]\n\n:imagesdir:\n\nimage::a.png[]", [True, False]),
        ({}, "docs/img/p.adoc", "Cut it.\nimage::a.png[]", [False]),
    ],
)
def test_a_link_is_resolved_as_its_site_does(root, files, page, text, shown):
    for name, content in (files | {"docs/img/a.png": "", page: text}).items():
        write(root / name, content)
    assert [bool(p.path and p.path.exists() and not p.flaw) for p in read_page(page).pictures] == shown


@pytest.mark.parametrize(
    ("name", "settings"),
    [("conf.py", "project = 'a'\nsource_suffix = '.txt'"), ("stepsight.toml", "page-endings = {'.txt' = 'rst'}")],
)
def test_settings_name_further_endings_of_pages(root, name, settings):
    write(root / name, settings)
    write(root / "index.txt", ".. image:: a.png")
    reader = Reader(settings_near(root))
    [page] = reader.files(["."], pytest.fail)
    assert reader.is_page(page) and [photo.name for photo in reader.page(page, pytest.fail).pictures] == ["a.png"]
