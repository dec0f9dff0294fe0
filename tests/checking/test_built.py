"""`check SOURCES --built DIR`, on what generators of no known make have built."""

import random
import shutil
import subprocess

import pytest
from sites import TEXTS, rows, run, scene, write

from stepsight import check

MARKDOWN = "# Shelf\n\n" + "".join(
    f"{n}. {t}.\n\n   ![](@media/{p}.png)\n\n" for n, t, p in zip("123", TEXTS, "abc", strict=True)
)
ORG = "* Shelf\n\n" + "".join(f"- {t}.\n\n  [[file:media/{p}.png]]\n\n" for t, p in zip(TEXTS, "abc", strict=True))


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    write(tmp_path / ".gitignore", "out/")
    for name in "abc":
        scene(tmp_path / f"assets/{name}.png", name, (120, 90))
    (tmp_path / "out").mkdir()
    shutil.copytree(tmp_path / "assets", tmp_path / "out/media")
    return tmp_path


def built(root, *addresses, at="shelf/index.html", head="", texts=TEXTS):
    items = "".join(f'<li>{text}.<img src="{address}"></li>' for text, address in zip(texts, addresses, strict=True))
    frame = '<nav><img src="/gone-logo.png">Shelf Home</nav>'
    write(root / "out" / at, f"<!doctype html>{head}{frame}<main><h1>Shelf</h1><ol>{items}</ol></main>")


def found(*paths, **options):
    return [(f.kind, f.file, f.line, f.photo) for f in check(list(paths), built="out", model=None, **options)]


def commit():
    subprocess.run(["git", "add", "-A"], check=True)
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-qm", "a"], check=True)


@pytest.mark.parametrize(
    ("source", "text", "name"), [("p/one.md", MARKDOWN, "@media/b.png"), ("p/one.org", ORG, "media/b.png")]
)
@pytest.mark.parametrize("address", ["/gone/b.png", "../media/b.3fa9c1.webp", "/x/9f8e7d.png", "/i?url=%2Fb.png&w=64"])
def test_a_finding_is_led_back_to_its_source(root, source, text, name, address):
    write(root / source, text)
    write(root / "p/other.md", "# Other\n\nThis page is about something else.\n")
    built(root, "/media/a.png", address, "../media/c.png")
    assert found("p") == found(source) == [("missing", source, 9, name)]


def test_with_only_a_build_its_page_is_named(root):
    built(root, "/media/a.png", "/media/gone.png", "/media/c.png")
    done = run("check", "--built", "out", "--no-model", "--format", "jsonl")
    assert [(row["file"], row["photo"]) for row in rows(done)] == [("out/shelf/index.html", "/media/gone.png")]


def test_other_kinds_name_the_source_and_its_files(root):
    write(root / "p/one.md", MARKDOWN.replace("/b.", "/a."))
    built(root, "/media/a.png", "/media/a.png", "/media/c.png")
    [repeat] = check("p", built="out", model=None, threshold=0.2)
    assert (repeat.kind, repeat.line, repeat.other.line, repeat.path) == ("duplicate", 9, 5, "assets/a.png")


@pytest.mark.parametrize(
    "head", ['<link rel="canonical" href="https://example.org/wood/shelf/">', '<script src="/wood/js/a.js"></script>']
)
def test_the_build_tells_the_path_that_it_is_served_under(root, head):
    write(root / "p/one.md", MARKDOWN)
    write(root / "out/js/a.js", "")
    built(root, "/wood/media/a.png", "/media/b.png", "/another-site/c.png", head=head)
    assert [line for _, _, line, _ in found("p")] == [9]


def test_of_pages_with_the_same_words_the_path_tells_the_source(root):
    for version in ("v1", "v2", "v3"):
        write(root / f"p/{version}/shelf.md", MARKDOWN)
        second = "/gone/b.png" if version == "v2" else "/media/b.png"
        built(root, "/media/a.png", second, "/media/c.png", at=f"{version}/shelf/index.html")
    assert found("p") == [("missing", "p/v2/shelf.md", 9, "@media/b.png")]
    assert found("p/v1") == []


def test_an_included_part_is_named_once_however_many_pages_show_it(root):
    write(root / "p/parts/glue.inc", f"{TEXTS[1]}.\n\n![](@media/b.png)\n")
    for name in ("shelf", "rack"):
        write(root / f"p/{name}.md", MARKDOWN.replace(f"{TEXTS[1]}.\n\n   ![](@media/b.png)", "<<glue>>"))
        built(root, "/media/a.png", "/gone/b.png", "/media/c.png", at=f"{name}.html")
    assert found("p") == [("missing", "p/parts/glue.inc", 3, "@media/b.png")]


@pytest.mark.parametrize(("left", "is_sure"), [("![](@media/b.png)", True), ("", False)])
def test_a_picture_that_the_build_leaves_out(root, left, is_sure):
    write(root / "p/one.md", MARKDOWN)
    built(root, "/media/a.png", "B", "/media/c.png")
    page = root / "out/shelf/index.html"
    write(page, page.read_text().replace('<img src="B">', left))
    assert [line for _, _, line, _ in found("p")] == [9] * is_sure
    assert [line for _, _, line, _ in found("p", threshold=0.2)] == [9]


@pytest.mark.parametrize(("source", "text"), [("p/one.md", MARKDOWN), ("p/one.org", ORG)])
def test_fix_ignores_and_baselines_work_through_a_build(root, source, text):
    page = write(root / source, text.replace("b.png", "B.png"))
    built(root, "/media/a.png", "/media/B.png", "/media/c.png")
    assert len(found("p", write_baseline="known.json")) == 1 and found("p", baseline="known.json") == []
    assert found("p", fix=True) == [] and page.read_text() == text
    write(
        page,
        text.replace("b.png)", "B.png) <!-- stepsight: ignore -->").replace("b.png]]", "B.png]] # stepsight: ignore"),
    )
    assert found("p") == []


def test_changed_since_works_through_a_build(root):
    write(root / "p/one.md", MARKDOWN)
    built(root, "/media/a.png", "/gone/b.png", "/media/c.png")
    commit()
    assert found("p", changed_since="HEAD") == []
    (root / "assets/b.png").unlink()
    assert len(found("p", changed_since="HEAD")) == 1


def test_a_build_that_is_not_of_these_sources_is_refused(root):
    write(root / "p/one.md", "# Pie\n\nPeel the apples.\n\n![](pie.png)")
    for folder, cause in (("none", "must be a folder"), ("out", "no HTML pages")):
        done = run("check", "p", "--built", folder, "--no-model")
        assert done.exit_code == 2 and cause in done.stderr
    built(root, "/media/a.png", "/media/b.png", "/media/c.png")
    done = run("check", "p/one.md", "--built", "out", "--no-model")
    assert done.exit_code == 2 and "no page of this build is made from" in done.stderr


@pytest.mark.parametrize("seed", range(5))
def test_renamed_pictures_are_traced_by_the_words_around_them(root, seed):
    chance = random.Random(seed)
    words = ["sand", "glue", "the", "board", "dowel", "hook", "red", "twice", "gently", "oil", "saw", "edge"]
    texts = [" ".join(chance.choices(words, k=8)) for _ in range(20)]
    write(root / "p/one.tex", "".join(f"{text}.\n\\pic{{{chance.choice('abc')}.png}}\n" for text in texts))
    broken = sorted(chance.sample(range(20), 4))
    for n in set(range(20)) - set(broken):
        scene(root / f"out/h/x{n}y.png", n, (60, 45))
    built(root, *(f"/h/x{n}y.png" for n in range(20)), texts=texts)
    assert [line for kind, _, line, _ in found("p") if kind == "missing"] == [2 * n + 2 for n in broken]
