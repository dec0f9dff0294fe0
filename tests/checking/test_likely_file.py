"""The file that was meant, and `--fix`."""

import subprocess

import pytest
from PIL import Image, ImageDraw, ImageFont
from sites import TEXTS, run, scene, steps_page, write

from stepsight import check


def photos(site, *names):
    for name in names:
        scene(site / name, name, size=(160, 120))


@pytest.mark.parametrize(
    ("link", "file", "fixable"),
    [
        ("img/Glue.JPG", "img/glue.jpg", True),
        ("img/glue.png", "img/glue.webp", True),
        ("img/glue-dowel.jpg", "media/glue-dowel.jpg", True),
        ("img/overview.jpg", "other/overview.jpg", False),
        ("img/3.jpg", "other/3.jpg", None),
        ("img/glue-the-dowl.jpg", "img/glue-the-dowel.jpg", False),
    ],
)
def test_a_broken_link_names_the_likely_file(site, link, file, fixable):
    photos(site, file)
    write(site / "book.toml", "[book]\nsrc = '.'")
    write(site / "p.md", steps_page("a.jpg", link, "c.jpg"))
    [finding] = check(".", model=None)
    assert (finding.kind, finding.likely_file, finding.fixable) == (
        "missing",
        None if fixable is None else file,
        bool(fixable),
    )
    assert len(check(".", model=None, fix=True)) == (not fixable)
    assert (site / "p.md").read_text() == steps_page("a.jpg", file if fixable else link, "c.jpg")


def test_git_knows_where_a_file_went(site, commit):
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    commit()
    for old, new in [("b.jpg", "x.jpg"), ("x.jpg", "my dowel (1).jpg")]:
        (site / old).rename(site / new)
        commit()
    assert check(".", model=None, fix=True) == []
    assert "![](my%20dowel%20%281%29.jpg)" in (site / "p.md").read_text()


def test_a_repeat_names_the_gap_in_the_numbering_unless_another_page_uses_it(site):
    photos(site, "wifi_1.jpg", "wifi_2.jpg", "wifi_3.jpg")
    for repeated in ("wifi_1.jpg", "wifi_3.jpg"):
        write(site / "p.md", steps_page("wifi_1.jpg", repeated, "wifi_3.jpg"))
        [finding] = check("p.md", model=None)
        assert (finding.line, finding.likely_file, finding.fixable) == (13, "wifi_2.jpg", True)
    write(site / "style.css", "body { background: url(wifi_2.jpg) }")
    assert [finding.likely_file for finding in check("p.md", model=None)] == [None]


def test_a_photo_repeated_all_down_a_page_is_a_fault_where_the_headings_have_their_own(site):
    parts = ["sound sensor", "touch pad", "relay", "joystick"]
    photos(site, "sound-sensor.jpg")
    write(site / "kit.md", "".join(f"## {part}\n\nA part of the kit.\n\n![](sound-sensor.jpg)\n\n" for part in parts))
    assert check(".", model=None) == []
    photos(site, "touch-pad.jpg")
    assert [(f.line, f.likely_file) for f in check(".", model=None)] == [(11, "touch-pad.jpg")]


@pytest.mark.parametrize(
    "texts",
    [
        [*TEXTS[:2], "Go back to the board"],
        ["Scroll down to the end of the file", "Save it", "Scroll to the end of the file in both windows"],
    ],
)
def test_the_same_screen_met_again_is_no_fault(site, texts):
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "a.jpg", texts=texts))
    assert check(".", model=None) == []


def test_a_weak_finding_is_only_worth_a_look(site):
    photos(site, "board.jpg")
    write(site / "p.md", steps_page("board.jpg", "b.jpg", "board.jpg", texts=[*TEXTS[:2], "Wax the board"]))
    result = run("check", ".", "--no-model", "--format", "html")
    assert result.exit_code == 0 and "board.jpg repeats" in result.stdout.partition("<h2>Worth a look")[2]


def test_the_diff_is_what_fix_does_and_every_other_byte_stays(site):
    page = "\ufeff# Shelf\r\n\r\nSee `B.jpg`.\r\n\r\n[![](B.jpg)](B.jpg)\r\n\r\n![][c]\r\n\r\n[c]: C.jpg"
    fixed = page.replace("(B.jpg)", "(b.jpg)").replace("C.jpg", "c.jpg").encode()
    write(site / "p.md", page)
    assert run("check", ".", "--no-model", "--fix", "--diff", "-o", "fix.patch").exit_code == 1
    assert (site / "p.md").read_bytes() == page.encode()
    subprocess.run(["git", "apply", "--whitespace=nowarn", "fix.patch"], check=True)
    assert (site / "p.md").read_bytes() == fixed
    write(site / "p.md", page)
    result = run("check", ".", "--no-model", "--fix")
    assert (result.exit_code, (site / "p.md").read_bytes()) == (0, fixed) and "Fixed: 2." in result.stderr


def test_a_result_that_starts_the_next_step_is_no_fault(site):
    write(site / "p.md", steps_page("a.jpg", "a.jpg)\n\n![](b.jpg", "c.jpg"))
    assert check(".", model=None) == []
    write(site / "p.md", steps_page("a.jpg", "a.jpg", "c.jpg"))
    assert [finding.kind for finding in check(".", model=None)] == ["duplicate"]


@pytest.mark.parametrize(("name", "tick", "repeats"), [("b.png", True, 0), ("b.jpg", False, 1), ("b.gif", False, 1)])
def test_screens_that_differ_by_a_tick_are_no_duplicates(site, name, tick, repeats):
    screen = Image.new("RGB", (1280, 800), "white")
    draw = ImageDraw.Draw(screen)
    for row in range(12):
        draw.text((340, 100 + 50 * row), f"Send me a report of kind {row}", "navy", ImageFont.load_default(18))
        draw.rectangle((300, 102 + 50 * row, 316, 118 + 50 * row), outline="black")
    screen.save(site / "a.png")
    if tick:
        draw.line((304, 210, 307, 214, 312, 206), "grey", 2)
    screen.save(site / name)
    write(site / "p.md", steps_page("a.png", name, "c.jpg"))
    assert len(check(".", model=None)) == repeats


def test_a_link_that_only_the_build_breaks_is_not_said_to_miss_itself(site):
    write(site / "mkdocs.yml", "site_name: Shelf\ndocs_dir: .")
    write(site / "p.md", '<img src="a.jpg">')
    [finding] = check(".", model=None)
    assert finding.message == "a.jpg does not lead to its file on the site that MkDocs builds."
    assert finding.repair == "Change the link to ../a.jpg."


@pytest.mark.parametrize("name", ["1.jpg", "main-menu.jpg"])
def test_another_guides_picture_is_not_taken_for_a_moved_one(site, name):
    photos(site, f"printer/images/{name}")
    write(site / "book.toml", "[book]\nsrc = '.'")
    write(site / "printer/index.md", f"![](images/{name})")
    page = write(site / "pie/index.md", f"![](images/{name})")
    assert [finding.fixable for finding in check(".", model=None, fix=True)] == [False]
    assert page.read_text() == f"![](images/{name})"
