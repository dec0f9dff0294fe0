"""A video's chapters as WebVTT, for `<track kind="chapters">`."""

import html
from collections.abc import Iterable
from pathlib import Path

from stepsight.errors import StepsightError

_NOTE = "NOTE Chapters, written by stepsight"


def holds_chapters(file: Path) -> bool:
    with file.open("rb") as stream:
        return _NOTE.encode() in stream.read(100)


def refuse_to_overwrite(file: Path) -> None:
    """A video's subtitles are likely to have the same name."""
    if file.is_dir() or (file.is_file() and file.stat().st_size and not holds_chapters(file)):
        raise StepsightError(f"{file}: exists, and holds no chapters that stepsight wrote; name another file")


def chapters_file(chapters: Iterable[tuple[float, float, str]]) -> str:
    """Each is a start, an end and a title."""
    cues = (
        f"{_stamp(start)} --> {_stamp(end)}\n{html.escape(' '.join(title.split()), quote=False)}"
        for start, end, title in sorted(chapters)
    )
    return "\n\n".join(["WEBVTT", _NOTE, *cues]) + "\n"


def _stamp(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{thousandths:03}"
