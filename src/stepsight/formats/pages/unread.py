"""Files that no reader takes, and that look like pages all the same. Any generator may have an ending of its own."""

import mimetypes
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from stepsight.formats.confinement import allowed
from stepsight.formats.files import encoding_of
from stepsight.formats.pages.readers import MARKUP_NOT_READ
from stepsight.formats.pages.wording import ANY_PICTURE, PICTURE_ELEMENT, PICTURE_MARKUP

ENDING_NOT_KNOWN = "its ending is not known; name its markup under page-endings in the settings, or use --built"
_TELLING_BYTES = 100_000


@dataclass(frozen=True)
class EndingsToOpen:
    """The known ones, and all but those of common programs, data and media."""

    known: Collection[str]

    def __contains__(self, ending: object) -> bool:
        return ending in self.known or ending not in _of_other_files()


def looks_like_a_page(file: Path) -> bool:
    """It shows a picture."""
    ending = file.suffix.lower()
    sign = PICTURE_ELEMENT if ending == ".xml" else ANY_PICTURE if ending in MARKUP_NOT_READ else PICTURE_MARKUP
    with suppress(OSError), allowed(file).open("rb") as stream:
        start = stream.read(_TELLING_BYTES)
        text = start.decode(encoding_of(start), "replace")
        return "\0" not in text and bool(sign.search(text))
    return False


@cache
def _of_other_files() -> frozenset[str]:
    """From Python's own table, not the system's."""
    return frozenset(["", ".webp", ".po", ".pot", *mimetypes.MimeTypes().types_map[True]]) - {".txt"}
