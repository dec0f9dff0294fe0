"""What is said in a video, from the subtitles beside it or in it. FFmpeg reads their formats."""

import glob
import html
import io
import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.files import read_text
from stepsight.formats.media.video import Clip
from stepsight.formats.writers.chapters import holds_chapters

log = logging.getLogger(__name__)

_FORMATS = {".srt": "srt", ".vtt": "webvtt", ".ass": "ass", ".ssa": "ass"}
_LANGUAGE = re.compile(r"(\.[a-z]{2,3}([-_]\w+)*)?", re.IGNORECASE)
_TIMING = re.compile(r"^(.*\d.*-+ ?>.*\d:\d.*|Dialogue:.*)$", re.MULTILINE)
_TAG = re.compile(
    r"</?(?:[ibus]|font|c|v|lang|ruby|rt|span)(?:[ .][^<>]*)?>"
    r"|</[IBU]>|<([IBU])>(?=[^<]*</\1>)|<\d+:[\d:.]+>|\{\\[^{}]*\}"
)
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*")
_SOUND = re.compile(r"\[[^\[\]]*\]|[♪♫].*")  # a line such as [Music]


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str


def subtitles_of(clip: Clip) -> list[Cue]:
    """From `clip.srt` or `clip.en.vtt` beside `clip.mp4`, else from its own first track of text."""
    beside = [
        file
        for file in clip.path.parent.glob(f"{glob.escape(clip.path.stem)}.*")
        if file.suffix.lower() in _FORMATS and _belongs(file, clip.path) and file.is_file()
        if not holds_chapters(file)  # they would confirm the run that wrote them, right or wrong
    ]
    if beside:
        first, *others = sorted(beside, key=lambda file: (len(file.stem), file.name))
        log.info("%s: narration from %s%s", clip.name, first.name, "".join(f", not {file.name}" for file in others))
        return read_subtitles(first)
    with clip.opened() as container:
        for stream in container.streams.subtitles:
            if stream.codec_context and stream.codec_context.codec.text_sub:
                log.info("%s: narration from its own subtitles", clip.name)
                return spoken(_cues(clip.packets(container, stream), clip.seconds))
    return []


def read_subtitles(file: Path) -> list[Cue]:
    text = re.sub(r"\r\n?", "\n", read_text(file, limits.SUBTITLE_BYTES)).lstrip().replace("\0", "")
    kind = "webvtt" if text.startswith("WEBVTT") else _FORMATS[file.suffix.lower()].replace("webvtt", "srt")
    if kind == "webvtt":  # FFmpeg stops at the first block that is no cue
        blocks = re.split(r"\n\n+", text)
        cued = "\n\n".join(["WEBVTT", *(block.removeprefix("WEBVTT") for block in blocks if "-->" in block)])
    try:
        with av.open(io.BytesIO(f"{cued if kind == 'webvtt' else text}\n\n".encode()), "r", format=kind) as container:
            cues = _cues(container.demux(), lambda packet: float(packet.pts * packet.time_base))
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"{file}: not subtitles in SRT, WebVTT or ASS") from error
    if text and not cues and kind != "webvtt":
        raise InputError(f"{file}: no subtitle with a time such as 00:01:05,000 --> 00:01:08,000")
    if (unread := len(set(_TIMING.findall(text))) - len(cues)) > 0:
        log.warning("%s: cues that are empty or whose times cannot be read: %d", file, unread)
    elif not cues:
        log.warning("%s: holds no subtitles", file)
    return spoken(cues)


def _belongs(file: Path, video: Path) -> bool:
    return bool(_LANGUAGE.fullmatch(file.stem.removeprefix(video.name).removeprefix(video.stem)))


def _cues(packets: Iterable[Any], seconds: Callable[[Any], float]) -> list[Cue]:
    cues = []
    for packet in packets:
        if packet.size:
            start, text = seconds(packet), _text(packet)
            cues.append(Cue(start, start + max(float((packet.duration or 0) * packet.time_base), 0), text))
    return cues


def _text(packet: Any) -> str:
    """FFmpeg's decoders would take `<Enter>` for a tag, and the outline of a drawing for words."""
    if packet.stream.codec_context.name in ("srt", "subrip", "webvtt"):
        text = re.sub(r"<br ?/?>|\\N", "\n", bytes(packet).decode(errors="replace"))
        return _TAG.sub("", _DRAWING.sub("", text))
    try:
        parts = packet.decode()
    except av.FFmpegError:
        return ""
    texts = (part.ass.decode(errors="replace").split(",", 8)[-1] for part in parts)
    text = "\n".join(re.sub(r"(?<!\\)\{[^{}]*\}", "", _DRAWING.sub("", text)) for text in texts)
    return re.sub(r"\\([Nnh{}])", lambda found: {"N": "\n", "n": " ", "h": " "}.get(found[1], found[1]), text)


def spoken(cues: Iterable[Cue]) -> list[Cue]:
    """Automatic captions roll: each cue begins with the line that ended the one before."""
    said, last = [], ""
    for cue in sorted(cues, key=lambda cue: cue.start):
        lines = [words for line in html.unescape(cue.text).split("\n") if (words := " ".join(line.split()))]
        new = lines[1:] if lines[:1] == [last] else lines
        last = lines[-1] if lines else last
        if text := " ".join(line for line in new if not _SOUND.fullmatch(line)):
            said.append(Cue(cue.start, cue.end, text))
    return said
