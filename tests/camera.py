"""A small page and its camera roll, for the tests of `place` and `serve`."""

import numpy as np
from fakes import COLOURS, colour_photo
from PIL import ExifTags, Image, ImageFilter

PAGE = """# Painting a kite

## 1. Paint the top red

Use the wide brush.

## 2. Paint the middle green

Let it dry.

## 3. Paint the tail blue

Hang it up.
"""


def project(folder, page=PAGE):
    """Returns the page and the folder of its photos, of which the yellow one fits no step."""
    (folder / "kite.md").write_text(page)
    for name, colour in {"a": "blue", "b": "red", "c": "yellow", "d": "green"}.items():
        colour_photo(folder / "roll" / f"{name}.jpg", colour)
    return folder / "kite.md", folder / "roll"


def exif(time=None, camera=None):
    tags = Image.Exif()
    if time:
        tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2025:03:01 {time}"
    if camera:
        tags[ExifTags.Base.Model] = camera
    return tags


def scene(colour, seed, blur=0, shift=0):
    """Blotches of light and dark on a colour. Each seed is another scene."""
    blotches = np.random.default_rng(seed).integers(-60, 60, (9, 12, 1)).repeat(30, 0).repeat(30, 1)
    pixels = np.clip(blotches + COLOURS[colour], 0, 255).astype(np.uint8)
    return Image.fromarray(pixels).crop((shift, 0, 320 + shift, 240)).filter(ImageFilter.GaussianBlur(blur))


def photos_by_step(page):
    from stepsight.api.read import read

    return [[photo.path.name for photo in step.photos] for guide in read(page) for step in guide.steps]
