import io

import pytest
from camera import exif
from fakes import colour_photo
from PIL import ExifTags, Image

from stepsight.errors import InputError
from stepsight.formats.media.assets import asset_name, mark_in, web_copy
from stepsight.formats.media.camera_roll import gather_photos, in_capture_order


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


def test_an_asset_is_named_after_its_step_and_remembers_its_original(tmp_path):
    name = asset_name(3, "Fit the ../roof: <b>now</b>", colour_photo(tmp_path / "IMG.tiff", "red"), "1a2b3c4d5e")
    assert (name, mark_in(name), mark_in("photo.jpg")) == ("03-fit-the-roof-b-now-1a2b3c4d.jpg", "1a2b3c4d", None)
