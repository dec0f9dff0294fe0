import errno
import json
import ntpath
import os
import subprocess
from pathlib import Path

import pytest
from camera import PAGE, photos_by_step, project
from fakes import colour_photo
from PIL import Image
from typer.testing import CliRunner

from stepsight.cli import app
from stepsight.formats.part_files import Part


@pytest.fixture(autouse=True)
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return project(Path())[0]


def place(*arguments):
    return CliRunner().invoke(app, ["place", "--model", "fakes:ColourModel", *arguments], catch_exceptions=False)


def files():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def test_jsonl_names_the_guide_and_the_photos_as_they_were_given():
    rows = [json.loads(line) for line in place("./kite.md", "./roll", "--format", "jsonl").stdout.splitlines()]
    assert [(row["guide"], row["photo"], row["step"]) for row in rows] == [
        ("./kite.md", f"./roll/{name}.jpg", step) for name, step in zip("abcd", (3, 1, None, 2), strict=True)
    ]
    assert all(0.9 < row["confidence"] <= 1 for row in rows)


def test_the_table_shows_markup_in_a_name_as_text():
    Path("roll/b.jpg").rename("roll/[bold]b.jpg")
    result = place("kite.md", "roll")
    assert "Runner-up" in result.stdout
    assert "roll/[bold]b.jpg 1 Paint the top red 100%" in " ".join(result.stdout.split())


@pytest.mark.parametrize("options", [(), ("--assets", "img"), ("--assets", "roll/web"), ("--in-order",)])
def test_write_twice_is_write_once(page, options):
    originals = {file: data for file, data in files().items() if file != page}
    assert place("kite.md", "roll", "--write", *options).exit_code == 0
    once = files()
    assert once[page] != PAGE.encode() and originals.items() <= once.items()
    assert place("kite.md", "roll", "--write", *options).exit_code == 0
    assert files() == once


def test_diff_writes_nothing_and_is_the_patch_that_write_applies(page):
    page.write_text(PAGE.rstrip())
    before = files()
    patch = place("kite.md", "roll", "--diff").stdout_bytes
    assert files() == before
    subprocess.run(["git", "apply", "-p0"], input=patch, check=True)
    patched = page.read_bytes()
    page.write_bytes(before[page])
    place("kite.md", "roll", "--write")
    assert page.read_bytes() == patched
    assert photos_by_step(page) == [["b.jpg"], ["d.jpg"], ["a.jpg"]]


def test_heic_needs_assets_which_convert_it(page):
    pytest.importorskip("pillow_heif").register_heif_opener()
    Path("roll/b.jpg").unlink()
    colour_photo(Path("roll/b.HEIC"), "red", format="HEIF")
    assert "b.HEIC: browsers do not show this format; add --assets" in place("kite.md", "roll", "--write").stderr
    place("kite.md", "roll", "--write", "--assets", "img")
    [name] = photos_by_step(page)[0]
    assert name.startswith("01-paint-the-top-red-") and Image.open(f"img/{name}").format == "JPEG"


def test_a_corrupt_photo_is_reported_and_the_rest_are_written(page):
    Path("roll/d.jpg").write_bytes(Path("roll/d.jpg").read_bytes()[:300])
    Path("roll/a.mov").write_text("a video")
    result = place("kite.md", "roll", "--write")
    assert (result.exit_code, result.stderr.count("error: "), "error: roll/d.jpg: " in result.stderr) == (2, 1, True)
    assert photos_by_step(page) == [["b.jpg"], [], ["a.jpg"]]


def test_a_read_only_page_is_left_alone(page):
    page.chmod(0o444)
    before, result = files(), place("kite.md", "roll", "--write", "--assets", "img")
    assert (result.exit_code, result.stderr) == (2, "error: kite.md: read-only, so nothing was written\n")
    assert files() == before


@pytest.mark.parametrize("full_at", ["02-", "kite.md"])
def test_a_full_disk_leaves_everything_as_it_was(monkeypatch, full_at):
    before = files()

    def run_out_of_space(part):
        if full_at in part.named().name:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Part, "flush", run_out_of_space)
    result = place("kite.md", "roll", "--write", "--assets", "img")
    assert result.exit_code == 2 and result.stderr.endswith("cannot write: No space left on device\n")
    assert files() == before


def test_photos_outside_the_repository_have_to_be_copied_in(page):
    Path("site/.git").mkdir(parents=True)
    page = page.rename("site/kite.md")
    assert "outside the page's site or repository; add --assets" in place(str(page), "roll", "--write").stderr
    assert "img: outside the page's site" in place(str(page), "roll", "--write", "--assets", "img").stderr
    assert place(str(page), "roll", "--write", "--assets", "site/img").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("kite.md", "name the photos to place"),
        ("gone.md roll", "gone.md: No such file"),
        ("gone.jsonl", "gone.jsonl: No such file"),
        ("empty.md roll", "empty.md: no steps"),
        ("kite.md gone.jpg", "gone.jpg: no such photo"),
        ("roll kite.md", "give the guide first"),
        ("roll", "no guides files"),
        ("kite.md roll --assets img", "--assets goes with --write"),
        ("kite.md roll --write --assets kite.md", "not a folder"),
        ("kite.md roll --write --redact", "never in your originals; add --assets"),
        ("kite.md roll --write --box", "never your originals; add --assets"),
        ("kite.md roll --write --assets img --cover 9,0,3,5", "LEFT,TOP,RIGHT,BOTTOM"),
        ("kite.md roll --write --assets img --cover top", "LEFT,TOP,RIGHT,BOTTOM"),
        ("kite.md roll --write --everywhere", "goes with --replace"),
        ("kite.md roll --engine ray", "are for guides files"),
        ("kite.md roll --diff --format jsonl", "cannot go with"),
        ("two.jsonl roll", "holds several guides"),
        ("two.jsonl --write", "AsciiDoc and HTML only"),
        ("two.jsonl --address head:6379", "goes with --engine ray"),
        ("kite.md roll --model hasty-student", "only answers questions"),
    ],
)
def test_bad_usage_gets_one_line(arguments, message):
    Path("empty.md").write_text("")
    Path("two.jsonl").write_text('{"steps": [{"text": "red"}]}\n' * 2)
    result = place(*arguments.split())
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert message in result.stderr


def test_write_says_what_it_leaves_out_and_why():
    Path("roll/e.jpg").write_bytes(Path("roll/a.jpg").read_bytes())
    colour_photo(Path("roll/f.jpg"), "red", quality=50)
    assert place("kite.md", "roll", "--write").stderr.splitlines() == [
        "roll/c.jpg: left out, it fits no step",
        "roll/e.jpg: left out, the same picture as roll/a.jpg",
        "roll/f.jpg: left out, a spare shot of the same burst as roll/b.jpg",
        "kite.md: photos added: 3",
    ]


@pytest.mark.parametrize(
    ("link", "target", "arguments", "written"),
    [
        ("link.md", "docs/deep/kite.md", "link.md roll", "](../../roll/b.jpg)"),
        ("link", "docs/deep", "link/kite.md roll", "](../../roll/b.jpg)"),
        ("link", "docs/deep", "link/kite.md roll --assets link/img", "](img/01-"),
    ],
)
def test_links_count_from_where_a_linked_page_really_lies(page, link, target, arguments, written):
    Path("docs/deep").mkdir(parents=True)
    page = page.rename("docs/deep/kite.md")
    Path(link).symlink_to(target)
    rows = place(*arguments.split(), "--write", "--format", "jsonl").stdout.splitlines()
    assert json.loads(rows[0])["guide"] == arguments.split()[0]
    assert written in page.read_text() and Path(link).is_symlink()


@pytest.mark.skipif(not os.path.exists("/proc"), reason="only Linux allows these names")  # noqa: PTH110
@pytest.mark.parametrize("name", ["back\\slash.jpg", "latin\udce9.jpg"])
def test_one_odd_name_does_not_block_the_others(page, name):
    Path("roll/d.jpg").rename(f"roll/{name}")
    result = place("kite.md", "roll", "--write")
    assert result.exit_code == 2 and "left out, no link can spell this name" in result.stderr
    assert photos_by_step(page) == [["b.jpg"], [], ["a.jpg"]]
    assert place("kite.md", "roll", "--write", "--assets", "img").exit_code == 0
    assert all(photos_by_step(page))


def test_a_photo_on_another_drive_has_to_be_copied_in(page, monkeypatch):
    def relpath(path, start=".", real=os.path.relpath):
        return ntpath.relpath("E:/DCIM/a.jpg", "C:/docs") if "roll" in Path(path).parts else real(path, start)

    monkeypatch.setattr(os.path, "relpath", relpath)
    assert "add --assets DIR to copy it in" in place("kite.md", "roll", "--write").stderr
    assert place("kite.md", "roll", "--write", "--assets", "img").exit_code == 0
    assert all(photos_by_step(page))


def rows_of(*arguments):
    return [json.loads(line) for line in place(*arguments, "--format", "jsonl").stdout.splitlines()]


def test_a_position_is_never_published(page):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (60.0, 10.0, 5.0), 3: "E", 4: (24.0, 56.0, 1.0)}
    original = colour_photo(Path("roll/b.jpg"), "red", exif=exif).read_bytes()
    assert "roll/b.jpg: still holds its GPS position" in place("kite.md", "roll", "--write").stderr
    [copy], *others = photos_by_step(page)
    assert others == [["d.jpg"], ["a.jpg"]] and not Image.open(f"roll/{copy}").getexif()
    once = files()
    assert len(rows_of("kite.md", "roll", "--write")) == 4
    assert files() == once and once[Path("roll/b.jpg")] == original


def test_a_guess_stays_a_guess_until_its_comment_is_deleted(page):
    page.write_text("1. Paint the top red.\n2. Paint the tail red.\n3. Paint the rest blue.\n")
    arguments, mark = ("kite.md", "roll/a.jpg", "roll/b.jpg", "--write"), " <!-- stepsight: unconfirmed -->"
    first, once = rows_of(*arguments), page.read_text()
    assert once.count(mark) == 1 and f"(roll/b.jpg){mark}" in once
    again = rows_of(*arguments)
    assert again[1]["step"] == first[1]["step"] and again[1]["confidence"] < 0.7 and page.read_text() == once
    page.write_text(once.replace(mark, ""))
    assert rows_of(*arguments)[1]["confidence"] == 1


@pytest.mark.parametrize("options", [(), ("--write",)])
def test_a_procedure_is_named_as_it_is_printed(page, options):
    steps = "1. Paint the top red.\n2. Paint the tail green.\n3. Paint the rest blue.\n"
    first = f"# Toys\n\n## Kite\n\n{steps}\n## Boat\n\n"
    page.write_text(first + steps)
    rows = rows_of("kite.md#2", "roll", *options)
    assert [(row["guide"], row["step"]) for row in rows] == [("kite.md#2", step) for step in (3, 1, None, 2)]
    assert page.read_text().startswith(first) and page.read_text().count("![") == 3 * len(options)
    assert place("kite.md#3", "roll", *options).exit_code == 2
