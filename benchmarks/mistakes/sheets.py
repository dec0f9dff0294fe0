"""Sheets that show many steps with their pictures, large enough to read."""

import io
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from benchmarks.mistakes.clones import Clone
from benchmarks.mistakes.mining import Candidate

SIDE = 1092  # what a vision-language model is commonly shown without scaling
_MARKUP = re.compile(r"\*\*|``|</?(?:br|b|div|span|a|p)\b[^>]*>|\(https?://[^)]*\)|[-=~^]{4,}")


def panel(
    title: str, words: list[tuple[str, str]], pictures: list[tuple[bytes, int]], width: int = SIDE // 2
) -> Image.Image:
    """A title, paragraphs with their colours, and pictures with their greatest heights, in a row where they fit."""
    size = 11 if width < SIDE else 14
    paragraphs = [(_MARKUP.sub("", text), colour) for text, colour in [(title, "red"), *words]]
    lines = [(line, colour) for text, colour in paragraphs for line in textwrap.wrap(text, 19 * width // (10 * size))]
    drawn = Image.new("RGB", (width, SIDE), "white")
    pen, font = ImageDraw.Draw(drawn), ImageFont.load_default(size)
    for number, (line, colour) in enumerate(lines):
        pen.text((3, 3 + number * (size + 1)), line, colour, font)
    left, top, bottom = 3, 6 + len(lines) * (size + 1), 0
    for data, tallest in pictures:
        picture = _opened(data)
        picture.thumbnail((width - 8, tallest), Image.Resampling.BICUBIC)
        if left + picture.width > width:
            left, top = 3, bottom + 4
        drawn.paste(picture, (left, top))
        pen.rectangle((left, top, left + picture.width, top + picture.height), outline="blue")
        left, bottom = left + picture.width + 6, max(bottom, top + picture.height)
    pen.rectangle((0, 0, width, 1), fill="black")
    return drawn.crop((0, 0, width, min(SIDE, bottom + 4)))


def candidate_panel(clone: Clone, candidate: Candidate, number: int) -> Image.Image:
    """The step as it was, the old picture, and the new one if there is one."""
    page = clone.shown(clone.blob(candidate.before, candidate.page))
    shown = next(shown for shown in page if shown.line == candidate.line_before)
    pictures = [(clone.read(f"{candidate.before}:{candidate.picture_before}"), 290)]
    if candidate.found != "reworded":
        pictures.append((clone.read(f"{candidate.after}:{candidate.picture_after}"), 150))
    title = f"#{number} {candidate.found} [{candidate.hint}] {candidate.subject[:50]}"
    return panel(title, [(shown.step[-320:], "black"), (shown.following[:90], "grey")], pictures)


def write_sheets(panels: Iterable[Image.Image], folder: Path, prefix: str) -> Iterator[Path]:
    """The panels are equally wide. Each goes into the first gap that holds it."""
    folder.mkdir(parents=True, exist_ok=True)
    columns: list[list[Image.Image]] = []
    for drawn in panels:
        roomy = (column for column in columns if sum(own.height for own in column) + drawn.height <= SIDE)
        if column := next(roomy, None):
            column.append(drawn)
        else:
            columns.append([drawn])
    width = columns[0][0].width if columns else SIDE
    for number, first in enumerate(range(0, len(columns), SIDE // width), 1):
        sheet = Image.new("RGB", (SIDE, SIDE), "white")
        for across, column in enumerate(columns[first : first + SIDE // width]):
            for index, drawn in enumerate(column):
                sheet.paste(drawn, (across * width, sum(above.height for above in column[:index])))
        path = folder / f"{prefix}{number:02}.png"
        sheet.save(path, compress_level=1)
        yield path


def _opened(data: bytes) -> Image.Image:
    """Grey for a drawing, or a file that the clone lacks."""
    try:
        picture = Image.open(io.BytesIO(data))
        picture.draft("RGB", (SIDE, SIDE))
        if not picture.has_transparency_data:
            return picture.convert("RGB")
        flat, picture = Image.new("RGB", picture.size, "white"), picture.convert("RGBA")
        flat.paste(picture, mask=picture)
    except OSError:
        return Image.new("RGB", (60, 60), "grey")
    return flat
