"""The pictures that a page is to get, and their copies in the user's folder of assets."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from stepsight.errors import InputError, StepsightError
from stepsight.features.ocr.reader import NO_ENGINE, has_engine, text_lines
from stepsight.features.private import Private, private_data
from stepsight.features.store import Features, Picture
from stepsight.formats.media.assets import (
    ANIMATED_SUFFIXES,
    LONGEST_SIDE,
    asset_name,
    copy_suffix,
    encoded,
    frames_of,
    web_copy,
)
from stepsight.formats.media.photos import load_photo
from stepsight.formats.media.retouch import Retouch
from stepsight.guide import Photo, PhotoSource, Step
from stepsight.placing.framing import control_boxes, crop_box

log = logging.getLogger(__name__)

Region = Sequence[int]
REGION_FORM = "give LEFT,TOP,RIGHT,BOTTOM in pixels from the top left corner, such as 900,0,1280,60"


@dataclass(frozen=True)
class Addition:
    step: int
    """From 0, counted through all the procedures of the page."""
    photo: Photo
    digest: str
    """Of the file that it is or comes from."""
    screenshot: bool = False
    moment: str = ""
    """For a video's still: when it was, as it is spelled in a file's name."""
    doubtful: bool = False
    """Its step is a guess, and the page is to say so."""
    retouch: Retouch = field(default_factory=Retouch)
    as_is: bool = False
    """It is linked where it lies, since the page has shown it before."""

    @property
    def source(self) -> PhotoSource:
        assert self.photo.source, "a photo that was read has a source"
        return self.photo.source


class Assets:
    def __init__(
        self, folder: Path, redact: bool = False, *, crop: bool = False, box: bool = False, cover: Sequence[Region] = ()
    ) -> None:
        """`crop` and `box` find the controls that a step names in its picture. `cover` is painted over in each."""
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: not a folder")
        if (redact or crop or box) and not has_engine():
            raise StepsightError(f"{'--redact' if redact else '--crop' if crop else '--box'}: {NO_ENGINE}")
        for region in cover:
            if len(region) != 4 or not (0 <= region[0] < region[2] and 0 <= region[1] < region[3]):
                raise StepsightError(f"--cover {','.join(map(str, region))}: {REGION_FORM}")
        self.folder, self.redacts, self._features = folder, redact, Features()
        self._crops, self._boxes, self._covers = crop, box, cover
        self._found: dict[Picture, list[Private]] = {}

    def retouched(self, new: Addition, step: Step) -> Addition:
        """What was done to it by hand outranks what would be found, but a cover is never lost."""
        if not (self._crops or self._boxes or self._covers):
            return new
        size, retouch = load_photo(new.source).size, new.retouch
        # In an animation the controls move.
        if (self._crops or self._boxes) and not retouch and copy_suffix(new.source) not in ANIMATED_SUFFIXES:
            lines = text_lines(self._features.picture(new.photo), self._features)
            crop = crop_box(step, lines, size) if self._crops else None
            retouch = Retouch(crop, control_boxes(step, lines, size) if self._boxes else ())
        width, height = size
        covers = [(x / width, y / height, to_x / width, to_y / height) for x, y, to_x, to_y in self._covers]
        inside = (box for box in covers if box[0] < 1 and box[1] < 1 and box not in retouch.covers)
        return replace(new, retouch=replace(retouch, covers=(*retouch.covers, *inside)))

    def path(self, new: Addition, number: int, words: str) -> Path:
        """A redacted copy has a name of its own, so that a plain one from an earlier run is never taken for it."""
        tags = [new.moment, new.retouch.tag, "redacted" if self._private(new.photo) else ""]
        suffix = copy_suffix(new.source)
        suffix = ".png" if new.screenshot and suffix not in ANIMATED_SUFFIXES else suffix
        return self.folder / asset_name(number, words, new.digest, suffix, tags)

    def copy(self, new: Addition, path: Path) -> bytes:
        if found := self._private(new.photo):
            log.info("%s: covered %s", path, _listed(found))
        elif new.moment and new.photo.data and not new.retouch:
            return new.photo.data  # it was encoded for this, and a second time would only cost quality
        side = None if new.screenshot or new.moment else LONGEST_SIDE
        return web_copy(new.source, path.suffix, side, [private.box for private in found], new.retouch)

    def warn_of(self, shown: Iterable[Photo]) -> None:
        """Whoever asks for redaction should know of the pictures that it does not reach."""
        for photo in shown:
            try:
                found = self._private(photo)
            except InputError:  # for `check` to report
                continue
            if found:
                log.warning("%s: in the page already, so not redacted; it shows %s", photo.label, _listed(found))

    def _private(self, photo: Photo) -> list[Private]:
        """What any frame of an animation shows is covered in all of them."""
        if not self.redacts:
            return []
        picture = self._features.picture(photo)
        if picture not in self._found:
            stills = map(self._features.picture, _stills_of(photo))
            found = (private for still in stills for private in private_data(text_lines(still, self._features)))
            self._found[picture] = list(dict.fromkeys(found))
        return self._found[picture]


def _stills_of(photo: Photo) -> Iterable[Photo]:
    if photo.source is None or copy_suffix(photo.source) not in ANIMATED_SUFFIXES:
        return [photo]
    return (Photo(photo.name, data=encoded(frame, ".png", True)) for frame in frames_of(photo.source))


def _listed(found: Iterable[Private]) -> str:
    kinds = Counter(private.kind for private in found)
    return ", ".join(kind + (f" ({count} lines)" if count > 1 else "") for kind, count in kinds.items())


def assets_in(
    folder: Path | None, redact: bool, *, crop: bool = False, box: bool = False, cover: Sequence[Region] = ()
) -> Assets | None:
    if redact and folder is None:
        raise StepsightError("--redact covers private data in copies, and never in your originals; add --assets DIR")
    if (crop or box or cover) and folder is None:
        raise StepsightError("--crop, --box and --cover change copies, and never your originals; add --assets DIR")
    return None if folder is None else Assets(folder, redact, crop=crop, box=box, cover=cover)
