import numpy as np
import pytest
from camera import project
from fakes import ColourModel
from PIL import Image, ImageDraw, ImageFont

from stepsight import Features, Photo, place
from stepsight.features.ocr.reader import has_engine, text_lines


def screen(path, *lines, size=(1800, 500)):
    picture = Image.new("RGB", size, (255, 170, 40))
    for row, line in enumerate(lines):
        ImageDraw.Draw(picture).text((40, 40 + 60 * row), line, "black", ImageFont.load_default(22))
    picture.save(path)
    return path


@pytest.fixture
def page(tmp_path):
    return project(tmp_path, "1. Open the orange form.\n2. Send it.\n")[0]


@pytest.mark.parametrize("name", ["form-{}.png", "Screenshot_20250301-10020{}.jpg"])
def test_screens_that_differ_by_one_field_are_no_burst(page, name):
    shots = [screen(page.with_name(name.format(n)), *lines) for n, lines in enumerate([["Ada"], ["Ada", "Oulu"]] * 2)]
    assert [said.repeats for said in place(page, shots, model=ColourModel())] == [None, None, *map(str, shots[:2])]


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_the_copy_of_a_screenshot_has_every_pixel(page, suffix):
    shot = screen(page.with_name(f"Screenshot{suffix}"), "Ada")
    place(page, shot, model=ColourModel(), write=True, assets=page.parent / "img")
    [copy] = page.parent.glob("img/*.png")
    assert np.array_equal(Image.open(copy), Image.open(shot))


@pytest.mark.slow
@pytest.mark.skipif(not has_engine(), reason="needs the OCR engine")
def test_redacting_covers_private_lines_in_the_copy_and_lists_them(page, caplog):
    caplog.set_level("INFO")
    lines = ["Create volume", "Owner: ada.kite@kites.fi", "Host 93.184.21.7", "Token: q7Zk2LmP9xW4bT6yR1nC8vH3"]
    shot = screen(page.with_name("Screenshot.png"), *lines, size=(700, 320))
    original, text, features = shot.read_bytes(), page.read_text(), Features()
    options = {"model": ColourModel(), "write": True, "assets": page.parent / "img"}
    place(page, shot, **options)
    place(page, shot, redact=True, **options)
    assert "in the page already, so not redacted; it shows an e-mail address" in caplog.text

    page.write_text(text)  # the plain copy is still there, and must not be linked
    place(page, shot, redact=True, **options)
    copy = page.parent / page.read_text().partition("](")[2].partition(")")[0]
    read = [line.text for line in text_lines(features.picture(Photo("", copy)), features)]
    assert [line for line in read if len(line) > 3] == ["Create volume"]
    assert "covered an e-mail address, an IP address, a key or token" in caplog.text
    assert "kites.fi" not in caplog.text and shot.read_bytes() == original
