"""Every page and photo is accounted for."""

import pytest
from fakes import ColourModel, colour_photo
from sites import rows, run, scene, steps_page, write

from stepsight import StepsightError, check
from stepsight.checking.checker import Checker
from stepsight.formats.reading import Reader

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 1\n"


def test_links_are_checked_on_a_page_that_is_no_guide_and_at_no_step(site):
    write(site / "about.md", "# About\n\nOur workshop is by the river.\n\n![The workshop](shop.jpg)\n")
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg") + '\n<img src="star.png" width="16">\n')
    assert [(f.file, f.kind, f.photo) for f in check(".", model=None)] == [
        ("about.md", "missing", "shop.jpg"),
        ("p.md", "missing", "star.png"),
    ]


def test_the_summary_adds_up_and_verbose_names_each_thing_left_out(site):
    write(site / "d.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>')
    write(site / "about.md", "# About\n\nWe are by the river.\n\n![](a.jpg)\n\n![](https://example.org/x.jpg)\n")
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "d.svg").replace("\n", "\n\nA shelf.\n\n![](c.jpg)\n", 1))
    (site / "bad.md").write_bytes(b"\xe9\xff")
    summaries, notes = [], []
    check(".", model=ColourModel(), on_summary=summaries.append, on_passed_over=notes.append, on_error=lambda e: None)
    [sums] = summaries
    assert (sums.files, sums.guides, sums.other_pages, sums.unreadable_pages) == (3, 1, 1, 1)
    assert (sums.examined, sums.compared, sums.drawings, sums.remote) == (4, 2, 1, 1)
    places = [
        "about.md",
        "about.md:5: a.jpg",
        "about.md:7: https://example.org/x.jpg",
        "p.md:5: c.jpg",
        "p.md:23: d.svg",
    ]
    assert [note.where for note in notes] == places
    said = run("check", ".", "--no-model", "--verbose").stderr
    assert "about.md: no guide" in said and "Could not be read: 1 page." in said
    assert "no guide" not in run("check", ".", "--no-model").stderr


def test_a_swap_between_two_procedures_of_a_page_is_found_once(site):
    def found(first, second):
        parts = (("top", "red", first), ("tail", "blue", second))
        section = "## The {}\n\n1. Sand it.\n2. Paint it {}.\n\n   ![]({}.png)\n\n3. Let it dry.\n\n"
        write(site / "p.md", "# Kite\n\n" + "".join(section.format(*part) for part in parts))
        return [(f.guide, f.step, f.kind, f.other.photo) for f in check("p.md", model=ColourModel())]

    for colour in ("red", "blue"):
        colour_photo(site / f"{colour}.png", colour)
    assert found("red", "blue") == []
    assert found("blue", "red") == [("p.md", 2, "swapped", "red.png"), ("p.md#2", 2, "swapped", "blue.png")]


def test_a_run_that_examined_nothing_says_so(site):
    write(site / "p.md", steps_page(*(f"https://example.org/{n}.jpg" for n in range(3))))
    result = run("check", ".", "--no-model", "--format", "github")
    assert "NO PHOTO WAS EXAMINED" in result.stderr and "No findings" not in result.stderr
    assert result.stdout.startswith("::warning") and result.exit_code == 0


@pytest.mark.parametrize(("pointers", "listed"), [(3, 3), (40, 1)])
def test_many_lfs_pointers_are_one_line(site, pointers, listed):
    for n in range(pointers):
        write(site / f"{n}.jpg", POINTER.format(n))
        write(site / f"{n}.md", f"![]({n}.jpg)")
    write(site / "z.md", "![](gone.jpg)")
    result = run("check", ".", "--no-model", "--format", "jsonl")
    assert sorted(row["kind"] for row in rows(result)) == ["missing"] + ["unreadable"] * listed
    assert ("40 photos are Git LFS pointers" in result.stderr) == (listed == 1)


@pytest.mark.parametrize(("output", "expected"), [("github", "file=docs/p.md,"), ("sarif", '"uri": "docs/p.md"')])
def test_paths_for_a_code_host_start_at_the_repository(site, monkeypatch, output, expected):
    write(site / "docs/p.md", "![](gone.jpg)")
    for folder, path in [(site / "docs", "."), (site, "docs"), (site.parent, site / "docs/p.md")]:
        monkeypatch.chdir(folder)
        assert expected in run("check", path, "--no-model", "--format", output).stdout


def test_changed_since_checks_what_a_branch_touches(site, commit):
    for name in "abc":
        write(site / f"{name}.md", f"![]({name}.jpg)\n\n![](gone.jpg)\n")
    write(site / "d.md", "![](gone.jpg)")
    commit()
    quiet = run("check", ".", "--no-model", "--changed-since", "main")
    assert quiet.exit_code == 0 and "did not change: 4." in quiet.stderr and "warning" not in quiet.stderr
    scene(site / "a.jpg", "another")
    commit()
    (site / "b.jpg").unlink()
    write(site / "new.md", "![](gone.jpg)")
    assert {f.file for f in check(".", model=None, changed_since="main~1")} == {"a.md", "b.md", "new.md"}
    for ref in ("nowhere", "--output=x"):
        with pytest.raises(StepsightError, match="no commit"):
            check(".", model=None, changed_since=ref)


def test_a_quiet_page_is_examined_again_when_anything_that_it_rests_on_changes(site, monkeypatch):
    examined, examine = [], Checker.examination
    monkeypatch.setattr(Checker, "examination", lambda *given: examined.append(1) or examine(*given))

    def outcome(**options):
        examined.clear()
        summaries = []
        kinds = [finding.kind for finding in check(".", **{"model": None, **options}, on_summary=summaries.append)]
        return kinds, bool(examined), summaries[0].examined

    page = write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    assert [outcome(), outcome()] == [([], True, 3), ([], False, 3)]
    assert outcome(model=ColourModel())[1] and outcome(model=ColourModel())[1]
    assert outcome(select="no-alt")[0] == ["no-alt"] * 3
    kept = (site / "b.jpg").read_bytes()
    (site / "b.jpg").write_bytes((site / "a.jpg").read_bytes())
    assert [outcome(), outcome()] == [(["duplicate"], True, 3), (["duplicate"], False, 3)]
    (site / "spare.jpg").write_bytes(kept)
    assert [outcome()[1], outcome()[1]] == [True, False]
    write(site / "theme.css", "body { background: url(spare.jpg) }")
    assert outcome()[1]
    (site / "b.jpg").write_bytes(kept[:300])
    assert outcome() == outcome() == (["unreadable"], True, 3)
    (site / "b.jpg").unlink()
    assert outcome()[0] == ["missing"]
    (site / "b.jpg").write_bytes(kept)
    assert outcome() == ([], False, 3)
    write(page, steps_page("a.jpg", "b.jpg", "B.jpg"))
    assert outcome()[0] == ["missing"]


def test_a_run_that_read_no_page_fails_and_writes_nothing(site):
    write(site / "p.md", "![](gone.jpg)")
    outputs = ("--no-model", "--write-baseline", "known.json", "-o", "found.txt")
    assert run("check", ".", *outputs).exit_code == 0
    write(site / "stepsight.toml", 'exclude = ["*.md"]')
    for path in (".", "dosc"):
        result = run("check", path, *outputs)
        assert result.exit_code == 2 and ("no page was read" in result.stderr) == (path == ".")
        assert all("gone.jpg" in (site / name).read_text() for name in ("known.json", "found.txt"))


@pytest.mark.parametrize("option", ["--write-baseline", "-o"])
@pytest.mark.parametrize("checked", [".", "p.md", "q.md"])
def test_no_output_replaces_a_page(site, option, checked):
    for name in ("p.md", "q.md"):
        write(site / name, "![](gone.jpg)")
    assert run("check", checked, "--no-model", option, "p.md").exit_code == 2
    assert (site / "p.md").read_text() == "![](gone.jpg)"


def test_an_output_replaces_an_earlier_one_of_any_format(site):
    write(site / "p.md", "![](B.jpg)")
    for options in [*(("--format", name) for name in ("text", "jsonl", "github", "sarif", "html")), ("--diff",), ()]:
        assert run("check", "p.md", "--no-model", "-o", "found", *options).exit_code == 1


@pytest.mark.parametrize(("owner", "method"), [(Reader, "page"), (Checker, "check")])
def test_a_bug_on_one_page_does_not_end_the_run(site, monkeypatch, owner, method):
    real = getattr(owner, method)

    def buggy(self, page, *rest):
        return [][0] if getattr(page, "id", page).endswith("a.md") else real(self, page, *rest)

    monkeypatch.setattr(owner, method, buggy)
    for name in "ab":
        write(site / f"{name}.md", "![](gone.jpg)")
    result = run("check", ".", "--no-model")
    assert result.exit_code == 2 and result.stdout.startswith("b.md:1: missing")
    assert "a.md: not checked: unexpected IndexError" in result.stderr and "Could not be read: 1 page" in result.stderr
