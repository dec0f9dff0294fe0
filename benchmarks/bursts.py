"""How often `place` takes the photos of two steps for one shot, and how often it finds a simulated second shot.

python benchmarks/bursts.py DATA/corpus/train
"""

import argparse
import random
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import ImageEnhance, ImageFilter

from stepsight.formats.guides_file import read_guides_file
from stepsight.formats.media.photos import load_photo
from stepsight.placing.bursts import AT_ANY_TIME, IN_A_BURST, LOOKS, difference


def shot(photo, chance=None):
    """The middle of a photo. With `chance`, moved by up to 2%, turned by up to a degree and exposed differently."""
    x, y, turn, light = (chance.uniform(-most, most) if chance else 0 for most in (0.02, 0.02, 1, 0.05))
    box = np.array([0.04 + x, 0.04 + y, 0.96 + x, 0.96 + y]) * (photo.size * 2)
    return ImageEnhance.Brightness(photo.rotate(turn).crop(tuple(box))).enhance(1 + light)


def blurred(photo):
    return photo.filter(ImageFilter.GaussianBlur(max(photo.size) / 200))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    chance, pairs = random.Random(0), {"neighbouring steps": [], "blurred": [], "shaken and blurred": []}
    for guide in read_guides_file(parser.parse_args().split / "guides.jsonl"):
        photos = [(step, load_photo(photo.path)) for step, photo in guide.placed_photos]
        small = [(step, LOOKS.thumbnail(photo)) for step, photo in photos]
        pairs["neighbouring steps"] += [(a, b) for (step, a), (later, b) in pairwise(small) if step != later]
        photo = chance.choice(photos)[1]
        first = LOOKS.thumbnail(shot(photo))
        pairs["blurred"].append((first, LOOKS.thumbnail(blurred(shot(photo)))))
        pairs["shaken and blurred"].append((first, LOOKS.thumbnail(blurred(shot(photo, chance)))))
    for name, found in pairs.items():
        apart = np.array([difference(*pair) for pair in found])
        untimed, timed = (np.mean(apart <= most) for most in (AT_ANY_TIME, IN_A_BURST))
        print(f"{name}: {len(found)} pairs; one shot at any time {untimed:.1%}, within seconds {timed:.1%}")


if __name__ == "__main__":
    main()
