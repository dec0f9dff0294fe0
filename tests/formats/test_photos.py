import gzip
import io
import struct
from datetime import datetime
from unittest.mock import Mock

import numpy as np
import pytest
from fakes import colour_photo
from PIL import ExifTags, Image, ImageFile, ImageOps

from stepsight import limits
from stepsight.errors import InputError, LfsPointerError, MissingPhotoError, StepsightError, UnreadablePhotoError
from stepsight.formats.media import colour_modes, photos
from stepsight.formats.media.drawings import read_drawing
from stepsight.formats.media.photos import capture_time, load_photo
from stepsight.guide import PhotoBytes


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


def jpeg(**options):
    stream = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 56, 3), np.uint8)).save(stream, "JPEG", **options)
    return stream.getvalue()


def pixels(data, at_least=None):
    return np.asarray(load_photo(PhotoBytes("a.jpg", data), at_least))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_each_orientation_is_applied_once(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.open(io.BytesIO(jpeg())).save(tmp_path / "a", kind, exif=exif)
    photo = load_photo(tmp_path / "a")
    assert np.array_equal(photo, ImageOps.exif_transpose(Image.open(io.BytesIO((tmp_path / "a").read_bytes()))))
    assert not photo.getexif()


@pytest.mark.parametrize("mistyped", [(282, 2, 3, b"72"), (271, 11, 1, b"\0\0\x80?"), (34665, 2, 3, b"no")])
def test_a_mistyped_tag_does_not_hinder_the_rotation(mistyped):
    tags = b"".join(struct.pack("<HHI4s", *tag) for tag in sorted([(274, 3, 1, b"\6"), mistyped]))
    data = jpeg(exif=b"Exif\0\0II*\0\x08\0\0\0\2\0" + tags + bytes(4))
    assert np.array_equal(pixels(data), np.rot90(pixels(jpeg()), -1))
    assert capture_time(PhotoBytes("a.jpg", data)) is None


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_and_nothing_else(options):
    whole = jpeg(**options)
    for cut in (1, 2):
        assert np.array_equal(pixels(whole[:-cut]), pixels(whole))
        assert np.array_equal(pixels(whole[:-cut], 10), pixels(whole, 10))
    for cut in range(4, 260):  # with restart markers, this passes several
        with pytest.raises(UnreadablePhotoError, match="damaged"):
            pixels(whole[:-cut], 10)


@pytest.mark.parametrize(
    ("kind", "black", "white"),
    [(np.float32, 0, 1), (np.float32, 0, 255), (np.float32, -40, 1200), (np.float32, 0, 1.1)]
    + [(np.int32, 0, white) for white in (255, 4095, 2**16 - 1, 2**31 - 1)],
)
def test_float_and_32_bit_tiffs_keep_their_tones(tmp_path, kind, black, white):
    tones = np.arange(256).reshape(16, 16)
    Image.fromarray((black + tones * (white - black) / 255).astype(kind)).save(tmp_path / "a.tif")
    assert np.array_equal(np.asarray(load_photo(tmp_path / "a.tif"))[..., 0], tones)


def test_a_float_tiff_with_gaps(tmp_path):
    Image.fromarray(np.array([[np.nan, 0.2, 0.8, np.inf]], np.float32)).save(tmp_path / "a.tif")
    assert np.asarray(load_photo(tmp_path / "a.tif"))[0, :, 0].tolist() == [0, 51, 204, 255]


@pytest.mark.parametrize("error", [MemoryError(), OSError("out of memory when reading image file")])
def test_lack_of_memory_is_no_fault_of_the_photo(monkeypatch, error):
    data = jpeg()
    monkeypatch.setattr(ImageFile.ImageFile, "load", Mock(side_effect=error))
    with pytest.raises(StepsightError, match=r"a\.jpg: ran out of memory") as raised:
        pixels(data)
    assert not isinstance(raised.value, InputError)


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_a_huge_photo_shrinks_strip_by_strip_as_it_would_whole(tmp_path, monkeypatch, mode):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (61, 83, 4), np.uint8)).convert(mode).save(
        file := tmp_path / "a.png"
    )
    whole = Image.alpha_composite(Image.new("RGBA", (83, 61), "white"), Image.open(file).convert("RGBA")).convert("RGB")
    monkeypatch.setattr(photos, "_HUGE_PIXELS", 1000)
    monkeypatch.setattr(colour_modes, "_STRIP_PIXELS", 600)
    assert np.array_equal(load_photo(file), whole)
    assert np.array_equal(load_photo(file, at_least=10), whole.reduce(3))


SVG = b'<?xml version="1.0"?>\n<!-- a box --><svg xmlns="http://www.w3.org/2000/svg"><rect/></svg>\n'
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    "data",
    [
        SVG,
        b"\xef\xbb\xbf" + SVG,
        gzip.compress(SVG),
        SVG.decode().encode("utf-16"),
        SVG.replace(b"?>", b' encoding="GBK"?>'),
    ],
    ids=["plain", "marked", "packed", "UTF-16", "GBK"],
)
def test_a_whole_svg_passes(data):
    assert read_drawing(PhotoBytes("a.svg", data)).lines == ()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty file"),
        (b" \n", "damaged SVG"),
        (SVG[:-5], "damaged SVG"),
        (gzip.compress(SVG, mtime=0)[:-12], "damaged SVG"),
        (b"<html><body>Not found</body></html>", "starts with <html>"),
        (b"<svg><rect/></svg>", "xmlns"),
        (f'<!DOCTYPE svg [<!ENTITY e0 "{"x" * 999}">{ENTITIES}]><svg a="&e10;"/>'.encode(), "damaged SVG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_svg_that_no_browser_shows(data, cause):
    with pytest.raises(UnreadablePhotoError, match=rf"a\.svg: .*{cause}"):
        read_drawing(PhotoBytes("a.svg", data))


@pytest.mark.parametrize("reader", [load_photo, read_drawing])
def test_an_lfs_pointer_has_an_error_of_its_own(reader):
    with pytest.raises(LfsPointerError):
        reader(PhotoBytes("a", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"))
