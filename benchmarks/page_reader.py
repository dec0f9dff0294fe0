"""How often the reader leaves a photo with its own step's words, on pages for which that is known.

python benchmarks/page_reader.py DATA/pages

The folder's expected.jsonl has a line a page: {"file", "steps": [{"text", "photos": [file name]}]}.
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from stepsight.api.read import read


def overlap(first, second):
    words = [set(re.findall(r"[a-z]+|[^\W\da-z_]", text.lower())) for text in (first, second)]
    return len(words[0] & words[1]) / max(1, len(words[0] | words[1]))


def share_right(folder, page, **options):
    """A photo is right if no expected step has more words in common with the step that it was read at."""
    read_at = defaultdict(list)
    for guide in read(folder / page["file"], **options):
        for index, photo in guide.placed_photos:
            step = guide.steps[index]
            read_at[Path(photo.path or photo.name).name.lower()].append(f"{step.title} {step.text}")

    def is_right(words, text):
        return 0 < overlap(words, text) == max(overlap(words, step["text"]) for step in page["steps"])

    expected = [(photo.lower(), step["text"]) for step in page["steps"] for photo in step["photos"]]
    return np.mean([any(is_right(words, text) for words in read_at[photo]) for photo, text in expected])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    pages = [json.loads(line) for line in (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines()]
    ways = {"default": {}, "--no-model": {"model": None}, "--photos-stand after": {"photos_stand": "after"}}
    for name, options in ways.items():
        print(f"{name:22}{100 * np.mean([share_right(folder, page, **options) for page in pages]):.1f}%")


if __name__ == "__main__":
    main()
