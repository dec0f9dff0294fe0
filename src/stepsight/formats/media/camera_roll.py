"""Loose photos as they come off a phone: which files they are, and in what order they were taken."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from natsort import natsorted, ns
from PIL.ExifTags import Base

from stepsight import limits
from stepsight.errors import InputError, OnError, fail
from stepsight.formats.media.photos import SUFFIXES, capture_time, opened
from stepsight.formats.media.video_names import VIDEO_SUFFIXES
from stepsight.guide import Photo

log = logging.getLogger(__name__)

_TIME_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-.]?(\d\d)[-.]?(\d\d)(\D{1,12})(\d\d?)[-.:_]?(\d\d)[-.:_]?(\d\d)(?:\s?([ap])\.?\s?m\b)?",
    re.IGNORECASE,
)
_HALVES = {"a": ("上午", "午前", "오전"), "p": ("下午", "午後", "오후")}  # they stand before the hour


def gather_photos(given: Sequence[str], on_error: OnError = fail, leave_out: Path | None = None) -> list[Photo]:
    """Files as given, and the photos under each folder in natural order. A file that is named twice counts once."""
    photos: dict[str, Photo] = {}
    others: list[str] = []
    for name in given:
        in_folder, found_any = Path(name).is_dir(), False
        for file in _files_under(name, leave_out, on_error) if in_folder else [name]:
            suffix = Path(file).suffix.lower()
            if in_folder and suffix not in SUFFIXES:
                others.append(suffix or "no suffix")
                continue
            found_any = True
            photos.setdefault(os.path.realpath(file), Photo(file, Path(file)))
            limits.enforce(name, len(photos), limits.PHOTOS_PER_GUIDE, "photos or more")
        if not found_any:
            on_error(InputError(f"{name}: no photos in this folder{_advice(others)}"))
    if others:
        kinds = ", ".join(sorted(set(others))[:8])
        log.info("Files left out as not photos: %d (%s)%s", len(others), kinds, _advice(others))
    return list(photos.values())


def _advice(suffixes: Sequence[str]) -> str:
    return "" if VIDEO_SUFFIXES.isdisjoint(suffixes) else "; a video is used only if you name it"


def _files_under(top: str, leave_out: Path | None, on_error: OnError) -> Iterator[str]:
    def unlisted(error: OSError) -> None:
        on_error(InputError(f"{error.filename}: {error.strerror}"))

    def visible(names: list[str]) -> list[str]:
        return natsorted((name for name in names if not name.startswith(".")), alg=ns.PATH | ns.IGNORECASE)

    def unseen(folder: str) -> bool:
        """Links are followed, but not in a circle, nor up to a folder that holds far more than the roll."""
        real = Path(folder).resolve()
        if real in Path(top).resolve().parents:
            log.info("%s: left out, as a link to a folder above", folder)
        elif real not in seen:
            seen.add(real)
            return True
        return False

    seen = {Path(folder).resolve() for folder in (top, leave_out) if folder}
    for folder, folders, files in os.walk(top, onerror=unlisted, followlinks=True):
        folders[:] = [name for name in visible(folders) if unseen(str(Path(folder, name)))]
        yield from (os.path.join(folder, name) for name in visible(files))  # noqa: PTH118 - keeps the user's spelling


def taken_at(photo: Photo) -> datetime | None:
    """None also for a file that cannot be read, which is reported when its pixels are needed."""
    try:
        return capture_time(photo.source) if photo.source else None
    except InputError:
        return None


def time_in_name(name: str) -> datetime | None:
    """As macOS, Windows, GNOME, KDE and Android name a screenshot: `Screenshot 2025-03-01 at 1.02.03 PM.png`."""
    if not (found := _TIME_IN_NAME.search(name)):
        return None
    year, month, day, hour, minute, second = map(int, found.group(1, 2, 3, 5, 6, 7))
    half = found[8] or next((half for half, words in _HALVES.items() if found[4].strip() in words), None)
    if half:
        hour = hour % 12 + 12 * (half.lower() == "p")
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


def in_capture_order(photos: Sequence[Photo]) -> list[Photo]:
    """By capture time, else by the time in the file's name. A photo with neither follows the one before it by name."""
    by_name = natsorted(photos, key=lambda photo: photo.name, alg=ns.PATH | ns.IGNORECASE)
    times = {photo: taken_at(photo) or time_in_name(Path(photo.label).name) for photo in by_name}
    cameras = {photo: camera for photo in by_name if (camera := _camera(photo)) is not None}
    undated = [photo.name for photo in cameras if times[photo] is None]
    if 0 < len(undated) < len(cameras):
        others = f" and {len(undated) - 1} more" if len(undated) > 1 else ""
        log.warning("no capture time in %s%s: taken to follow the photo before it by name", undated[0], others)
    if len(named := sorted({camera for photo, camera in cameras.items() if camera and times[photo]})) > 1:
        log.warning("photos from several cameras (%s): leave out --in-order if their clocks differ", ", ".join(named))
    order, last = {}, datetime.min
    for photo, time in times.items():
        order[photo] = last = time or last
    return sorted(by_name, key=order.__getitem__)


def _camera(photo: Photo) -> str | None:
    """The camera's model, which may be empty; None if the photo cannot be read."""
    if photo.source:
        with suppress(InputError), opened(photo.source) as image:
            return str(image.getexif().get(Base.Model, "")).strip("\0 ")[:60]
    return None
