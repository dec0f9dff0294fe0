"""The one photo loader: any common format in, upright RGB on white out."""

import hashlib
import io
import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from stepsight import limits
from stepsight.errors import InputError, MissingPhotoError, UnreadablePhotoError
from stepsight.guide import Photo, PhotoBytes, PhotoSource

HEIC_SUFFIXES = frozenset({".heic", ".heif"})
SUFFIXES = HEIC_SUFFIXES | {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".avif", ".bmp", ".tif", ".tiff"}

# Pillow knows more formats, but some of them hand the file to another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP", "TIFF")
_LFS_POINTER = b"version https://git-lfs"
_URL = re.compile(r"(https?:)?//", re.IGNORECASE)


def photo_in(folder: Path, name: str, line: int | None = None) -> Photo:
    """The photo that a data file in `folder` means by `name`."""
    if name[:5].lower() == "data:":
        return Photo(name, line=line, data=data_url_bytes(name))
    return Photo(name, None if _URL.match(name) else folder / name.strip().replace("\\", "/"), line)


def is_drawing(photo: Photo) -> bool:
    """An SVG, which has no pixels to look at."""
    name = (photo.path.name if photo.path else photo.name[:2000].partition("?")[0]).lower()
    return name.endswith((".svg", ".svgz")) or name.startswith("data:image/svg")


def data_url_bytes(url: str) -> bytes:
    """Empty if the URL is malformed, which the loader then reports like any empty file."""
    from urllib.request import DataHandler, Request

    try:
        with DataHandler().data_open(Request(url)) as stream:
            return stream.read()
    except ValueError:
        return b""


def content_digest(source: PhotoSource) -> str:
    with open_bytes(source) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[arg-type]


@contextmanager
def open_bytes(source: PhotoSource) -> Iterator[BinaryIO]:
    size = len(source.data) if isinstance(source, PhotoBytes) else _file_size(source)
    if size > limits.PHOTO_BYTES:
        raise UnreadablePhotoError(f"{source}: {size:,} bytes, over the limit of {limits.PHOTO_BYTES:,}")
    try:
        with io.BytesIO(source.data) if isinstance(source, PhotoBytes) else source.open("rb") as stream:
            yield stream
    except OSError as error:
        raise UnreadablePhotoError(f"{source}: {error.strerror}") from error


def load_photo(source: PhotoSource, at_least: int | None = None) -> Image.Image:
    """With `at_least`, a large JPEG is decoded at a fraction of its size, with no side shorter than that."""
    with opened(source) as image:
        if at_least:
            image.draft(None, (at_least, at_least))
        image.load()
        return _on_white(ImageOps.exif_transpose(image))


def capture_time(source: PhotoSource) -> datetime | None:
    """The camera's clock when the photo was taken, if its EXIF data says."""
    with opened(source) as image:
        tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    stamp = str(tags.get(ExifTags.Base.DateTimeOriginal) or tags.get(ExifTags.Base.DateTimeDigitized)).strip("\0 ")
    fraction = str(tags.get(ExifTags.Base.SubsecTimeOriginal, "")).strip("\0 ")[:6]
    try:
        return datetime.strptime(f"{stamp[:19]}.{fraction if fraction.isdecimal() else 0}", "%Y:%m:%d %H:%M:%S.%f")
    except ValueError:
        return None


def _file_size(path: Path) -> int:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise MissingPhotoError(f"{path}: no such photo") from error
    except OSError as error:
        raise UnreadablePhotoError(f"{path}: {error.strerror}") from error
    if not stat.S_ISREG(status.st_mode):
        raise UnreadablePhotoError(f"{path}: not a file")
    return status.st_size


@cache
def _formats() -> tuple[str, ...]:
    # Pillow refuses photos from the largest phone sensors; the limit here is `limits.PHOTO_PIXELS`.
    if Image.MAX_IMAGE_PIXELS:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, limits.PHOTO_PIXELS)
    warnings.filterwarnings("ignore", module=r"PIL\.")  # they are about metadata, or about what is refused below
    with suppress(ImportError):
        import pillow_heif

        pillow_heif.register_heif_opener()
        return (*_FORMATS, "HEIF")
    return _FORMATS


@contextmanager
def opened(source: PhotoSource) -> Iterator[Image.Image]:
    too_large = f"over the limit of {limits.PHOTO_PIXELS:,} pixels"
    with open_bytes(source) as stream:
        try:
            with Image.open(stream, formats=_formats()) as image:
                if image.width * image.height > limits.PHOTO_PIXELS:
                    raise UnreadablePhotoError(f"{source}: {image.width} x {image.height}, {too_large}")
                yield image
        except InputError:
            raise
        except Image.DecompressionBombError as error:
            raise UnreadablePhotoError(f"{source}: {too_large}") from error
        except UnidentifiedImageError as error:
            raise UnreadablePhotoError(f"{source}: {_why_unknown(source)}") from error
        except Exception as error:  # decoders raise many kinds of error on damaged data
            raise UnreadablePhotoError(f"{source}: damaged photo: {' '.join(str(error).split())}") from error


def _why_unknown(source: PhotoSource) -> str:
    with open_bytes(source) as stream:
        start = stream.read(len(_LFS_POINTER))
    if not start:
        return "empty file"
    if start == _LFS_POINTER:
        return "a Git LFS pointer, not the photo; run `git lfs pull`"
    if Path(str(source)).suffix.lower() in HEIC_SUFFIXES and "HEIF" not in _formats():
        return "HEIC needs the `heic` extra: pip install pillow-heif"
    return "not a photo in a known format"


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
