"""A photo need not be a file."""

import base64
import json

import pytest
from fakes import ColourModel, colour_photo

import stepsight
from stepsight.errors import UnreadablePhotoError
from stepsight.features.store import Features
from stepsight.formats.media.photos import photo_in


def data_url(tmp_path, colour):
    content = colour_photo(tmp_path / "made.png", colour).read_bytes()
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def guides_file(tmp_path, steps, **more):
    file = tmp_path / "guides.jsonl"
    file.write_text(json.dumps({"id": "paint", "title": "Paint", "steps": steps, **more}))
    return file


def test_bytes_and_a_file_with_the_same_content_are_one_picture(tmp_path):
    file, features = colour_photo(tmp_path / "red.png", "red"), Features()
    picture = features.picture(stepsight.Photo("attachment", data=file.read_bytes()))
    assert features.pixels(picture).getpixel((0, 0)) == (220, 30, 30)
    assert picture == features.picture(stepsight.Photo("red.png", file))


def test_pixels_come_without_metadata(tmp_path):
    features = Features()
    file = colour_photo(tmp_path / "red.jpg", "red", comment="step 3")
    assert features.pixels(features.picture(stepsight.Photo("red.jpg", file))).info == {}


def test_data_urls_are_placed(tmp_path):
    steps = [{"text": "Paint it red."}, {"text": "Paint it blue."}]
    file = guides_file(tmp_path, steps, photos=[data_url(tmp_path, "blue"), data_url(tmp_path, "red")])
    assert [said.step for said in stepsight.place(file, model=ColourModel())] == [2, 1]


def test_a_repeated_data_url_is_found_and_named_briefly(tmp_path):
    names = set()
    for url in (data_url(tmp_path, "red"), data_url(tmp_path, "blue")):
        file = guides_file(tmp_path, [{"text": "Sand.", "images": [url]}, {"text": "Paint.", "images": [url]}])
        [found] = stepsight.check(file, model=None)
        assert (found.kind, found.step, found.photo[:32]) == ("duplicate", 2, url[:32])
        assert url not in found.message + found.photo
        names.add(found.photo)
    assert len(names) == 2, "a baseline tells findings apart by this name"


@pytest.mark.parametrize("url", ["data:image/png;base64,A", "data:image/png", "DATA:image/png,words"])
def test_a_broken_data_url_is_an_unreadable_photo(tmp_path, url):
    features = Features()
    with pytest.raises(UnreadablePhotoError, match=r"(?i)^data:image/png.*: (empty file|not a photo)"):
        features.pixels(features.picture(photo_in(tmp_path, url)))
