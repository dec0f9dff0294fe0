"""Drafts real how-tos from their screenshots alone, and counts the titles that name what the author's step names.

python benchmarks/video/drafts.py DATA/screens/test [--guides N]
"""

import argparse
import re
import tempfile
from itertools import islice
from pathlib import Path

import stepsight
from stepsight.formats.media.assets import mark, mark_in
from stepsight.formats.media.photos import content_digest


def names_it(title, step):
    """The title's control, or one of its fields, stands in the step as a whole phrase."""

    def plain(text):
        return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])

    names = re.split(", | and ", title.removeprefix("Fill in ")) if title.startswith("Fill in ") else [title]
    return any(name and plain(name.removeprefix("Click ")) in plain(f"{step.title} {step.text}") for name in names)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    parser.add_argument("--guides", type=int, help="the first so many")
    arguments, right = parser.parse_args(), []
    for guide in islice(stepsight.read(arguments.split / "guides.jsonl"), arguments.guides):
        steps = {mark(content_digest(photo.path)): guide.steps[index] for index, photo in guide.placed_photos}
        with tempfile.TemporaryDirectory() as folder:
            for number, (_, photo) in enumerate(guide.placed_photos):
                Path(folder, f"Screenshot {number}{photo.path.suffix}").write_bytes(photo.path.read_bytes())
            drafted = stepsight.draft(folder, Path(folder, "draft", "guide.md"))
        right += [names_it(own.title, steps[mark_in(Path(own.photo).name)]) for own in drafted]
    print(f"{sum(right)} of {len(right)} titles name what their step names: {100 * sum(right) / len(right):.1f}%")


if __name__ == "__main__":
    main()
