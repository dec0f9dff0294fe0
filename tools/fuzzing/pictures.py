"""Photos and SVGs."""

import gzip
import io
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from fuzzing.damage import Reader, with_odd_bytes
from stepsight.formats.media.drawings import read_drawing
from stepsight.formats.media.photos import capture_time, load_photo
from stepsight.guide import PhotoBytes

SVG = b'<?xml version="1.0" encoding="UTF-8"?><svg xmlns="http://www.w3.org/2000/svg"><text>A &amp; b</text></svg>'


@cache
def whole_photos() -> list[bytes]:
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (20, 28, 3), np.uint8))
    exif, files = Image.Exif(), []
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "A"})
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:06 07:08:09"
    kinds = {"JPEG": "RGB L CMYK", "PNG": "RGBA P L", "TIFF": "RGB F I", "WEBP": "RGBA", "GIF": "P", "BMP": "RGB"}
    tried = [(kind, mode, {}) for kind, modes in kinds.items() for mode in modes.split()]
    for kind, mode, options in [*tried, ("AVIF", "RGB", {}), ("JPEG", "RGB", {"progressive": True})]:
        picture.convert(mode).save(stream := io.BytesIO(), kind, exif=exif.tobytes(), **options)
        files.append(stream.getvalue())
    return files


def read_photo(file: Path) -> None:
    photo, data = load_photo(file), file.read_bytes()
    assert photo.mode == "RGB" and min(photo.size) > 0
    capture_time(file)
    for whole in whole_photos():
        if whole.startswith(data):  # cut off, and yet read
            assert photo.tobytes() == load_photo(PhotoBytes("whole", whole)).tobytes()


def open_drawing(file: Path) -> None:
    read_drawing(file)
    assert file.read_bytes()[:2] == b"\x1f\x8b" or b"<svg" in file.read_bytes()


READERS = {
    "photo.jpg": Reader(lambda chance: with_odd_bytes(chance.choice(whole_photos()), chance), read_photo),
    "drawing.svg": Reader(
        lambda chance: with_odd_bytes(chance.choice([SVG, gzip.compress(SVG, mtime=0)]), chance), open_drawing
    ),
}
