"""Reading the words in pictures, with the real engine."""

import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from stepsight.api.demo import EXAMPLE
from stepsight.errors import StepsightError
from stepsight.features.encoder import Runtime
from stepsight.features.ocr import gate, reader, scripts
from stepsight.features.ocr.marks import marks, pen_pixels
from stepsight.features.ocr.regions import regions
from stepsight.features.ocr.styles import APART, BOLDNESS, GROUND, INK, STROKES, styles
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.store import Features
from stepsight.guide import Photo


def written(size, places):
    picture = Image.new("RGB", size, "white")
    for text, place in places.items():
        ImageDraw.Draw(picture).text(place, text, "black", ImageFont.load_default(18))
    return picture


def stored(picture, folder, features):
    picture.save(folder / "picture.png")
    return features.picture(Photo("", folder / "picture.png"))


@pytest.mark.slow
def test_lines_come_with_their_boxes_and_marks_and_are_cached(tmp_path):
    picture = written((480, 480), {"Create volume": (40, 40), "Cancel": (300, 240), "Save changes": (40, 400)})
    ImageDraw.Draw(picture).rectangle((25, 385, 190, 435), outline="red", width=3)
    features = Features()
    lines = reader.text_lines(stored(picture, tmp_path, features), features)
    assert [(line.text, line.boxed) for line in lines] == [("Create volume", 0), ("Cancel", 0), ("Save changes", 1)]
    np.testing.assert_allclose(np.array(lines[1].box) * 480, (300, 242, 356, 260), atol=8)
    np.testing.assert_allclose(np.array(lines[0].box_of(7, 13))[::2] * 480, (96, 160), atol=9)
    again = Features()
    assert reader.text_lines(stored(picture, tmp_path, again), again) == lines
    assert not again.encoded


@pytest.mark.slow
def test_a_tall_page_is_read_in_strips_and_each_line_once(tmp_path):
    places, features = {"Network": (9, 20), "Storage": (9, 203), "Backups": (9, 420), "Users": (9, 1400)}, Features()
    lines = reader.text_lines(stored(written((160, 1500), places), tmp_path, features), features)
    assert [line.text for line in lines] == list(places)
    np.testing.assert_allclose([line.box[1] * 1500 for line in lines], [y for _, y in places.values()], atol=8)


@pytest.mark.slow
@pytest.mark.parametrize("points", [13, 15])
def test_small_letters_on_a_large_screen_are_all_read(tmp_path, points):
    labels = ["Materialized lake views", "Install additional utilities", "Billing notifications", "Allow full access"]
    picture, features = Image.new("RGB", (1600, 900), "white"), Features()
    for row, label in enumerate(labels):
        ImageDraw.Draw(picture).text((60, 80 + 150 * row), label, "black", ImageFont.load_default(points))
    assert [line.text for line in reader.text_lines(stored(picture, tmp_path, features), features)] == labels


@pytest.mark.parametrize("size", [(1, 1), (6000, 2), (2, 900)])
def test_a_picture_without_text_has_no_lines(tmp_path, size):
    features = Features()
    assert reader.text_lines(stored(written(size, {}), tmp_path, features), features) == []


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_regions_are_scipys(mask):
    found = ndimage.find_objects(ndimage.label(mask)[0])
    assert sorted(regions(mask)) == sorted([across.start, down.start, across.stop, down.stop] for down, across in found)


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("Откройте Docker Desktop и нажмите кнопку", "Cyrillic"),
        ("설정을 열고 Save 버튼을 누르세요", "Hangul"),
        ("افتح الإعدادات", "Arabic"),
        ("เปิดการตั้งค่า", "Thai"),
        ("Öffnen Sie die Einstellungen, und wählen Sie Русский als Sprache", None),
        ("設定を開いて、メニューをクリックします", None),
        ("1. 2. 3.", None),
    ],
)
def test_a_script_that_is_not_read_is_named_once(text, script, caplog):
    scripts._warn.cache_clear()
    scripts.warn_if_unread(text)
    scripts.warn_if_unread(text)
    assert [message.split()[1] for message in caplog.messages] == ([script] if script else [])


@pytest.mark.slow
def test_the_scripts_that_count_as_read_are_the_recognisers():
    letters = (letter for letter in "".join(reader.OCR._engine._characters) if letter.isalpha())
    counts = Counter(unicodedata.name(letter).split()[0] for letter in letters)
    assert {name for name, count in counts.items() if count > 20} - {"FULLWIDTH", "HALFWIDTH"} == scripts.READ


def test_a_missing_engine_is_one_line(monkeypatch):
    monkeypatch.setattr(reader, "_models_folder", lambda: None)
    with pytest.raises(StepsightError, match="pip install --no-deps rapidocr"):
        reader.OcrEncoder().encode([Image.new("RGB", (9, 9))])


def with_pen(picture):
    return np.asarray(picture), pen_pixels(np.asarray(picture))


def test_a_style_has_the_colours_and_boldness_of_a_line_and_the_frame_around_it():
    picture = Image.new("RGB", (300, 300), "white")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 100, 300, 140), fill="blue")
    draw.rectangle((20, 180, 280, 260), outline="red", width=2)
    for top, ink, stroke in ((10, "black", 0), (50, "black", 1), (110, "white", 0), (210, "black", 0)):
        draw.text((100, top), "Create volume", ink, font_size=16, stroke_width=stroke)
    boxes = np.array([[98, top, 206, top + 20] for top in (10, 50, 110, 210)])
    plain, bold, chosen, framed = styles(*with_pen(picture), boxes)
    assert (plain[GROUND].tolist(), chosen[GROUND].tolist()) == ([1, 1, 1], [0, 0, 1])
    assert plain[INK].max() < 0.2 < 0.8 < chosen[INK].min()
    assert (plain[APART], chosen[APART]) == (0, 1)
    assert bold[BOLDNESS] > 1.5 * plain[BOLDNESS]
    assert framed[STROKES].min() > 0 == plain[STROKES].min()


@pytest.mark.parametrize("box", [(0, 0, 1, 1), (0, 0, 9, 9), (8, 8, 9, 9), (0, 4, 9, 5)])
def test_a_line_of_any_size_at_the_pictures_edge_has_a_style(box):
    found = styles(*with_pen(np.random.default_rng(0).integers(256, size=(9, 9, 3), dtype=np.uint8)), np.array([box]))
    assert ((found >= 0) & (found <= 1)).all()


def test_a_programs_own_blue_frame_is_no_mark_and_a_filled_button_is_highlighted():
    picture = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(picture).rectangle((10, 10, 110, 50), outline=(0, 120, 215), width=2)
    ImageDraw.Draw(picture).rectangle((10, 130, 110, 170), fill=(255, 120, 0))
    assert marks(*with_pen(picture), np.array([[20, 22, 100, 38], [20, 142, 100, 158]])).tolist() == [[0, 0], [0, 1]]


@pytest.mark.slow
@pytest.mark.network
def test_the_gate_passes_a_form_and_no_photo(tmp_path, real_models):
    form = written((640, 400), {"Settings": (20, 14), "User name": (40, 100), "Password": (40, 170), "OK": (510, 340)})
    for box in [(0, 0, 639, 48), (180, 92, 590, 128), (180, 162, 590, 198), (460, 332, 590, 368)]:
        ImageDraw.Draw(form).rectangle(box, outline="grey")
    features, encoder = Features(), PhotoEncoder(SIGLIP_2, Runtime())
    assert gate.is_screenshot(stored(form, tmp_path, features), features, encoder)
    photos = [features.picture(Photo("", file)) for file in sorted(EXAMPLE.glob("photos/*.jpg"))[:3]]
    assert not any(gate.is_screenshot(photo, features, encoder) for photo in photos)
