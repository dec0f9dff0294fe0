"""Times a cold `check` of real screenshots with this code and with another version's, in turns, and scores both.

git worktree add ../release 3702f08
python -m benchmarks.side_by_side DATA/screens/test ../release/src
"""

import argparse
import json
import os
import random
import statistics
import tempfile
from pathlib import Path

from benchmarks.speed import STEPSIGHT, timed
from stepsight.api.demo import EXAMPLE
from stepsight.features.cache import FILE_NAME

HERE = Path(__file__).parents[1] / "src"
# Runs in either version, so it uses only what both have.
WORDS_FOUND = """
import re, sys
from pathlib import Path
from stepsight.features.ocr.reader import text_lines
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file

features, found, written = Features(), 0, 0
for guide in read_guides_file(Path(sys.argv[1])):
    for step in guide.steps:
        words = set(re.findall(r"\\w{3,}", f"{step.title} {step.text}".lower()))
        for photo in step.photos:
            read = " ".join(line.text for line in text_lines(features.picture(photo), features))
            found, written = found + len(words & set(re.findall(r"\\w{3,}", read.lower()))), written + len(words)
print(100 * found / written)
"""


def sample(split: Path, count: int) -> tuple[list[dict], int]:
    """Whole guides, with absolute paths, until they hold `count` screenshots."""
    guides = [json.loads(line) for line in (split / "guides.jsonl").read_text().splitlines()]
    random.Random(0).shuffle(guides)
    taken, screenshots = [], 0
    while screenshots < count:
        taken.append(guide := guides.pop())
        for step in guide["steps"]:
            step["images"] = [str(split.resolve() / image) for image in step["images"]]
            screenshots += len(step["images"])
    return taken, screenshots


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    parser.add_argument("other", type=Path, help="the other version's src folder")
    parser.add_argument("--screenshots", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    guides, screenshots = sample(arguments.split, arguments.screenshots)
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "guides.jsonl")).write_text("".join(json.dumps(guide) + "\n" for guide in guides))
        versions = {
            name: os.environ | {"PYTHONPATH": str(source.resolve()), "STEPSIGHT_CACHE": f"{scratch}/{name}"}
            for name, source in {"other": arguments.other, "this": HERE}.items()
        }
        runs = {name: [] for name in versions}
        for variables in versions.values():  # converts the model
            timed(*STEPSIGHT, "place", EXAMPLE / "pancakes.md", EXAMPLE / "photos", variables=variables)
        for _ in range(arguments.rounds):
            for name, variables in versions.items():
                for features in Path(scratch, name).glob(f"{FILE_NAME}*"):
                    features.unlink()
                runs[name].append(timed(*STEPSIGHT, "check", file, variables=variables))

        seconds = {name: statistics.median(run.seconds for run in own) for name, own in runs.items()}
        print(f"{screenshots} screenshots of {len(guides)} guides\n")
        print("| Version | Seconds | Times as fast | Peak MB | A step's words found in its picture, % |")
        print("|---|--:|--:|--:|--:|")
        for name, variables in versions.items():
            found = float(timed(STEPSIGHT[0], "-c", WORDS_FOUND, file, variables=variables).output)
            peak, ratio = max(run.megabytes for run in runs[name]), seconds["other"] / seconds[name]
            print(f"| {name} | {seconds[name]:.1f} | {ratio:.2f} | {peak:.0f} | {found:.1f} |")


if __name__ == "__main__":
    main()
