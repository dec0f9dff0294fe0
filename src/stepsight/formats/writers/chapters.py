"""A video's chapters as WebVTT, for `<track kind="chapters">`."""

import html
from collections.abc import Iterable
from pathlib import Path

from stepsight.formats.writing import Kind

_NOTE = "NOTE Chapters, written by stepsight"
CHAPTERS = Kind("a file of chapters that stepsight wrote", rb"WEBVTT\s+" + _NOTE.encode())
"""A video's subtitles are likely to have the same name."""


def holds_chapters(file: Path) -> bool:
    return file.stat().st_size > 0 and CHAPTERS.holds(file)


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
