"""Builds the data sets of the studies in docs/results/papers.md.

    python -m benchmarks.study_data DATA SET OUTPUT [NAME...]

DATA holds corpus, screens and recipeqa. SET is what `python -m tools.training_set` wrote.
Training and validation questions are drawn from training guides alone, and share no publisher
where the guides name one. Each test split is a copy of questions that no setting was chosen on.
"""

import argparse
import json
import random
import shutil
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from stepsight.api.questions import questions
from stepsight.errors import fail
from stepsight.features.encoder import Runtime
from stepsight.features.sentence import MINILM, SentenceEncoder
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.store import Features
from stepsight.formats.datasets.folder import DATASET, Split, write_dataset
from stepsight.formats.datasets.recipeqa import archive_folder
from stepsight.formats.guides_file import guide_to_json, read_guides_file
from stepsight.formats.writing import Writer
from stepsight.question import VISUAL_TASKS, Task
from stepsight.research.building.dataset import Recipe, build_splits
from stepsight.research.building.distractors import Pool
from stepsight.research.building.drafting import Drafter
from stepsight.research.building.splits import split_guides
from tools.train_ordered import only_pictured_steps

HEADINGS = {"tasks": [Task.TEXTUAL_CLOZE], "photo_encoder": SIGLIP_2}
FOLDERS = {"photos": "corpus", "screens": "screens"}
MOST_OF_A_RECIPE = 256
VALIDATION_QUESTIONS = {"photos": 300, "screens": 600}
WITHIN_A_GUIDE = 8
OWN_SHARE = 0.3  # of the training guides also give wrong choices themselves
# The tests' wrong pictures are the 20 nearest by ResNet-50. SigLIP 2's would be the hardest for the very encoder that
# the models use, so they are drawn from this wider share of a split.
NEAREST_SHARE = {"photos": 0.1, "screens": 0.2}


def guides_of(folder: str, split: str) -> list:
    return list(read_guides_file(given.data.resolve() / folder / split / "guides.jsonl"))


def written(guides: list, file: Path) -> Path:
    file.write_text("".join(json.dumps(guide_to_json(guide)) + "\n" for guide in guides))
    return file


def with_headings(split: str, work: str) -> Path:
    guides = [guide for guide in guides_of("corpus", split) if len({step.title for step in guide.steps} - {""}) >= 4]
    return written(guides, Path(work, f"{split}.jsonl"))


def recipes(folder: Path, *further: Path) -> None:
    """Real recipes, and the corpus guides that have headings and photos. Tested on real RecipeQA questions."""
    with tempfile.TemporaryDirectory() as work:
        files = [given.data / "recipeqa/recipes.jsonl", with_headings("train", work), *further]
        questions(files, folder, **HEADINGS, val=0.15, test=0, min_photos=0)
    shutil.copyfile(given.data / "recipeqa/textual-cloze.json", folder / "test.json")


def recipes_large(folder: Path) -> None:
    """Real recipes alone, with as many different questions as the longer ones give."""
    with tempfile.TemporaryDirectory() as work:
        options = {**HEADINGS, "val": 0.2, "test": 0, "min_photos": 0}
        questions(given.data / "recipeqa/recipes.jsonl", few := Path(work, "few"), **options)
        questions(given.data / "recipeqa/recipes.jsonl", folder, per_guide=MOST_OF_A_RECIPE, **options)
        for name in ("val.json", "tables/val.jsonl"):
            shutil.copyfile(few / name, folder / name)
    shutil.copyfile(given.data / "recipeqa/textual-cloze.json", folder / "test.json")


def headings(folder: Path) -> None:
    """The guides of `recipes` and SET's headings. Tested on the corpus guides that have headings, and photos too."""
    recipes(folder, given.set / "headings.jsonl")
    with tempfile.TemporaryDirectory() as work:
        questions(with_headings("test", work), made := Path(work, "test"), **HEADINGS, val=0, test=1)
        shutil.copyfile(made / "test.json", folder / "test.json")
        shutil.copytree(made / archive_folder("test"), folder / archive_folder("test"))


def of_set(kind: str, split: str) -> list:
    return list(read_guides_file(given.set.resolve() / kind / f"{split}.jsonl"))


@cache
def splits_of(kind: str) -> dict[str, Split]:
    if kind == "photos":
        free = [guide for guide in guides_of("corpus", "train") if "-NC" not in guide.extra["license"]]
        guides = split_guides(free, "source", 0.15, 0, 0)
        guides = {name: [*own, *of_set(kind, name)] for name, own in guides.items()}
    else:
        guides = {name: list(map(only_pictured_steps, of_set(kind, name))) for name in ("train", "val")}
    training = drawn(kind, guides["train"], given.questions, OWN_SHARE)
    return {"train": training, "val": drawn(kind, guides["val"], VALIDATION_QUESTIONS[kind], 0)}


def drawn(kind: str, guides: list, count: int, own_share: float) -> Split:
    neighbours = max(20, round(NEAREST_SHARE[kind] * sum(len(guide.placed_photos) for guide in guides)))
    recipe = Recipe(
        seed=0,
        tasks=VISUAL_TASKS,
        split_by="guide",
        val=0,
        test=0,
        per_guide=count // (2 * len(guides)) + 1,
        min_photos=3,
        distractors="nearest",
        neighbours=neighbours,
    )
    tools = (PhotoEncoder(SIGLIP_2, Runtime()), SentenceEncoder(MINILM, Runtime()), Features(), fail)
    split, drawer = build_splits(guides, recipe, *tools)["train"], random.Random(0)
    asked = split.questions
    if own := {guide.id for guide in split.guides if drawer.random() < own_share}:
        mixed = build_splits(guides, replace(recipe, distractors="mixed"), *tools)["train"].questions
        asked = [q for q in asked if q.guide_id not in own] + [q for q in mixed if q.guide_id in own]
    return Split(split.guides, drawer.sample(asked, min(count, len(asked))))


def visual(folder: Path, *kinds: str) -> None:
    splits = {
        name: Split(
            [guide for kind in kinds for guide in splits_of(kind)[name].guides],
            [question for kind in kinds for question in splits_of(kind)[name].questions],
        )
        for name in ("train", "val")
    }
    with Writer(inputs=()) as writer:
        write_dataset(writer.folder(folder, DATASET), splits, {"photo_encoder": SIGLIP_2})
    tests = [given.data / FOLDERS[kind] / "test" for kind in kinds]
    asked = [question for test in tests for question in json.loads((test / "questions.json").read_text())["data"]]
    (folder / "test.json").write_text(json.dumps({"data": asked}))
    for test in tests:
        shutil.copytree(test / "images", folder / archive_folder("test"), dirs_exist_ok=True)


def within(folder: Path) -> None:
    """Only to test on: cloze whose wrong screenshots come from the guide itself."""
    guides, source = splits_of("screens")["val"].guides, given.data / "screens/test"
    drafters = (Drafter(guide, Task.VISUAL_CLOZE, Pool((), None, None, 0), "same-guide", 0) for guide in guides)
    asked = [question for drafter in drafters for question in drafter.questions(WITHIN_A_GUIDE)]
    with Writer(inputs=()) as writer:
        write_dataset(writer.folder(folder, DATASET), {"val": Split(guides, asked)}, {})
    shutil.copyfile(source / "within.json", folder / "test.json")
    shutil.copytree(source / "images", folder / archive_folder("test"))


SETS = {
    "recipes": recipes,
    "recipes-large": recipes_large,
    "headings": headings,
    "photos": lambda folder: visual(folder, "photos"),
    "screens": lambda folder: visual(folder, "screens"),
    "both": lambda folder: visual(folder, "photos", "screens"),
    "within": within,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("names", nargs="*", default=list(SETS), help=", ".join(SETS))
    parser.add_argument("--questions", type=int, default=2400, help="to train on, of each kind of picture")
    given = parser.parse_args()
    for name in given.names:
        SETS[name](given.output / name)
