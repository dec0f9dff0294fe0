"""What reading screenshots costs, in processor time and memory, and how much of that a camera roll pays.

python -m benchmarks.ocr DATA/screens/test DATA/corpus/test
"""

import argparse
import json
import os
import random
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.speed import STEPSIGHT, peak_megabytes, timed
from stepsight.features.cache import MODELS_FOLDER, cache_folder
from stepsight.features.encoder import Runtime
from stepsight.features.ocr.gate import is_screenshot
from stepsight.features.ocr.reader import OCR
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.store import Features, Picture
from stepsight.formats.guides_file import guide_to_json, read_guides_file

WIDTH = 1280


def pictures_in(split: Path, features: Features) -> list[Picture]:
    guides = read_guides_file(split / "guides.jsonl")
    return [features.picture(photo) for guide in guides for _, photo in guide.placed_photos]


def seconds_to_read(picture: Picture, features: Features) -> float:
    """From the file, past the cache."""
    started = time.process_time()
    OCR.encode([OCR.preprocess(features.pixels(picture, OCR.decode_at_least))])
    return time.process_time() - started


def print_reading(split: Path, count: int, features: Features) -> None:
    pictures = pictures_in(split, features)
    random.Random(0).shuffle(pictures)
    wide = (picture for picture in pictures if features.pixels(picture).width == WIDTH)
    _, *seconds = (seconds_to_read(picture, features) for _, picture in zip(range(count + 1), wide, strict=False))
    spread = f"mean {np.mean(seconds):.2f}, median {np.median(seconds):.2f}, most {max(seconds):.2f}"
    print(f"Reading one of {len(seconds)} screenshots {WIDTH} pixels wide, in processor seconds: {spread}")
    peak = peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))
    print(f"This process, which has loaded no other model: {peak:.0f} MB at the peak")


def print_gate(split: Path, features: Features) -> None:
    encoder, pictures = PhotoEncoder(SIGLIP_2, Runtime()), pictures_in(split, features)
    features.prepare((encoder, picture) for picture in pictures)
    read = sum(is_screenshot(picture, features, encoder) for picture in pictures)
    print(f"{split}: {read} of {len(pictures)} pictures are read ({read / len(pictures):.1%})")


def print_place(split: Path, count: int) -> None:
    guides = random.Random(0).sample(list(read_guides_file(split.resolve() / "shuffled.jsonl")), count)
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "guides.jsonl")).write_text("".join(json.dumps(guide_to_json(g)) + "\n" for g in guides))
        Path(scratch, MODELS_FOLDER).symlink_to(cache_folder() / MODELS_FOLDER)
        run = timed(*STEPSIGHT, "place", file, "--format", "jsonl", variables=os.environ | {"STEPSIGHT_CACHE": scratch})
    placed = len(run.output.splitlines())
    each = run.processor_seconds / placed
    print(f"Cold `place`, {placed} screenshots: {each:.2f} processor seconds each, {run.megabytes:.0f} MB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("screens", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--screenshots", type=int, default=20)
    parser.add_argument("--guides", type=int, default=3)
    arguments, features = parser.parse_args(), Features()
    print_place(arguments.screens, arguments.guides)  # first: on Linux a child's peak memory starts from its parent's
    print_reading(arguments.screens, arguments.screenshots, features)
    for split in (arguments.screens, arguments.photos):
        print_gate(split, features)


if __name__ == "__main__":
    main()
