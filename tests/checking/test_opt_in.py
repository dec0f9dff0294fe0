"""The findings that only `--select` turns on."""

import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont
from sites import TEXTS, run, scene, steps_page, write

from stepsight import check
from stepsight.features.ocr.reader import has_engine


def selected(kind, path="."):
    assert check(path, model=None) == []
    return [finding for finding in check(path, model=None, select=kind) if finding.kind == kind]


def test_unused(site):
    for name in ("one/1.jpg", "two/1.jpg", "my logo.png", "ogo.png", "big.jpg", "favicon.png"):
        scene(site / name, name, size=(64, 48))
    write(site / "p.md", steps_page("a.jpg", "one/1.jpg", "my%20logo.png") + "\n[Larger](big.jpg)\n")
    write(site / "site.yml", "cover: /b.jpg")
    write(site / "stepsight.toml", '[ignore-files]\n"c*" = ["unused"]')
    assert [finding.path for finding in selected("unused")] == ["ogo.png", "two/1.jpg"]
    assert check("p.md", model=None, select="unused") == []


@pytest.mark.parametrize("fix", [False, True])
def test_the_file_that_a_link_was_meant_to_name_is_not_unused(site, fix):
    write(site / "p.md", "![](a.jpg)\n\n![](b.png)\n")
    found = check(".", model=None, select="unused", fix=fix)
    assert [finding.photo for finding in found if finding.kind == "unused"] == ["c.jpg"]
    assert ("b.jpg" in (site / "p.md").read_text()) == fix


def test_no_alt(site):
    alts = ["", "image", "a.jpg", "A sanded board"]
    for n in range(4):
        scene(site / f"{n}.jpg", n, size=(64, 48))
    write(site / "p.md", "".join(f"![{alt}]({n}.jpg)\n\n" for n, alt in enumerate(alts)))
    assert [finding.photo for finding in selected("no-alt")] == ["0.jpg", "1.jpg", "2.jpg"]


def test_oversized_and_selecting_in_the_settings(site):
    scene(site / "big.png", "big", size=(2400, 1800))
    write(site / "p.md", steps_page("a.jpg", "big.png", "c.jpg"))
    assert selected("oversized") == []
    write(site / "stepsight.toml", 'select = ["oversized"]\nmax-kilobytes = 50')
    [finding] = check(".", model=None)
    assert finding.photo == "big.png" and "2400 x 1800" in finding.message and "2000 pixels" in finding.repair


def test_location_is_reported_and_not_repeated(site):
    for name, degrees in [("a.jpg", 61), ("b.jpg", 0)]:
        exif = Image.Exif()
        exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (degrees, 0, 0), ExifTags.GPS.GPSLongitude: (0, 0, 0)}
        scene(site / name, name, exif=exif)
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    [finding] = selected("location")
    assert finding.photo == "a.jpg" and "61" not in repr(finding)


def test_stale_until_the_picture_is_taken_again(site, commit):
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    commit()
    texts = [f"{TEXTS[0]} with fine paper, along the grain", "Weld two steel brackets together", TEXTS[2]]
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg", texts=texts))
    commit()
    [finding] = selected("stale")
    assert finding.photo == "b.jpg" and "2024-01-01" in finding.message and TEXTS[1] in finding.evidence[0]
    scene(site / "b.jpg", "brackets")
    assert selected("stale") == []


@pytest.mark.parametrize(("kinds", "status"), [("No-Alt, unused", 1), ("location", 0), ("dupes", 2)])
def test_select_takes_lists(site, kinds, status):
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    assert run("check", ".", "--no-model", "--select", kinds).exit_code == status


def screenshot(path, *labels):
    """The last label stands on a button."""
    image, font = Image.new("RGB", (640, 300), "white"), ImageFont.load_default(22)
    draw = ImageDraw.Draw(image)
    draw.rectangle((30, 50 * len(labels) - 12, 260, 50 * len(labels) + 36), "#1060d0")
    for row, label in enumerate(labels, 1):
        draw.text((50, 50 * row), label, "white" if row == len(labels) else "black", font)
    image.save(path)


needs_ocr = pytest.mark.skipif(not has_engine(), reason="the OCR engine has no build for this system")


@needs_ocr
@pytest.mark.slow
def test_private_data_is_reported_and_never_shown(site):
    screenshot(site / "form.png", "jo.bloggs@fastmail.com", "Save")
    screenshot(site / "router.png", "192.168.1.20", "admin@example.org", "Save")
    write(site / "p.md", "![](form.png)\n\n![](router.png)\n")
    [finding] = selected("private")
    assert finding.message == "form.png seems to show an e-mail address (top left)."
    report = run("check", ".", "--no-model", "--select", "private", "--format", "html").stdout
    assert "form.png seems" in report and "bloggs" not in report and "<img" not in report
    write(site / "q.md", "![](./FORM.png)\n")  # its likely file is the private one
    run("check", "p.md", "--no-model", "--select", "private", "--write-baseline", "known.json")
    for options in ((), ("--baseline", "known.json")):
        report = run("check", ".", "--no-model", "--select", "private", "--format", "html", *options).stdout
        assert "probably meant" in report and "<img" not in report
