"""Small sites for the tests of `read` and `check`."""

import json
import random

from PIL import Image, ImageDraw
from typer.testing import CliRunner

from stepsight.cli import app

TEXTS = ["Sand the red board", "Glue the green dowel", "Screw in the blue hook"]
EXPECTED = [(text, [f"{letter}.jpg"]) for text, letter in zip(TEXTS, "abc", strict=True)]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def scene(path, seed, size=(640, 480), **save_options):
    """A picture with detail, which differs for each seed."""
    chance, image = random.Random(seed), Image.new("RGB", (640, 480), "white")
    for _ in range(30):
        x, y = chance.randrange(600), chance.randrange(440)
        colour = tuple(chance.randrange(256) for _ in "rgb")
        ImageDraw.Draw(image).ellipse((x, y, x + chance.randrange(20, 160), y + chance.randrange(20, 160)), colour)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.resize(size).save(path, **save_options)
    return path


def steps_page(*photos, texts=TEXTS):
    """The photo of step n is on line 6n + 1."""
    steps = (
        f"## Step {n}\n\n{text}.\n\n![]({photo})\n"
        for n, (text, photo) in enumerate(zip(texts, photos, strict=True), 1)
    )
    return "# Shelf\n\n" + "\n".join(steps)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
