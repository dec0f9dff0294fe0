"""Builds the data sets of the studies in docs/results.md.

    python benchmarks/study_data.py DATA OUTPUT

DATA holds corpus/train, corpus/test and recipeqa. Training and validation questions are made by `stepsight questions`
from training guides alone. Each test split is a copy of questions that no setting was chosen on.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from stepsight.api.questions import questions
from stepsight.formats.datasets.recipeqa import archive_folder
from stepsight.formats.guides_file import guide_to_json, read_guides_file
from stepsight.question import VISUAL_TASKS, Task

HEADINGS = [Task.TEXTUAL_CLOZE]


def corpus(data: Path, split: str) -> list:
    return list(read_guides_file(data.resolve() / "corpus" / split / "guides.jsonl"))


def written(guides: list, file: Path) -> Path:
    file.write_text("".join(json.dumps(guide_to_json(guide)) + "\n" for guide in guides))
    return file


def with_headings(data: Path, split: str, work: str) -> Path:
    guides = [guide for guide in corpus(data, split) if len({step.title for step in guide.steps} - {""}) >= 4]
    return written(guides, Path(work, f"{split}.jsonl"))


def recipes(data: Path, folder: Path) -> None:
    """Real recipes, and the corpus guides that have headings and photos. Tested on real RecipeQA questions."""
    with tempfile.TemporaryDirectory() as work:
        files = [data / "recipeqa/recipes.jsonl", with_headings(data, "train", work)]
        questions(files, folder, tasks=HEADINGS, val=0.15, test=0, min_photos=0)
    shutil.copyfile(data / "recipeqa/textual-cloze.json", folder / "test.json")


def headings(data: Path, folder: Path) -> None:
    """The corpus guides that have headings, and photos too."""
    with tempfile.TemporaryDirectory() as work:
        questions(with_headings(data, "train", work), folder, tasks=HEADINGS, val=0.2, test=0, per_guide=16)
        questions(with_headings(data, "test", work), made := Path(work, "test"), tasks=HEADINGS, val=0, test=1)
        shutil.copyfile(made / "test.json", folder / "test.json")
        shutil.copytree(made / archive_folder("test"), folder / archive_folder("test"))


def visual(data: Path, folder: Path, domain: str | None = None, split_by: str = "source") -> None:
    def guides(split: str) -> list:
        return [guide for guide in corpus(data, split) if domain in (None, guide.extra["domain"])]

    with tempfile.TemporaryDirectory() as work:
        file = written(guides("train"), Path(work, "guides.jsonl"))
        questions(file, folder, tasks=VISUAL_TASKS, split_by=split_by, val=0.15, test=0, per_guide=4)
    tested = {guide.id for guide in guides("test")}
    asked = json.loads((data / "corpus/test/questions.json").read_text())["data"]
    (folder / "test.json").write_text(json.dumps({"data": [q for q in asked if q["recipe_id"] in tested]}))
    shutil.copytree(data / "corpus/test/images", folder / archive_folder("test"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    recipes(given.data, given.output / "recipes")
    headings(given.data, given.output / "headings")
    visual(given.data, given.output / "corpus")
    visual(given.data, given.output / "assembly", "assembly")
    visual(given.data, given.output / "craft", "craft", split_by="guide")  # 31 of its 34 guides have one source
