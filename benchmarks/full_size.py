"""`stepsight study --download` on a stand-in as large as RecipeQA, from a local server: time and peak memory.

    python benchmarks/full_size.py [--share 1.0] all --model tmeg

Arguments other than --share go to `study`. The stand-in has RecipeQA's numbers of questions and recipes, as much text,
and a file for each photo. Its steps and photos are drawn from a few thousand, the encoders are the tests' tiny ones,
and each run makes one update. So it shows that the command copes with the size, and says nothing about accuracy.
"""

import argparse
import io
import json
import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import pytest
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from mirror import mirror, zipped
from tiny_graph import tiny_study_options
from toy import stepsight

from stepsight.formats.datasets.recipeqa import PLACEHOLDER, archive_folder

QUESTIONS = {"train": 29_657, "val": 3_562, "test": 3_567}
QUESTIONS_PER_RECIPE, STEPS, SENTENCES_PER_STEP, DISTINCT = 4, 8, 16, 2_000
_VERBS = ("Cut", "Stir", "Glue", "Paint", "Wash", "Fold", "Bake", "Pour")
_NOUNS = ("board", "paper", "dough", "lid", "bowl", "wheel", "butter", "flour", "sauce", "tray")


class StandIn:
    def __init__(self) -> None:
        self.drawer, self.photos = random.Random(0), {}
        self._texts = [" ".join(self._sentence() for _ in range(SENTENCES_PER_STEP)) for _ in range(DISTINCT)]
        self._pictures = [self._picture() for _ in range(DISTINCT)]

    def split(self, name: str, count: int) -> bytes:
        recipes = (self._recipe(name, f"{name}-{n}") for n in range(-(-count // QUESTIONS_PER_RECIPE)))
        records = [record for recipe in recipes for record in recipe][:count]
        return json.dumps({"version": 0.9, "data": records}).encode()

    def _recipe(self, split: str, recipe: str) -> list[dict]:
        names = [f"{recipe}_{step}_0.jpg" for step in range(STEPS)]
        for name, picture in zip(names, self.drawer.sample(self._pictures, STEPS), strict=True):
            self.photos[(archive_folder(split) / name).as_posix()] = picture
        texts, titles = self.drawer.sample(self._texts, STEPS), [f"{verb} it" for verb in _VERBS]
        steps = [{"id": n + 1, "body": text, "videos": []} for n, text in enumerate(texts)]
        titled = [step | {"title": title} for step, title in zip(steps, titles, strict=True)]
        pictured = [step | {"images": [name]} for step, name in zip(steps, names, strict=True)]
        orders = [names[first:4] + names[:first] for first in range(4)]
        asked = {
            "textual_cloze": (pictured, [*titles[:3], PLACEHOLDER], titles[3:7]),
            "visual_cloze": (titled, [*names[:3], PLACEHOLDER], names[3:7]),
            "visual_coherence": (titled, [names[7], *names[1:4]], [names[7], *names[1:4]]),
            "visual_ordering": (titled, "Order the photos.", orders),
        }
        return [
            {"recipe_id": recipe, "qid": f"{recipe}-{task}", "task": task, "answer": 0}
            | {"context": context, "question": question, "choice_list": choices}
            for task, (context, question, choices) in asked.items()
        ]

    def _sentence(self) -> str:
        return "{} the {} with the {} now.".format(self.drawer.choice(_VERBS), *self.drawer.sample(_NOUNS, 2))

    def _picture(self) -> bytes:
        stream = io.BytesIO()
        Image.frombytes("RGB", (8, 8), self.drawer.randbytes(192)).save(stream, "JPEG")
        return stream.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--share", type=float, default=1.0, help="of RecipeQA's size")
    parser.add_argument("study")
    given, passed_on = parser.parse_known_args()
    stand_in = StandIn()
    files = {f"{name}.json": stand_in.split(name, round(given.share * count)) for name, count in QUESTIONS.items()}
    files["images.zip"] = zipped(stand_in.photos)
    print(
        f"{len(stand_in.photos):,} photos;",
        ", ".join(f"{name} {len(data) / 1e6:.0f} MB" for name, data in files.items()),
    )
    with tempfile.TemporaryDirectory() as work, pytest.MonkeyPatch.context() as patch, mirror(files, patch):
        patch.chdir(work)
        patch.setenv("STEPSIGHT_CACHE", os.fspath(Path(work, "cache")))
        options, started = [*tiny_study_options(patch), "--set=cpu_minutes=1e-9", *passed_on], time.process_time()
        result = stepsight("study", given.study, "recipeqa", "--download", *options)
    print(result.stdout, result.stderr[-2000:], sep="\n")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"exit status {result.exit_code}, {time.process_time() - started:.0f} processor seconds, {peak:.1f} GB at most"
    )


if __name__ == "__main__":
    main()
