"""Tells videos from photos, and spells a time in one. It needs no decoder, which the light install lacks."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from stepsight.errors import InputError
from stepsight.formats.media.photos import opened

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".wmv", ".flv"}
)
_TIME_IN_NAME = re.compile(r".*-(\d+)m(\d\d)s(\d{3})-(?:[a-z0-9]+-)*[0-9a-f]{8}\.\w+$")


def videos_and_photos(given: Sequence[str]) -> tuple[list[str], list[str]]:
    """An animated GIF is a video if it is named alone or among videos. Among pictures it is one of them."""
    first: dict[str, str] = {}
    once = list(dict.fromkeys(first.setdefault(os.path.realpath(name), name) for name in given))
    videos = [name for name in once if Path(name).suffix.lower() in VIDEO_SUFFIXES and not Path(name).is_dir()]
    if (videos or len(once) == 1) and all(name in videos or _is_animated_gif(name) for name in once):
        return once, []
    return videos, [name for name in once if name not in videos]


def _is_animated_gif(name: str) -> bool:
    if Path(name).suffix.lower() == ".gif":
        with suppress(InputError), opened(Path(name)) as image:
            return getattr(image, "is_animated", False)
    return False


def clock(seconds: float) -> str:
    """As a player shows it: 1:05, or 1:02:05."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def time_tag(seconds: float) -> str:
    """For the name of a still's file: 1m05s250."""
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 60}m{whole % 60:02}s{thousandths:03}"


def tagged_time(name: str) -> float | None:
    found = _TIME_IN_NAME.match(name)
    return int(found[1]) * 60 + int(found[2]) + int(found[3]) / 1000 if found else None
