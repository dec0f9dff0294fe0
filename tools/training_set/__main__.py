"""Builds the training set from clones of the repositories in sources.tsv, with stepsight's own reader.

python -m tools.training_set CLONES SET

A repository that is not yet in CLONES/OWNER/NAME is fetched at its commit. SET gets guides files whose pictures stay in
the clones: screens/ and photos/, each with train.jsonl and val.jsonl, and headings.jsonl, which is text alone.
The publishers take turns in each file, so that its first lines are a fair sample of it.
"""

import argparse
import csv
import hashlib
import json
import logging
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pathspec import GitIgnoreSpec
from PIL import Image

from stepsight.formats.guides_file import guide_to_json
from stepsight.formats.reading import Reader
from stepsight.guide import Guide, Photo, Step

SOURCES = Path(__file__).with_name("sources.tsv")
_LEAST_SIDES = (100, 200)  # pixels: what is smaller is an icon or a button
_FEWEST_PICTURED, _LEAST_SHARE_PICTURED = 3, 0.3
_MOST_STEPS = 24  # a longer procedure is cut into even parts
_FEWEST_HEADINGS = 4


@dataclass(frozen=True)
class Source:
    split: str
    pictures: str
    publisher: str
    repository: str
    commit: str
    licence: str
    pages: str
    """Patterns as in .gitignore, for those that are taken."""


def clone_of(source: Source, clones: Path) -> Path:
    folder = clones / source.repository
    git = ["git", "-C", str(folder)]
    if not folder.exists():
        subprocess.run(["git", "init", "-q", folder], check=True)
        address = f"https://github.com/{source.repository}"
        subprocess.run([*git, "fetch", "-q", "--depth=1", address, source.commit], check=True)
    if subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True, text=True).stdout.strip() != source.commit:
        subprocess.run([*git, "checkout", "-q", "--detach", source.commit], check=True)
    return folder


def guides_of(source: Source, clone: Path) -> Iterator[Guide]:
    reader, taken = Reader(), GitIgnoreSpec.from_lines(source.pages.split())
    for file in reader.files([str(clone)], print):
        if taken.match_file(path := Path(file).relative_to(clone).as_posix()):
            credit = {"source": source.repository, "commit": source.commit, "path": path, "license": source.licence}
            for number, guide in enumerate(reader.guides(file, print), 1):
                steps = [replace(step, extra={}) for step in guide.steps if not step.aside]
                parts = -(-len(steps) // _MOST_STEPS)
                for part in range(parts):
                    own = steps[part * len(steps) // parts : (part + 1) * len(steps) // parts]
                    name = f"{source.repository}:{path}#{number}.{part + 1}"
                    yield Guide(name, guide.title, tuple(own), extra={"publisher": source.publisher, **credit})


def with_new_pictures(guide: Guide, seen: set[bytes]) -> Guide | None:
    """Each picture serves once in the whole set. None where too few steps keep one."""
    digests: set[bytes] = set()

    def is_new(photo: Photo) -> bool:
        if not photo.path or photo.inline or not _is_large_still(photo.path):
            return False
        digest = hashlib.sha256(photo.path.read_bytes()).digest()
        is_unseen = digest not in seen and digest not in digests
        digests.add(digest)
        return is_unseen

    steps = tuple(replace(step, photos=tuple(filter(is_new, step.photos))) for step in guide.steps)
    if sum(bool(step.photos) for step in steps) < max(_FEWEST_PICTURED, _LEAST_SHARE_PICTURED * len(steps)):
        return None
    seen |= digests
    return replace(guide, steps=steps)


def _is_large_still(file: Path) -> bool:
    try:
        with Image.open(file, formats=("PNG", "JPEG", "WEBP")) as picture:
            return all(side >= least for side, least in zip(sorted(picture.size), _LEAST_SIDES, strict=True))
    except OSError:
        return False


def headings_of(guide: Guide) -> Guide | None:
    titled = tuple(Step(step.title, step.text) for step in guide.steps if step.title and step.text)
    return replace(guide, steps=titled) if len({step.title for step in titled}) >= _FEWEST_HEADINGS else None


def in_turns(guides: list[Guide]) -> list[Guide]:
    """The next guide is always of the publisher that has had the fewest steps."""
    steps: Counter[str] = Counter()
    turns = {}
    for guide in sorted(guides, key=lambda guide: hashlib.sha256(guide.id.encode()).digest()):
        turns[guide.id] = steps[guide.extra["publisher"]]
        steps[guide.extra["publisher"]] += len(guide.steps)
    return sorted(guides, key=lambda guide: (turns[guide.id], guide.id))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("set", type=Path)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    with SOURCES.open(newline="") as stream:
        sources = [Source(**row) for row in csv.DictReader(stream, delimiter="\t")]
    files: dict[str, list[Guide]] = defaultdict(list)
    seen: set[bytes] = set()
    for source in sources:
        for guide in guides_of(source, clone_of(source, given.clones.resolve())):
            if pictured := with_new_pictures(guide, seen):
                files[f"{source.pictures}/{source.split}.jsonl"].append(pictured)
            if headings := headings_of(guide):
                files["headings.jsonl"].append(headings)
    for name, guides in files.items():
        (file := given.set / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(json.dumps(guide_to_json(guide, file.parent)) + "\n" for guide in in_turns(guides)))
        pictures = Counter(guide.extra["publisher"] for guide in guides for _ in guide.placed_photos)
        print(f"{name}: {len(guides)} guides, {pictures.total()} pictures", dict(pictures.most_common()))


if __name__ == "__main__":
    main()
