"""The guides and questions on which a judge is measured, drawn by seed from a split of the corpus."""

import json
import math
import random
import re
from copy import deepcopy
from dataclasses import astuple, dataclass
from pathlib import Path

import stepsight
from stepsight.checking.duplicates import find_duplicates
from stepsight.features.store import Features
from stepsight.guide import Photo

SEED = 0
RECORDED = Path(__file__).with_name("answers.jsonl")
PLACING = ("shuffled", "in_order")
FILES = {"shuffled": "shuffled", "in_order": "in-order", "swapped": "swapped", "foreign": "foreign", "quiet": "guides"}
OTHER_COLOUR = {"red": "green", "green": "red", "blue": "yellow", "yellow": "blue", "black": "white", "white": "black"}
COLOUR = re.compile(rf"\b({'|'.join(OTHER_COLOUR)})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Size:
    guides: int
    recoloured: int
    """Guides in which a step is made to name a wrong colour."""
    questioned: int
    """The first of the guides, each with one question of each task."""

    def cut_to(self, most):
        return Size(*(min(count, most or count) for count in astuple(self)))


SIZES = {"train": Size(30, 8, 5), "test": Size(40, 16, 15)}


class Cases:
    """A smaller size gives the first of a larger one's cases."""

    def __init__(self, split: Path, size: Size, most_photos: float = math.inf) -> None:
        self.split = split
        published = {guide["id"]: guide for guide in self._rows("guides")}
        order = random.Random(SEED).sample(sorted(published), len(published))
        order = [n for n in order if sum(len(step["images"]) for step in published[n]["steps"]) <= most_photos]
        drawn = order[: size.guides]
        self.guides = {
            task: [guide for guide in self._rows(file) if guide["id"] in drawn] for task, file in FILES.items()
        }
        self.true_steps = {
            (name, photo): number
            for name in drawn
            for number, step in enumerate(published[name]["steps"], 1)
            for photo in step["images"]
        }
        self.faults = {
            kind: {row["guide"]: row["photos"] for row in self._rows(f"{kind}-truth") if row["guide"] in drawn}
            for kind in ("swapped", "foreign")
        }
        moves = [moved(published[name]) for name in drawn if not self._repeats_a_photo(published[name])]
        self.guides["misplaced"] = [guide for guide, _ in moves]
        self.faults["misplaced"] = {guide["id"]: photos for guide, photos in moves}
        planted = [found for name in order if (found := recoloured(published[name]))][: size.recoloured]
        self.guides["contradicts"] = [guide for guide, _ in planted]
        self.faults["contradicts"] = {guide["id"]: photos for guide, photos in planted}
        first = {}
        for question in json.loads((split / "questions.json").read_text(encoding="utf-8"))["data"]:
            if question["recipe_id"] in order[: size.questioned]:
                first.setdefault((question["recipe_id"], question["task"]), question)
        self.questions = list(first.values())

    def write(self, folder: Path) -> None:
        """A file for each task, as the commands take it."""
        (folder / "images").symlink_to((self.split / "images").resolve())
        for task, guides in self.guides.items():
            (folder / f"{task}.jsonl").write_text("".join(f"{json.dumps(guide)}\n" for guide in guides))
        (folder / "questions.json").write_text(json.dumps({"data": self.questions}))

    def _repeats_a_photo(self, guide):
        """`check` shows no model the copies that stand at different steps, so a move could change its request."""
        features = Features()
        names = [name for step in guide["steps"] for name in step["images"]]
        return any(find_duplicates([features.picture(Photo(name, self.split / name)) for name in names], features))

    def _rows(self, name):
        return [json.loads(line) for line in (self.split / f"{name}.jsonl").read_bytes().splitlines()]


def run(task, folder, **options):
    """The public function's results on a file that `Cases.write` made."""
    if task == "questions":
        return stepsight.answer(folder / "questions.json", images=folder / "images", **options)
    if task in PLACING:
        return stepsight.place(folder / f"{task}.jsonl", in_order=task == "in_order", **options)
    return stepsight.check(folder / f"{task}.jsonl", **options)


def moved(guide):
    """The guide with one photo at another step, and that photo."""
    guide, draw = deepcopy(guide), random.Random(f"{SEED} moved {guide['id']}")
    source = draw.choice([step for step in guide["steps"] if step["images"]])
    photo = source["images"].pop(draw.randrange(len(source["images"])))
    draw.choice([step for step in guide["steps"] if step is not source])["images"].append(photo)
    return guide, [photo]


def recoloured(guide):
    """The guide with another colour in one step, and that step's photos. Nobody has looked whether they show it."""
    guide = deepcopy(guide)
    steps = [
        step
        for step in guide["steps"]
        if step["images"] and len({word.lower() for word in COLOUR.findall(f"{step['title']} {step['text']}")}) == 1
    ]
    if not steps:
        return None
    step = random.Random(f"{SEED} {guide['id']}").choice(steps)
    for key in ("title", "text"):
        step[key] = COLOUR.sub(_other_colour, step[key])
    return guide, step["images"]


def _other_colour(found):
    other = OTHER_COLOUR[found[0].lower()]
    return other.upper() if found[0].isupper() else other.title() if found[0].istitle() else other
