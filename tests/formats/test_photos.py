from datetime import datetime

import numpy as np
import pytest
from fakes import colour_photo
from PIL import ExifTags, Image

from stepsight import limits
from stepsight.errors import MissingPhotoError, UnreadablePhotoError
from stepsight.formats.media.photos import capture_time, load_photo


def centre(photo):
    assert photo.mode == "RGB"
    return np.array(photo.getpixel((photo.width // 2, photo.height // 2)))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "gif", "avif", "heic"])
def test_each_format_loads_whatever_its_name_says(tmp_path, suffix):
    import pillow_heif

    pillow_heif.register_heif_opener()
    file = colour_photo(tmp_path / f"a.{suffix}", (220, 30, 30)).rename(tmp_path / "A.JPEG")
    assert centre(load_photo(file)) == pytest.approx([220, 30, 30], abs=6)


@pytest.mark.parametrize(
    ("mode", "value", "suffix", "expected"),
    [
        ("L", 90, "jpg", [90, 90, 90]),
        ("I;16", 90 * 256, "png", [90, 90, 90]),
        ("CMYK", (255, 0, 0, 0), "jpg", [0, 255, 255]),
        ("RGBA", (0, 0, 0, 0), "png", [255, 255, 255]),
        ("LA", (0, 128), "png", [127, 127, 127]),
    ],
)
def test_each_colour_mode_becomes_rgb_on_white(tmp_path, mode, value, suffix, expected):
    Image.new(mode, (16, 16), value).save(tmp_path / f"a.{suffix}")
    assert centre(load_photo(tmp_path / f"a.{suffix}")) == pytest.approx(expected, abs=2)


def test_exif_turns_the_photo_and_gives_its_time(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {ExifTags.Base.DateTimeOriginal: "2024:05:06 07:08:09", ExifTags.Base.SubsecTimeOriginal: "25"}
    )
    file = colour_photo(tmp_path / "a.jpg", "red", (1600, 800), exif=exif)
    assert load_photo(file).size == (800, 1600)
    assert load_photo(file, at_least=200).size == (200, 400)
    assert capture_time(file) == datetime(2024, 5, 6, 7, 8, 9, 250_000)
    assert capture_time(colour_photo(tmp_path / "b.jpg", "red")) is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty file"), (b"hello", "not a photo"), (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS")],
)
def test_what_is_no_photo_is_named(tmp_path, content, cause):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(UnreadablePhotoError, match=rf"a\.jpg: .*{cause}"):
        load_photo(tmp_path / "a.jpg")


def test_missing_truncated_and_huge_photos(tmp_path, monkeypatch):
    with pytest.raises(MissingPhotoError):
        load_photo(tmp_path / "none.jpg")
    file = tmp_path / "noise.jpg"
    Image.effect_noise((200, 200), 60).save(file)
    file.write_bytes(file.read_bytes()[:3000])
    with pytest.raises(UnreadablePhotoError, match="damaged"):
        load_photo(file)
    monkeypatch.setattr(limits, "PHOTO_PIXELS", 1000)
    with pytest.raises(UnreadablePhotoError, match="200 x 200, over the limit"):
        load_photo(file)
