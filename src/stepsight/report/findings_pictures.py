"""The pictures that a report of `check` shows, and those that it must not."""

from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from stepsight.checking.findings import CheckSummary
from stepsight.errors import InputError, MissingPhotoError
from stepsight.formats.media.assets import web_copy
from stepsight.formats.media.photos import content_digest, is_drawing, open_bytes
from stepsight.formats.pages.page import Page
from stepsight.formats.pages.versions import page_at
from stepsight.formats.sites.history import History, repository_of
from stepsight.formats.sites.remote import is_remote
from stepsight.formats.sites.site import Site
from stepsight.guide import Photo, PhotoBytes, PhotoSource
from stepsight.report.findings_items import Panel

WITHHELD = "Not shown: it seems to hold private data"
_PIXELS, _FEWER_PIXELS = 1920, 640
_FULL_SIZE_BYTES = 40 << 20  # browsers and mail servers cope with a report of about this size
_DRAWING_BYTES = 2 << 20


class Embedded(NamedTuple):
    address: str
    width: int | None = None


class ReportPictures:
    def __init__(self, sums: CheckSummary) -> None:
        self._sums, self._site, self._bytes = sums, Site(), 0
        self._private = {_digest(self._file_of(name)) for name in sums.private_files} - {None}
        self._page_at: Callable[[str, str], Page | None] = cache(lambda file, at: page_at(Path(file), at, self._site))
        self.history: Callable[[Path], History] = cache(History)

    def is_private(self, panel: Panel) -> bool:
        """By whatever name or finding, since a report is passed on."""
        if panel.is_private or (panel.path or panel.photo) in self._sums.private_files:
            return True
        return bool(self._private) and _digest(self._source(panel)) in self._private

    def embedded(self, panel: Panel) -> Embedded | str:
        """A copy without metadata, or why there is none."""
        if self.is_private(panel):
            return WITHHELD
        if (source := self._source(panel)) is None:
            return "A remote picture" if is_remote(panel.photo or "") else "No picture to show"
        try:
            kind, data = _copy(source, _PIXELS if self._bytes < _FULL_SIZE_BYTES else _FEWER_PIXELS)
        except InputError as error:
            return "No such file" if isinstance(error, MissingPhotoError) else str(error).removeprefix(f"{source}: ")
        self._bytes += len(data)
        width = Image.open(BytesIO(data)).width if kind == "jpeg" else None
        return Embedded(f"data:image/{kind};base64,{b64encode(data).decode()}", width)

    def _source(self, panel: Panel) -> PhotoSource | None:
        if panel.path:
            path = Path(panel.path)
            if not (panel.commit and (top := repository_of(path))):
                return path
            data = self.history(top).data_at(path, panel.commit)
            return None if data is None else PhotoBytes(panel.path, data)
        if not panel.photo or is_remote(panel.photo):
            return self._file_of(panel.photo or "") if panel.photo and not panel.commit else None
        page = self._page_at(panel.file, panel.commit) if panel.file else None
        held = (photo for photo in (page.pictures if page else ()) if photo.label == panel.photo)
        return next((photo.source for photo in held if (photo.place or None) == panel.place), None)

    def _file_of(self, path_or_address: str) -> Path | None:
        if not is_remote(path_or_address):
            return Path(path_or_address)
        copy = self._sums.local_copy(path_or_address) if self._sums.local_copy else None
        return copy if copy and copy.is_file() else None


def _copy(source: PhotoSource, pixels: int) -> tuple[str, bytes]:
    """A browser runs no script of an SVG in an `img`, and loads nothing for it."""
    if not is_drawing(Photo(str(source))):
        return "jpeg", web_copy(source, longest_side=pixels)
    with open_bytes(source) as stream:
        data = stream.read(_DRAWING_BYTES + 1)
    if len(data) > _DRAWING_BYTES or b"<svg" not in data:
        raise InputError(f"{source}: {'A drawing too large for this report' if b'<svg' in data else 'Not an SVG'}")
    return "svg+xml", data


def _digest(source: PhotoSource | None) -> str | None:
    with suppress(InputError):
        return content_digest(source) if source else None
    return None
