import io
from pathlib import Path

import pytest
from PIL import Image

from stepsight.features.ocr.reader import TextLine
from stepsight.formats.media.retouch import Retouch
from stepsight.guide import Photo, Step
from stepsight.placing.assets import Addition, Assets
from stepsight.placing.framing import control_boxes, crop_box

SIZE = (1920, 1080)


def line(text, x, y, **marks):
    return TextLine(text, (x, y, x + 0.08, y + 0.02), 1.0, **marks)


def holds(outer, inner):
    return outer[0] <= inner[0] and outer[1] <= inner[1] and outer[2] >= inner[2] and outer[3] >= inner[3]


@pytest.mark.parametrize(
    "step", [Step(text="Click Add users.", terms=("Add users",)), Step(text="Click Add users now.")]
)
def test_the_named_control_is_boxed_and_kept_by_the_crop(step):
    lines = [line("Home", 0.1, 0.1), button := line("+ Add user", 0.9, 0.9), line("Add users to a group", 0.5, 0.7)]
    [box], crop = control_boxes(step, lines, SIZE), crop_box(step, lines, SIZE)
    assert holds(box, button.box) and holds(crop, box) and holds(crop, lines[2].box) and not holds(crop, lines[0].box)
    assert holds((0, 0, 1, 1), crop)


def test_a_box_that_could_be_wrong_or_a_second_one_is_left_out():
    step, title = Step(text="Click Save.", terms=("Save",)), line("Save", 0.1, 0.1)
    assert not control_boxes(step, [title, line("Save", 0.5, 0.5)], SIZE)
    assert not control_boxes(step, [title, line("Name", 0.5, 0.5, boxed=1)], SIZE)
    [box] = control_boxes(step, [title, button := line("Save", 0.5, 0.5, highlighted=0.5)], SIZE)
    assert holds(box, button.box)
    assert crop_box(step, [line("Open", 0.1, 0.1)], SIZE) is None


@pytest.mark.parametrize(("kind", "suffix"), [("GIF", ".gif"), ("PNG", ".webp"), ("WEBP", ".webp")])
def test_an_animation_keeps_its_frames_and_each_is_covered_and_cropped(tmp_path, kind, suffix):
    first, second = (Image.new("RGB", (200, 100), colour) for colour in ("red", "blue"))
    first.save(file := tmp_path / "a", kind, save_all=True, append_images=[second], duration=[100, 700], loop=0)
    assets = Assets(Path(), cover=[(0, 0, 50, 100)])
    new = assets.retouched(Addition(0, Photo("a", file), "0" * 8, True, retouch=Retouch((0, 0, 0.5, 1))), Step())
    path = assets.path(new, 1, "")
    copy = Image.open(io.BytesIO(assets.copy(new, path)))
    assert (path.suffix, copy.n_frames, copy.size, copy.info["loop"]) == (suffix, 2, (100, 100), 0)
    for frame, (channel, lasts) in enumerate([(0, 100), (2, 700)]):
        copy.seek(frame)
        covered, shown = (copy.convert("RGB").getpixel((x, 50)) for x in (20, 80))
        assert max(covered) < 20 and shown[channel] > 230 and copy.info["duration"] == lasts
