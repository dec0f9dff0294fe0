"""The one photo loader: any common format in, upright RGB on white out."""

import hashlib
import io
import logging
import re
import stat
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image, UnidentifiedImageError

from stepsight import limits
from stepsight.errors import InputError, LfsPointerError, MissingPhotoError, StepsightError, UnreadablePhotoError
from stepsight.formats.confinement import allowed
from stepsight.formats.media.colour_modes import rgb_on_white
from stepsight.guide import Photo, PhotoBytes, PhotoSource

HEIC_SUFFIXES = frozenset({".heic", ".heif"})
SUFFIXES = HEIC_SUFFIXES | {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".avif", ".bmp", ".tif", ".tiff"}

# Pillow knows more formats, but some of them hand the file to another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP", "TIFF")
LFS_POINTER = b"version https://git-lfs"
_URL = re.compile(r"(https?:)?//", re.IGNORECASE)
_END_OF_JPEG = b"\xff\xd9"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_HUGE_PIXELS = 16_000_000
_one_huge_photo = threading.Lock()  # each takes hundreds of megabytes, and photos are decoded on several threads


def photo_in(folder: Path, name: str, line: int | None = None) -> Photo:
    """The photo that a data file in `folder` means by `name`."""
    if name[:5].lower() == "data:":
        return Photo(name, line=line, data=data_url_bytes(name))
    return Photo(name, None if _URL.match(name) else folder / name.strip().replace("\\", "/"), line)


def is_drawing(photo: Photo) -> bool:
    """An SVG, or a drawing in a Word file, which has no pixels to look at."""
    name = (photo.path.name if photo.path else photo.name[:2000].partition("?")[0]).lower()
    is_words = photo.data is not None and name.endswith((".emf", ".wmf", ".emz", ".wmz"))
    return name.endswith((".svg", ".svgz")) or name.startswith("data:image/svg") or is_words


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
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


@contextmanager
def open_bytes(source: PhotoSource) -> Iterator[BinaryIO]:
    size = len(source.data) if isinstance(source, PhotoBytes) else _file_size(source)
    if size > limits.PHOTO_BYTES:
        raise UnreadablePhotoError(f"{source}: {size:,} bytes, over the limit of {limits.PHOTO_BYTES:,}")
    try:
        with io.BytesIO(source.data) if isinstance(source, PhotoBytes) else allowed(source).open("rb") as stream:
            yield stream
    except OSError as error:
        raise UnreadablePhotoError(f"{source}: {error.strerror}") from error


def load_photo(source: PhotoSource, at_least: int | None = None) -> Image.Image:
    """With `at_least`, a large photo may come at a fraction of its size, with no side shorter than that."""
    try:
        return _load(source, at_least)
    except UnreadablePhotoError as error:
        if "truncated" not in str(error.__cause__).lower() or not (whole := _with_end_marker(source)):
            raise
    return _load(whole, at_least)


def _load(source: PhotoSource, at_least: int | None) -> Image.Image:
    with opened(source) as image:
        if at_least:
            image.draft(None, (at_least, at_least))
        is_huge = image.width * image.height > _HUGE_PIXELS
        with _one_huge_photo if is_huge else nullcontext(), closing(image):
            image.load()
            turn = _UPRIGHT.get(_orientation(image))
            photo = rgb_on_white(image, max(1, min(image.size) // (2 * at_least)) if is_huge and at_least else 1)
        return photo if turn is None else photo.transpose(turn)


def _orientation(image: Image.Image) -> int:
    # Pillow's `exif_transpose` writes all tags anew, and so fails on any one that a camera mistyped.
    try:
        value = image.getexif().get(ExifTags.Base.Orientation, 1)
        return value[0] if isinstance(value, bytes) else int(value)
    except Exception:  # browsers show a photo with damaged metadata as it is stored
        return 1


def _with_end_marker(source: PhotoSource) -> PhotoBytes | None:
    """The photo made whole, if it is a JPEG that lacks nothing else.

    The decoder fills what is cut off without complaint. But only then does it matter what follows the data.
    """
    with open_bytes(source) as stream:
        data = stream.read().removesuffix(b"\xff")
    if not data.startswith(b"\xff\xd8"):
        return None
    # Each run is longer than a block of pixels can be. Markers part them, for a file cut just before a restart.
    filler = b"".join(bytes(range(0xFE, 0, -1)) * 16 + bytes([0xFF, restart]) for restart in [*range(0xD0, 0xD8), 0xD0])
    whole, filled = (PhotoBytes(str(source), data + ending + _END_OF_JPEG) for ending in (b"", filler))
    with suppress(UnreadablePhotoError):
        if zlib.crc32(_load(whole, None).tobytes()) == zlib.crc32(_load(filled, None).tobytes()):
            return whole
    return None


def capture_time(source: PhotoSource) -> datetime | None:
    """The camera's clock when the photo was taken, if its EXIF data says."""
    tags = {}
    with opened(source) as image, suppress(Exception):  # damaged metadata does not make a damaged photo
        tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    stamp = str(tags.get(ExifTags.Base.DateTimeOriginal) or tags.get(ExifTags.Base.DateTimeDigitized)).strip("\0 ")
    fraction = str(tags.get(ExifTags.Base.SubsecTimeOriginal, "")).strip("\0 ")[:6]
    try:
        return datetime.strptime(f"{stamp[:19]}.{fraction if fraction.isdecimal() else 0}", "%Y:%m:%d %H:%M:%S.%f")
    except ValueError:
        return None


def holds_position(source: PhotoSource) -> bool:
    """Whether it says where it was taken. A camera with no fix writes the tags too, with zeros."""
    with suppress(InputError), opened(source) as image:  # damaged EXIF data tells nobody anything
        if b"GPSLatitude" in image.info.get("xmp", b""):
            return True
        tags = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        parts = (tags.get(tag, ()) for tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude))
        return any(float(part) > 0 for own in parts for part in (own if isinstance(own, tuple) else [own]))
    return False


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
    logging.getLogger("PIL").addHandler(logging.NullHandler())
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
            refuse_stand_in(source)
            raise UnreadablePhotoError(f"{source}: {_why_unknown(source)}") from error
        except Exception as error:  # decoders raise many kinds of error on damaged data
            if isinstance(error, MemoryError) or "out of memory" in str(error).lower():
                raise StepsightError(f"{source}: ran out of memory while decoding it") from error
            raise UnreadablePhotoError(f"{source}: damaged photo: {' '.join(str(error).split())}") from error


def refuse_stand_in(source: PhotoSource) -> None:
    """Raises if the file is empty, or a Git LFS pointer."""
    with open_bytes(source) as stream:
        start = stream.read(len(LFS_POINTER))
    if not start:
        raise UnreadablePhotoError(f"{source}: empty file")
    if start == LFS_POINTER:
        raise LfsPointerError(f"{source}: a Git LFS pointer, not the photo; run `git lfs pull`")


def _why_unknown(source: PhotoSource) -> str:
    with open_bytes(source) as stream:
        if stream.read(4) in (b"II*\0", b"MM\0*"):
            return "a TIFF that is damaged, or of a kind that cannot be read, such as floating-point colour"
    if Path(str(source)).suffix.lower() in HEIC_SUFFIXES and "HEIF" not in _formats():
        return "HEIC needs the `heic` extra: pip install pillow-heif"
    return "not a photo in a known format"
