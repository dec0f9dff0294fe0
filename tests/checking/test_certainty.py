"""Without a build, a broken link fails a run only where that is sure."""

import subprocess

import pytest
from sites import run, write

from stepsight import check

SVG = '<svg xmlns="http://www.w3.org/2000/svg"><text>NAME</text></svg>'
MKDOCS = {"mkdocs.yml": "site_name: Shelf\ndocs_dir: ."}


@pytest.fixture
def root(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def make(root, files):
    for name, text in files.items():
        write(root / name, SVG.replace("NAME", name) if text is None else text)


def commit():
    subprocess.run(["git", "add", "-Af"], check=True)
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-qm", "a"], check=True)


def verdicts(path=".", **options):
    """How many links are sure to be broken, and how many are guessed to be."""
    sums = []
    found = check(path, model=None, on_summary=sums.append, **options)
    return tuple(sum(one.kind == "missing" for one in group) for group in (found, sums[0].doubts))


def pages(count, each, folder, links="img"):
    """Their pictures lie in `folder`, if there is one."""
    files = {f"p{p}.md": "".join(f"![]({links}/{p}-{n}.svg)\n\n" for n in range(each)) for p in range(count)}
    return files | {f"{folder}/{p}-{n}.svg": None for p in range(count) for n in range(each) if folder}


STRAY_LINK = {"a.md": "![](img/a.svg)", "media/a.svg": None}
PART = {"a.md": ":[Cut](parts/cut.md)", "parts/cut.md": "![](img/0-0.svg)"}
GENERATOR, IMG = '<meta name="generator" content="own">', '<img src="a.svg">'
UPWARDS = {"02.faq/a.md": "![](../intro/a.svg)", "01.intro/a.svg": None}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({"a.md": "![](img/a.svg)"}, (1, 0), id="no file could be meant"),
        pytest.param(STRAY_LINK, (0, 1), id="an unknown generator may find it"),
        pytest.param({"a.md": "![](a.png)", "charts/a.drawio": "<x/>"}, (0, 1), id="a build may draw it"),
        pytest.param(STRAY_LINK | MKDOCS, (1, 0), id="the generator is known"),
        pytest.param(STRAY_LINK | {"mkdocs.yml": "docs_dir: .\nplugins: [own]"}, (0, 1), id="an unknown plug-in"),
        pytest.param(STRAY_LINK | {"mkdocs.yml": "docs_dir: !ENV DOCS"}, (0, 1), id="a computed setting"),
        pytest.param(STRAY_LINK | pages(3, 4, "img"), (1, 0), id="the other links tell the rule"),
        pytest.param(UPWARDS | pages(3, 4, "img"), (0, 1), id="but not for a link that leads up"),
        pytest.param(pages(3, 4, "img") | {"a.md": "![](a.png)", "a@2x.png": ""}, (0, 1), id="a build may scale it"),
        pytest.param({"a.md": "![](a-300x200.png)", "a.png": ""}, (0, 1), id="or make a thumbnail"),
        pytest.param(MKDOCS | pages(3, 4, "media"), (0, 12), id="many fail alike"),
        pytest.param(MKDOCS | pages(3, 4, ""), (0, 12), id="all pictures come from elsewhere"),
        pytest.param(MKDOCS | pages(1, 12, ""), (12, 0), id="one page lacks its files"),
        pytest.param(MKDOCS | {"a.md": "![](out/a.svg)", ".gitignore": "out/"}, (0, 1), id="git ignores it"),
        pytest.param({"a.md": "![](art/a.svg)", ".gitmodules": "[submodule]\npath = art"}, (0, 1), id="a submodule"),
        pytest.param({"mkdocs.yml": "a: b", "docs/a.md": "A", "tests/a.md": "![](a.svg)"}, (0, 1), id="no page"),
        pytest.param({"mkdocs.yml": "a: b", "docs/a.md": "A", "README.md": "![](a.svg)"}, (1, 0), id="a README"),
        pytest.param(pages(2, 1, "img") | {"lib/vendor/x/README.md": "![](a.svg)"}, (0, 1), id="another's code"),
        pytest.param(pages(2, 1, "img") | {"views/a.html": '<img src="a.svg">'}, (0, 1), id="a template"),
        pytest.param(pages(3, 1, "img") | {"a.html": f"<html>{GENERATOR}{IMG}"}, (0, 1), id="a committed build"),
        pytest.param(pages(3, 1, "img") | {"a.html": IMG}, (0, 1), id="a piece of a page"),
        pytest.param(pages(3, 1, "img") | {"a.html": f"<html>{IMG}"}, (1, 0), id="a page in HTML"),
        pytest.param({"a.html": f"<html>{GENERATOR}{IMG}"}, (1, 0), id="the build is all there is"),
        pytest.param({"archive/a.md": "![](a.svg)"}, (1, 0), id="the archive is the site"),
        pytest.param(PART | pages(3, 4, "img"), (0, 0), id="a part goes by the page that shows it"),
    ],
)
def test_sure_or_a_guess(root, files, expected):
    make(root, files)
    assert verdicts() == expected


def test_a_verdict_is_the_same_for_a_page_alone(root):
    make(root, MKDOCS | pages(3, 4, "media"))
    assert verdicts("p1.md") == (0, 4)


def test_pictures_that_a_site_finds_by_a_rule_of_its_own_are_examined(root):
    make(root, pages(3, 4, "media/img") | {"media/img/1-1.svg": "<svg", "other/1-1.svg": None})
    [finding] = check(".", model=None)
    assert (finding.kind, finding.path) == ("unreadable", "media/img/1-1.svg") and verdicts() == (0, 12)
    assert run("check", ".", "--no-model", "--format", "html").stdout.count("<article>") == 1 + 3


@pytest.mark.parametrize(
    ("name", "text", "is_counted"),
    [
        ("contents.lr", "body:\n\n![](a.png)", True),
        ("page.txt", 'Text: <img class="wide" src="a.png">', True),
        ("main.rs", 'load("a.png");', False),
        ("main.py", '"""\n![](a.png)\n"""', False),
    ],
)
def test_a_page_with_an_ending_of_its_own_is_counted_as_unread(root, name, text, is_counted):
    make(root, {"a.md": "Hello", name: text})
    assert ("were not read" in run("check", ".", "--no-model").stderr) == is_counted


@pytest.mark.parametrize("source", ["#", "{{ url }}", "?v=2"])
def test_a_link_without_a_path_is_left_to_the_build(root, source):
    make(root, {"a.html": f'<img src="{source}">'})
    done = run("check", ".", "--no-model")
    assert done.exit_code == 0 and "1 computed address" in done.stderr


def test_a_book_in_one_file_has_its_links_checked(root, monkeypatch):
    monkeypatch.setattr("stepsight.limits.STEPS_PER_GUIDE", 3)
    make(root, {"book.md": "".join(f"{n}. Sand it.\n\n   ![](gone.svg)\n\n" for n in range(1, 5))})
    assert verdicts() == (4, 0)
    assert run("check", "book.md", "--no-model").exit_code == 2


def test_a_folder_that_was_moved_away_is_sure_however_many_links_it_breaks(root):
    make(root, MKDOCS | pages(3, 4, "img"))
    commit()
    (root / "img").rename(root / "media")
    assert verdicts() == (12, 0)


def test_the_summary_says_once_what_would_settle_it_and_counts_unread_pages(root):
    make(root, STRAY_LINK | {"b.md": "![](img/a.svg)", "c.org": "[[file:c.svg]]", "c.svg": None, "pom.xml": "<a/>"})
    done = run("check", ".", "--no-model", "--select", "unused", "--fix")
    assert (done.exit_code, done.stderr.count("--built")) == (0, 1)
    assert "were not read (--verbose says why): 1 file" in done.stderr
    assert (root / "a.md").read_text() == STRAY_LINK["a.md"]


def test_changed_settings_count_as_a_change_of_every_page(root):
    make(root, {"mkdocs.yml": "use_directory_urls: false", "docs/a.md": '<img src="a.svg">', "docs/a.svg": None})
    commit()
    write(root / "mkdocs.yml", "site_name: Shelf")
    assert verdicts(changed_since="HEAD") == (1, 0)


def test_a_tracked_page_is_read_in_an_ignored_folder(root):
    make(root, {".gitignore": "extra/", "extra/a.md": "![](a.svg)"})
    commit()
    make(root, {"extra/b.md": "![](b.svg)"})
    assert verdicts() == (1, 0)


@pytest.mark.parametrize(("name", "link"), [("b.md", "img/x.svg"), ("old/a.md", "../img/x.svg")])
def test_a_baseline_follows_a_renamed_page(root, name, link):
    make(root, {"a.md": "![](img/x.svg)"})
    check(".", model=None, write_baseline="known.json")
    make(root, {name: f"![]({link})"})
    assert verdicts(baseline="known.json") == (1, 0)  # a copy is a new fault
    (root / "a.md").unlink()
    assert verdicts(baseline="known.json") == (0, 0)
    make(root, {"z.md": "![](img/x.svg)"})
    assert verdicts(baseline="known.json") == (1, 0)


def test_git_says_why_it_refuses_a_repository(root, monkeypatch):
    make(root, {"a.md": "![](a.svg)"})
    commit()
    for name, value in {"TEST_ASSUME_DIFFERENT_OWNER": "1", "CONFIG_GLOBAL": "none", "CONFIG_NOSYSTEM": "1"}.items():
        monkeypatch.setenv(f"GIT_{name}", value)
    refused, warned = (run("check", ".", "--no-model", *options) for options in (["--changed-since", "HEAD"], []))
    assert (refused.exit_code, warned.exit_code) == (2, 1)
    assert [done.stderr.count("--add safe.directory") for done in (refused, warned)] == [1, 1]


@pytest.mark.parametrize(("beside", "expected"), [({}, (1, 0)), ({".eleventy.js": ""}, (0, 1))])
def test_a_backslash_in_a_tag_is_sure_only_where_no_generator_could_pass_it_on(root, beside, expected):
    make(root, {"p.md": '<img src="img\\a.svg">\n', "img/a.svg": None, **beside})
    assert verdicts() == expected
