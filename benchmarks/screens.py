"""The default model on the screenshots of publishers that it never saw. Its settings for screenshots are chosen here.

python -m benchmarks.screens SET/screens/val.jsonl --train SET/screens/train.jsonl

Without --train it scores the weights that ship, or --model. Each guide is scored as it was published, and with only the
steps that have a screenshot. A foreign screenshot comes from another guide of the same publisher.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.outcomes import Tasks, percent
from stepsight.api.arguments import model_options
from stepsight.api.jobs import affinity_model
from stepsight.features.store import Features
from stepsight.formats.guides_file import guide_to_json, read_guides_file
from stepsight.guide import Guide, Photo
from stepsight.models.ordered.model import Ordered, shipped_weights
from tools.train_ordered import learn_screens, only_pictured_steps

FIGURES = ("shuffled", "in_order", "sure", "sure_right", "swapped", "foreign", "quiet")
LOOSE_SHARE = 0.75  # of the steps that have screenshots


def write_tasks(guides: Sequence[Guide], folder: Path) -> None:
    """The files of a corpus split, less its questions."""
    files: dict[str, list[dict]] = {}
    for guide in guides:
        draw, placed = random.Random(guide.id), guide.placed_photos
        pictured = sorted({step for step, _ in placed})
        kept = draw.sample(pictured, round(LOOSE_SHARE * len(pictured)))
        loose = [photo for step, photo in placed if step in kept]
        bare = replace(guide, steps=tuple(replace(step, photos=()) for step in guide.steps))
        first, second = (draw.choice(guide.steps[step].photos) for step in draw.sample(pictured, 2))
        kin = [own for own in guides if own is not guide and own.extra["publisher"] == guide.extra["publisher"]]
        _, stranger = draw.choice(draw.choice(kin or [own for own in guides if own is not guide]).placed_photos)
        forms = {
            "guides": guide,
            "in-order": replace(bare, loose_photos=tuple(loose)),
            "shuffled": replace(bare, loose_photos=tuple(draw.sample(loose, len(loose)))),
            "swapped": _with(guide, {first: second, second: first}),
            "foreign": _with(guide, {first: stranger}),
        }
        for name, form in forms.items():
            files.setdefault(name, []).append(guide_to_json(form))
        for name, planted in {"swapped": (first, second), "foreign": (stranger,)}.items():
            files.setdefault(f"{name}-truth", []).append({"guide": guide.id, "photos": [str(p.path) for p in planted]})
    for name, rows in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def _with(guide: Guide, others: dict[Photo, Photo]) -> Guide:
    steps = (replace(step, photos=tuple(others.get(photo, photo) for photo in step.photos)) for step in guide.steps)
    return replace(guide, steps=tuple(steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("guides", type=Path)
    parser.add_argument("--train", type=Path)
    parser.add_argument("--model", default="ordered")
    given, features = parser.parse_args(), Features()
    guides, model = list(read_guides_file(given.guides.resolve())), affinity_model(given.model, model_options(False))
    if given.train:
        model = Ordered(weights=shipped_weights() | learn_screens(list(read_guides_file(given.train)), features))
    for form, own in {"as published": guides, "pictured steps": list(map(only_pictured_steps, guides))}.items():
        with tempfile.TemporaryDirectory() as folder:
            write_tasks(own, Path(folder))
            tasks = Tasks(Path(folder), model, features)
            outcomes = [*tasks.placements(), *tasks.checks()]
        print(f"{form}:", *(f"{figure} {percent(outcomes, figure):.1f}" for figure in FIGURES), sep="  ", flush=True)


if __name__ == "__main__":
    main()
