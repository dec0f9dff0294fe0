"""Videos and subtitles, and Word files as `draft` reads them."""

import io
import logging.handlers
import random
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import av
import docx
import numpy as np
from PIL import Image

from fuzzing.damage import Reader, with_odd_bytes
from stepsight import limits
from stepsight.formats.media.sound import sound_of
from stepsight.formats.media.subtitles import read_subtitles, subtitles_of
from stepsight.formats.media.video import Clip
from stepsight.formats.pages.word import parse_word
from stepsight.formats.writers.from_word import word_as_markdown

FRAMES, RATE = 12, 2
TIMES = [(f"00:00:0{n}.000", f"00:00:0{n}.900") for n in range(4)]
WORDS = ["<i>Mash</i> them", "Stir &amp; wait", "Café\nau lait", "Flip it"]
VTT = "WEBVTT\n\nNOTE a\n\n" + "".join(f"{a} --> {b}\n{words}\n\n" for (a, b), words in zip(TIMES, WORDS, strict=True))
SRT = VTT.partition("NOTE a\n\n")[2].replace(".", ",")


@cache
def whole_videos() -> list[bytes]:
    kinds = [("mp4", "libx264"), ("matroska", "libx264"), ("webm", "libvpx-vp9"), ("gif", "gif"), ("avi", "mpeg4")]
    files = []
    for kind, codec in [*kinds, ("mpegts", "libx264")]:
        with av.open(data := io.BytesIO(), "w", kind, options={"fflags": "+bitexact"}) as container:
            stream = container.add_stream(codec, RATE, options={"g": "4"})
            stream.width, stream.height, stream.thread_count = 32, 16, 1
            stream.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
            sound = container.add_stream("aac", 8000, layout="mono") if kind in ("mp4", "matroska") else None
            for pixels in np.random.default_rng(0).integers(0, 256, (FRAMES, 16, 32, 3), np.uint8):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
            container.mux(stream.encode())
            if sound:
                silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
                silence.sample_rate, silence.pts = 8000, 0
                container.mux(sound.encode(silence) + sound.encode())
        files.append(data.getvalue())
    return files


@contextmanager
def warnings() -> Iterator[list[logging.LogRecord]]:
    logger, handler = logging.getLogger("stepsight"), logging.handlers.BufferingHandler(1000)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


def read_video(file: Path) -> None:
    with warnings() as warned, patch.object(limits, "VIDEO_PIXELS", 1_000_000):
        clip = Clip(str(file))
        times = [time for time, picture in clip.frames(0.5, 64) if picture.mode == "RGB"]
        assert times == sorted(set(times)) and times[0] >= 0 and times[-1] <= clip.length
        assert len(list(clip.frames_at(times[::5]))) == len(times[::5])
        subtitles_of(clip)
        sum(map(len, sound_of(clip)))
    # Cut off, and yet read. A GIF and an MPEG stream state no length, so nothing tells that of them.
    if any(whole.startswith(file.read_bytes()) for whole in whole_videos() if not whole.startswith(b"G")):
        assert warned or len(times) >= FRAMES - 2 * RATE


def read_cues(file: Path) -> None:
    with warnings() as warned:
        cues = read_subtitles(file)
    assert all(cue.text and cue.start <= cue.end for cue in cues)
    if not warned and re.search(rb"\n\n00:00:03.000 --> 00:00:03.900\nFlip it\n", file.read_bytes()):
        assert any("Flip it" in cue.text for cue in cues)


@cache
def word_parts() -> dict[str, bytes]:
    document = docx.Document()
    document.add_heading("Kite", 0)
    for step in ("Paint it", "Hang it"):
        numbering = document.add_paragraph(step, "List Paragraph")._p.pPr.get_or_add_numPr()
        numbering.get_or_add_ilvl().val, numbering.get_or_add_numId().val = 0, 5
        Image.new("RGB", (9, 9), "red").save(picture := io.BytesIO(), "PNG")
        document.add_picture(picture)
    document.add_table(1, 2).rows[0].cells[0].text = "Brush"
    document.save(data := io.BytesIO())
    with zipfile.ZipFile(data) as whole:
        parts = {name: whole.read(name) for name in whole.namelist() if "Effects" not in name}
    # The template's styles are most of the file, and so of the time.
    unused = rb"<w:latentStyles.*</w:latentStyles>|<w:style w:type=.table.*?</w:style>|<Relationship [^>]*Effects[^>]*>"
    return {name: re.sub(unused, b"", part, flags=re.DOTALL) for name, part in parts.items()}


def odd_word_file(chance: random.Random) -> bytes:
    """Mostly still XML: one attribute has an odd value, or one empty element is gone."""
    parts = dict(word_parts())
    name = chance.choice(["word/document.xml"] * 4 + ["word/numbering.xml", "word/_rels/document.xml.rels"])
    start, end = chance.choice([found.span() for found in re.finditer(rb'(?<==")[^"]*|<[^<>]*/>', parts[name])])
    odd = parts[name][:start] + chance.choice([b"", b"", b"-1", b"x", b"9" * 30, b"../a"]) + parts[name][end:]
    parts[name] = odd if chance.random() < 0.85 else with_odd_bytes(parts[name], chance)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        for name, part in parts.items():
            file.writestr(name, part)
    return data.getvalue()


def read_for_a_draft(file: Path) -> None:
    with warnings() as warned:
        text = word_as_markdown(file.read_bytes(), file, lambda data, suffix: "a.png")
    blocks = parse_word(file.read_bytes(), file).blocks
    shown = [block for block in blocks if block.shown.data]
    assert warned or text.count("](a.png)") >= len(shown)
    assert warned or all(word in text for block in blocks for word in ("Paint", "Hang", "Brush") if word in block.text)


READERS = {
    "draft.docx": Reader(odd_word_file, read_for_a_draft),
    "video.mp4": Reader(lambda chance: with_odd_bytes(chance.choice(whole_videos()), chance), read_video),
    "subtitles.srt": Reader(lambda chance: with_odd_bytes(chance.choice([SRT, VTT]).encode(), chance), read_cues),
}
