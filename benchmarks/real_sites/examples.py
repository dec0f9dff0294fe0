"""Builds a rule's examples as small sites. The tests check them, and the fit keeps to them."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import ExifTags, Image, ImageColor, ImageDraw, ImageFont

from benchmarks.real_sites.cases import Case, Examiner, duplicate_cases, outdated_cases, wrong_step_cases
from stepsight.checking.rules import RULES
from stepsight.checking.rules.rule import Files, Sample


def build(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8") if isinstance(content, str) else _draw(path, content)


def example_cases() -> Iterator[Case]:
    """Of those that need neither a model, as colours do, nor a history."""
    for name, cases_of in {
        "duplicate": duplicate_cases,
        "outdated": outdated_cases,
        "swapped": wrong_step_cases,
    }.items():
        rule = RULES[name]
        for example in (*rule.failing, *rule.passing):
            if any(isinstance(file, Sample) and file.colour for file in example.files.values()):
                continue
            with TemporaryDirectory() as folder:
                build(Path(folder), example.files)
                (Path(folder) / ".git").mkdir()
                examiner = Examiner()
                for case in cases_of(examiner.examine(examiner.context(Path(folder) / "p.md"), None, reads=True)):
                    case = replace(case, is_example=True)
                    yield case.blaming(name) if example in rule.failing else case


def _draw(path: Path, sample: Sample) -> None:
    image, exif = Image.new("RGB", (520, 60 + 40 * (len(sample.lines) or 8)), sample.colour or "white"), Image.Exif()
    pen, chance = ImageDraw.Draw(image), random.Random(sample.copy_of or path.name)
    for row, line in enumerate(sample.lines, 1):
        pen.text((30, 40 * row - 10), line, "black", ImageFont.load_default(22))
    for _ in range(0 if sample.lines or sample.colour else 30):
        x, y = chance.randrange(image.width), chance.randrange(image.height)
        pen.ellipse((x - 50, y - 40, x + 50, y + 40), chance.choice(sorted(ImageColor.colormap)))
    if sample.has_position:
        exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (61, 0, 0), ExifTags.GPS.GPSLongitude: (24, 0, 0)}
    image.reduce(2 if sample.copy_of else 1).save(path, exif=exif)
