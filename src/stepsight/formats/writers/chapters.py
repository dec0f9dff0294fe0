"""A video's chapters as WebVTT, for `<track kind="chapters">`."""

import html
from collections.abc import Iterable

NOTE = "NOTE Chapters, written by stepsight"


def chapters_file(chapters: Iterable[tuple[float, float, str]]) -> str:
    """Each is a start, an end and a title."""
    cues = (
        f"{_stamp(start)} --> {_stamp(end)}\n{html.escape(' '.join(title.split()), quote=False)}"
        for start, end, title in sorted(chapters)
    )
    return "\n\n".join(["WEBVTT", NOTE, *cues]) + "\n"


def _stamp(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{thousandths:03}"
