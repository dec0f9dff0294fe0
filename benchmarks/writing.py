"""Writes photos into real Markdown pages, and counts the pages on which each is read back at its step.

python benchmarks/writing.py DATA/pages
"""

import argparse
import random
import re
from pathlib import Path

from stepsight.formats.pages.page import MARKDOWN_SUFFIXES
from stepsight.formats.writers.writable_page import NewPhoto, WritablePage
from stepsight.placing.roll import summary

_IMAGE = r"!\[[^\]]*\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])(?:\{[^}]*\})?"
PHOTOS = re.compile(rf"\[{_IMAGE}\]\([^)]*\)|!\[\[.*?\]\]|{_IMAGE}|<img\b[^>]*>".encode(), re.IGNORECASE)
CASES = {  # name: whether the page's own photos stay, and the share of steps that get a new one
    "photos taken out, one at every step": (False, 1.0),
    "photos taken out, one at some steps": (False, 0.6),
    "photos kept, one more at some steps": (True, 0.6),
}


def steps_of(page):
    return [step for guide in page.guides for step in guide.steps]


def round_trip(file, keep, share):
    """Whether the page was only inserted into, how many photos were read at their step, and how many were written."""
    before = file.read_bytes() if keep else PHOTOS.sub(b"", file.read_bytes())
    page, chance = WritablePage(before, str(file)), random.Random(0)
    steps = [(index, step) for index, step in enumerate(steps_of(page)) if chance.random() < share]
    photos = [NewPhoto(index, file.with_name(f"new-{index}.jpg"), summary(step)) for index, step in steps]
    after = page.with_photos(photos)
    read = steps_of(WritablePage(after, str(file)))
    found = {(index, photo.path.name) for index, step in enumerate(read) for photo in step.photos if photo.path}
    rest = iter(after)
    return all(byte in rest for byte in before), sum((p.step, p.path.name) in found for p in photos), len(photos)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder with a folder for each site")
    files = sorted(file for file in parser.parse_args().pages.glob("*/**/*") if file.suffix in MARKDOWN_SUFFIXES)
    for name, (keep, share) in CASES.items():
        results = {file: round_trip(file, keep, share) for file in files}
        inserted, right, written = map(sum, zip(*results.values(), strict=True))
        wrong = [file for file, (_, found, count) in results.items() if found < count]
        print(f"{name}: {len(files)} pages, {inserted} only inserted into, {len(files) - len(wrong)} read back whole")
        print(f"  {right} of {written} photos at their step", *wrong, sep="\n  ")


if __name__ == "__main__":
    main()
