import io
from datetime import datetime

import pytest
from camera import exif
from fakes import colour_photo
from PIL import ExifTags, Image

from stepsight.errors import InputError
from stepsight.formats.media.assets import asset_name, mark_in, web_copy
from stepsight.formats.media.camera_roll import gather_photos, in_capture_order, time_in_name


def order(folder):
    return [photo.path.stem for photo in in_capture_order(gather_photos([str(folder)]))]


def test_videos_sidecars_and_hidden_files_are_left_out(tmp_path, caplog):
    caplog.set_level("INFO")
    for name in ("IMG_10.JPG", "img_9.jpg", "day 2/a.png", "._IMG_10.JPG", ".thumbnails/a.jpg"):
        colour_photo(tmp_path / name, "red")
    for name in ("IMG_10.MOV", "IMG_10.AAE", "img_9.jpg.json"):
        (tmp_path / name).write_text("x")
    photos = gather_photos([str(tmp_path), str(tmp_path / "img_9.jpg")])
    assert [photo.path.name for photo in photos] == ["img_9.jpg", "IMG_10.JPG", "a.png"]
    assert "not photos: 3 (.aae, .json, .mov)" in caplog.text


def test_a_folder_without_photos_is_reported(tmp_path):
    with pytest.raises(InputError, match="no photos in this folder"):
        gather_photos([str(tmp_path)])


def test_two_cameras_are_merged_by_their_clocks(tmp_path, caplog):
    for name, time, camera in [("DSC1", "10:00:00", "X100"), ("DSC2", "10:02:00", "X100"), ("IMG", "10:01:00", "P8")]:
        colour_photo(tmp_path / f"{name}.jpg", "red", exif=exif(time, camera))
    assert order(tmp_path) == ["DSC1", "IMG", "DSC2"]
    assert "several cameras (P8, X100)" in caplog.text


def test_a_photo_without_a_time_follows_its_neighbour_by_name(tmp_path, caplog):
    for name, time in [("p1", "10:05:00"), ("p2", None), ("p10", "10:00:00")]:
        colour_photo(tmp_path / f"{name}.jpg", "red", exif=exif(time))
    assert order(tmp_path) == ["p10", "p1", "p2"]
    assert "no capture time in" in caplog.text


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_web_copy_is_upright_small_and_without_metadata(tmp_path, suffix):
    tags = exif("10:00:00", "Secret phone")
    tags[ExifTags.Base.Orientation] = 6
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (52.0, 31.0, 0.0)
    original = colour_photo(tmp_path / "a.jpg", "red", (2000, 1000), exif=tags, comment="Secret", xmp=b"<Secret/>")
    assert b"Secret" in original.read_bytes()
    data = web_copy(original, suffix)
    copy = Image.open(io.BytesIO(data))
    assert (copy.size, dict(copy.getexif())) == ((800, 1600), {})
    assert b"Secret" not in data


def test_an_asset_is_named_after_its_step_and_remembers_its_original():
    name = asset_name(3, "Fit the ../roof: <b>now</b>", "1a2b3c4d5e", ".jpg")
    assert (name, mark_in(name), mark_in("photo.jpg")) == ("03-fit-the-roof-b-now-1a2b3c4d.jpg", "1a2b3c4d", None)


def test_linked_folders_are_followed_but_not_in_a_circle_or_upwards(tmp_path, caplog):
    caplog.set_level("INFO")
    for name in ("roll/a.jpg", "card/b.jpg", "private.jpg"):
        colour_photo(tmp_path / name, "red")
    for link, target in {"roll/day2": "../card", "card/back": "../roll", "roll/up": ".."}.items():
        (tmp_path / link).symlink_to(target)
    assert order(tmp_path / "roll") == ["a", "b"]
    assert "up: left out, as a link to a folder above" in caplog.text


@pytest.mark.parametrize(
    "name",
    [
        "Screenshot 2025-03-01 at 13.02.03.png",
        "Screen Shot 2025-03-01 at 1.02.03\u202fPM (2).png",
        "Captura de pantalla 2025-03-01 a la(s) 1.02.03 p. m..png",
        "截屏2025-03-01 下午1.02.03.png",
        "Screenshot 2025-03-01 130203.png",
        "Screenshot From 2025-03-01 13-02-03.png",
        "Screenshot_20250301-130203_Amazon.jpg",
        "Screenshot_2025-03-01-13-02-03-456_com.android.chrome.jpg",
    ],
)
def test_the_time_in_a_screenshots_name(name):
    assert time_in_name(name) == datetime(2025, 3, 1, 13, 2, 3)


def test_screenshots_are_ordered_across_noon(tmp_path):
    times = ["12.05.00 AM", "11.59.00 AM", "12.10.00 PM", "1.00.00 PM"]
    for time in times:
        colour_photo(tmp_path / f"Screenshot 2025-03-01 at {time}.png", "red")
    assert [name.partition(" at ")[2] for name in order(tmp_path)] == times
    assert time_in_name("IMG_20259999_130203.jpg") is time_in_name("Screenshot (12).png") is None
