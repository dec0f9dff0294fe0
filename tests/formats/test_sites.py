"""Folders of pages: which are read, where their photos lie, and what bad ones do."""

import os
import subprocess
import sys

import pytest
from fakes import colour_photo
from sites import EXPECTED, TEXTS, rows, run, scene, steps_page, write

from stepsight import limits
from stepsight.formats.pages.page import read_page
from stepsight.formats.reading import Reader, read_guides

GUIDE = steps_page("a.jpg", "b.jpg", "c.jpg")


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    (tmp_path / "site/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "site")
    return tmp_path / "site"


def read(*paths):
    errors = []
    return list(read_guides(paths, errors.append)), list(map(str, errors))


def test_a_folder_gives_its_guides_only(site):
    for name in ("docs/a.md", "docs/deep/B.MD", "build/a.md", "docs/draft.md", ".cache/a.md", "node_modules/a.md"):
        write(site / name, GUIDE)
    write(site / ".gitignore", "build/\ndraft.md\n")
    write(site / "docs/deep/.gitignore", "!draft.md\n")
    write(site / "docs/deep/draft.md", GUIDE)
    write(site / "docs/empty.md", "")
    write(site / "docs/reference.md", "This is the name of a part.\n\n" * (limits.STEPS_PER_GUIDE + 1))
    write(site / "docs/news.md", "# News\n\n## 1.2.0 - 2024-05-01\n\nFixed it.\n\n## 1.1.0 - 2024-01-01\n\nBroke it.\n")
    write(site / "docs/terms.md", "# Terms\n\n1. This is the site of the club.\n2. The photos are ours.\n")
    write(site / "docs/team.md", "".join(f"## {n}\n\n{n} is the best of the team.\n\n![]({n}.jpg)\n\n" for n in "ABC"))
    for folder in (".", "docs"):
        guides, errors = read(folder)
        assert ([g.id for g in guides], errors) == (["docs/a.md", "docs/deep/B.MD", "docs/deep/draft.md"], [])


@pytest.mark.parametrize(
    ("written", "lies_at"),
    [
        ("my%20photo.jpg", "docs/build/my photo.jpg"),
        ("my photo (1).JPG", "docs/build/my photo (1).JPG"),
        ("<my photo.jpg>", "docs/build/my photo.jpg"),
        ('a.jpg?width=500#x "Title"', "docs/build/a.jpg"),
        ("../img/a.jpg", "docs/build/img/a.jpg"),
        ("../../img/a.jpg", "static/img/a.jpg"),
        ("/img/a.jpg", "docs/img/a.jpg"),
        ("/img/a.jpg", "static/img/a.jpg"),
        ("/docs/a.jpg", "docs/a.jpg"),
        ("/project/img/a.jpg", "docs/img/a.jpg"),
        ("@site/static/a.jpg", "static/a.jpg"),
        ("{{ site.url }}{{ site.baseurl }}/assets/a.jpg", "assets/a.jpg"),
        ("{{ page.pictures }}/a.jpg", "assets/shelf/a.jpg"),
        ("{% link assets/a.jpg %}", "assets/a.jpg"),
        ("https://github.com/club/shelf/blob/main/img/a.jpg?raw=true", "img/a.jpg"),
        ("https://raw.githubusercontent.com/club/shelf/main/img/a.jpg", "img/a.jpg"),
        ("https://club.github.io/shelf/img/a.jpg", "docs/img/a.jpg"),
        ("../../raw/main/img/a.jpg", "img/a.jpg"),
    ],
)
def test_a_photo_is_found_however_it_is_named(site, written, lies_at):
    colour_photo(site / lies_at, "red", format="JPEG")
    write(site / "docs/build/shelf.md", f"Sand it.\n\n![]({written})\n")
    [(_, photo)] = read("docs/build/shelf.md")[0][0].placed_photos
    assert (photo.path.as_posix(), photo.flaw) == (lies_at, "")


def test_wiki_links_and_components_find_the_nearest_file_of_that_name(site):
    for name in ("other/a b.png", "docs/attachments/a b.png", "images/c.png"):
        colour_photo(site / name, "red")
    write(site / "docs/p.md", 'Sand it.\n\n![[a b.png]]\n\n{% include image.html file="c.png" %}\n')
    paths = [photo.path.as_posix() for _, photo in read("docs/p.md")[0][0].placed_photos]
    assert paths == ["docs/attachments/a b.png", "images/c.png"]


@pytest.mark.parametrize("ignores_case", [False, True])
def test_wrong_letter_case_is_reported_on_any_disk(site, monkeypatch, ignores_case):
    colour_photo(site / "img/Board.jpg", "red")
    write(site / "p.md", steps_page("img/Board.jpg", "img/board.jpg", "IMG/Board.jpg"))
    if ignores_case:  # as on macOS and Windows, where each spelling opens the file
        for name in ("stat", "lstat", "listdir"):
            monkeypatch.setattr(os, name, ignoring_case(getattr(os, name)))
        assert os.stat("IMG/board.jpg")  # noqa: PTH116
    right, *wrong = read_page("p.md").pictures
    assert not right.flaw and [("is spelled" in p.flaw, p.repair) for p in wrong] == [(True, "img/Board.jpg")] * 2


def ignoring_case(function):
    return lambda path, **options: function(str(path).replace("IMG", "img").replace("board.", "Board."), **options)


@pytest.mark.parametrize(
    ("markup", "names"),
    [
        ('{{< gallery dir="/img/build/" >}}', ["2.jpg", "10.png"]),
        ('{% include image-gallery.html folder="img/build" %}', ["2.jpg", "10.png"]),
        ('{{< gallery match="img/build/*.png" >}}', ["10.png"]),
    ],
)
def test_a_gallery_shows_its_folder(site, markup, names):
    for name in ("10.png", "2.jpg", "notes.txt", ".hidden.jpg"):
        write(site / "static/img/build" / name, "")
    assert [photo.path.name for photo in read_page("p.md", text=f"Sand it.\n\n{markup}").pictures] == names
    [lost] = read_page("p.md", text=markup.replace("build", "gone")).pictures
    assert "no folder" in lost.flaw


@pytest.mark.parametrize(
    ("config", "settings", "page", "top"),
    [
        ("mkdocs.yml", "exclude_docs: |\n  [z-a]\n  old/", "docs/old/a.md", ""),
        (".vitepress/config.mts", "export default { srcExclude: ['**/old/**', 'x/**'], }", "docs/old/a.md", ""),
        ("conf.py", "project = 'a'\nexclude_patterns = ['old']", "old/a.rst", ""),
        ("hugo.toml", "title = 'a'", "content/a.md", "+++\ndraft = true\n+++\n"),
        ("docusaurus.config.js", "", "docs/a.md", "---\ndraft: true\n---\n"),
        ("_config.yml", "title: a", "a.md", "---\npublished: false\n---\n"),
        ("book.toml", "", "src/a.md", ""),
    ],
)
def test_a_page_that_is_not_published_is_passed_over_unless_another_includes_it(site, config, settings, page, top):
    write(site / config, settings)
    write(site / "src/SUMMARY.md", "[Home](index.md)")
    write(site / page, f"{top}Sand it.")
    reader = Reader()
    assert page not in reader.files(["."], pytest.fail) and page in dict(reader.passed_over)
    assert Reader().files([page], pytest.fail) == [page]
    write(site / "src/index.md", f"{{{{#include ../{page}}}}}")
    assert page in Reader().files(["."], pytest.fail)


def test_no_photo_outside_the_site_is_opened(site):
    secret = colour_photo(site.parent / "secret.jpg", "red")
    (site / "link.jpg").symlink_to(secret)
    write(site / "p.md", steps_page("../secret.jpg", "link.jpg", f"file://{secret}"))
    photos = [photo for _, photo in read(".")[0][0].placed_photos]
    assert [(photo.path, bool(photo.flaw)) for photo in photos] == [(None, True)] * 3


def test_links_are_followed_inside_the_site_only(site, caplog):
    write(site / "docs/a.md", GUIDE)
    (site / "docs/index.md").symlink_to(write(site / "README.md", GUIDE))
    (site / "docs/again.md").symlink_to("a.md")
    (site / "docs/loop").symlink_to(".")
    (site / "docs/self.md").symlink_to("self.md")
    (site / "docs/out.md").symlink_to(write(site.parent / "out.md", GUIDE))
    guides, errors = read("docs")
    assert [guide.id for guide in guides] == ["docs/a.md", "docs/index.md"]
    assert not errors and [said.split(":")[0] for said in caplog.messages] == [
        "docs/loop",
        "docs/out.md",
        "docs/self.md",
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause", "still_read"),
    [
        ("p.md", f"---\ntitle: [open\n---\n{GUIDE}", "broken front matter", True),
        ("p.md", f"+++\ntitle = \n+++\n{GUIDE}", "broken front matter", True),
        ("p.md", f'<script type="application/ld+json">{{"a": }}</script>\n\n{GUIDE}', "p.md:1: broken JSON-LD", True),
        ("p.md", f"<!-- stepsight: ignore dupe -->\n{GUIDE}", "p.md:1: after `stepsight: ignore`", True),
        ("p.jsonld", "[" * 100_000, "nested too deeply", False),
        ("p.md", "x" * (limits.PAGE_BYTES + 1), "over the limit", False),
        ("p.md", ">" * 5000 + " a", "nest", False),
        ("p.md", "[" * 5000 + "]" * 5000, "nest", False),
        ("p.html", "<div>" * 5000, "nest", False),
        ("p.rst", "".join(f"{' ' * n}a\n\n" for n in range(500)), "nest", False),
    ],
    ids=range(10),
)
def test_a_bad_page_is_reported_and_the_run_goes_on(site, name, text, cause, still_read):
    write(site / name, text)
    write(site / "z.md", GUIDE)
    guides, [error, *_] = read(name, "z.md")
    assert error.startswith(name) and cause in error
    assert [guide.id for guide in guides] == [name] * still_read + ["z.md"]


@pytest.mark.parametrize(
    ("files", "fails"),
    [
        ({"p.md": "---\ntitle: [open\n---\nSand it."}, False),
        ({"p.md": "---\ntitle: {{ title }}\n---\n"}, False),
        ({"p.md": "\0a" * 50}, True),
        ({"p.docx": "locked"}, False),
        ({"mkdocs.yml": "docs_dir: docs", "docs/a.md": GUIDE, "tests/p.md": "\0a" * 50}, False),
        ({"mkdocs.yml": "docs_dir: docs", "docs/p.md": "\0a" * 50}, True),
    ],
)
def test_in_a_folder_only_a_page_of_the_site_that_cannot_be_read_is_an_error(site, caplog, files, fails):
    for name, text in (files | {"z.md": GUIDE}).items():
        write(site / name, text)
    errors = read(".")[1]
    assert (len(errors), len(caplog.messages)) == (fails, not fails)


def test_reading_includes_and_runs_nothing(site):
    write(site / "secret.txt", "SECRET")
    directives = [
        ".. include:: secret.txt",
        ".. raw:: html\n   :file: secret.txt",
        ".. csv-table::\n   :file: secret.txt",
    ]
    cell = "+-------------------------+\n| .. include:: secret.txt |\n+-------------------------+"
    write(site / "a.rst", "\n\n".join(["Sand it.", *directives, cell]))
    write(site / "b.md", '---\nx: !!python/object/apply:os.mkdir [ran]\n---\nSand it.\n\n{% include "secret.txt" %}\n')
    guides, errors = read("a.rst", "b.md")
    assert (len(guides), errors) == (2, [])
    assert "SECRET" not in repr(guides) and not (site / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize("theme", ["mkdocs", "readthedocs"])
def test_the_html_that_mkdocs_builds_reads_as_its_source(site, theme):
    steps = (
        f"## Step {n}\n\n!!! note\n    {text}.\n\n![](../img/{photos[0]})\n"
        for n, (text, photos) in enumerate(EXPECTED, 1)
    )
    write(site / "docs/build/shelf.md", "# Shelf\n\n" + "\n".join(steps))
    write(site / "docs/index.md", "# Home\n\nThis is the site of the club.\n")
    write(
        site / "mkdocs.yml",
        f"site_name: Club\ntheme: {theme}\nmarkdown_extensions: [admonition, toc: {{permalink: true}}]\n",
    )
    for letter in "abc":
        scene(site / f"docs/img/{letter}.jpg", letter)
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--quiet", "-d", "built"], check=True)
    ([source], _), ([built], errors) = read("docs"), read("built")
    assert (built.id, built.title, errors) == ("built/build/shelf/index.html", "Shelf", [])
    for ours, theirs, text in zip(source.steps, built.steps, TEXTS, strict=True):
        assert ours.title == theirs.title and text in theirs.text
        assert [photo.path.read_bytes() for photo in ours.photos] == [
            photo.path.read_bytes() for photo in theirs.photos
        ]


def test_the_alignment_settles_what_the_markup_leaves_open(site):
    def page(colours):
        for n, colour in enumerate(colours):
            colour_photo(site / f"{n}.png", colour)
        paragraphs = [f"Paint the first part {colour}." for colour in ("red", "green", "blue", "yellow")]
        write(
            site / "p.md",
            "".join(f"{text}\n\n![]({n}.png)\n\n" for n, text in enumerate(paragraphs[:3])) + paragraphs[3],
        )

    def first_pictured(*options):
        [guide] = rows(run("read", "p.md", "--format", "jsonl", "--model", "fakes:ColourModel", *options))
        return next(step["text"] for step in guide["steps"] if step["images"])

    page(["red", "green", "blue"])
    assert "red" in first_pictured()
    assert "green" in first_pictured("--photos-stand", "before")
    page(["green", "blue", "yellow"])
    assert "green" in first_pictured()
    assert run("check", "p.md", "--model", "fakes:ColourModel").exit_code == 0
    assert "red" in first_pictured("--no-model")
    write(site / "p.md", "<!-- stepsight: photos after -->\n" + (site / "p.md").read_text())
    assert "red" in first_pictured()


def test_a_theme_whose_name_is_too_long_for_a_folder_is_just_absent(site):
    write(site / "hugo.toml", f"title = 'a'\ntheme = '{'t' * 300}'\n")
    write(site / "content/a.md", GUIDE)
    (site / "themes").mkdir()
    guides, errors = read(site)
    assert (len(guides), errors) == (1, [])
