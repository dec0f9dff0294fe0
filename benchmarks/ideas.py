"""What each idea in `ordered` adds: it is trained without that idea, and scored on sources that it never saw.

python -m benchmarks.ideas DATA/corpus/train DATA/recipeqa/recipes.jsonl
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.outcomes import FIGURES, Tasks, percent
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.guide import Guide
from stepsight.models.ordered.head_inputs import Table
from stepsight.models.ordered.model import Ordered
from stepsight.models.ordered.sampling import SHOWN
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.question import Task
from tools.train_ordered import learn

FOLDS = 2


def source_of(guide: Guide) -> str:
    return guide.extra.get("source", guide.id)


def only_cosine(table: Table) -> Table:
    return replace(table, fits=table.fits * (np.arange(table.fits.shape[-1]) == 0))


# An input that is zero all through training gets no weight, so it counts for nothing afterwards either.
WITHOUT: dict[str, Callable[[Table], Table]] = {
    "everything kept": lambda table: table,
    "no likeness between items": lambda table: replace(table, pairs=table.pairs * 0),
    "no usual place in a guide": lambda table: replace(table, places=table.places * 0),
    "only the encoder's cosine to a step": only_cosine,
}


def by_source(guides: list[Guide], count: int) -> Iterator[tuple[list[Guide], list[Guide]]]:
    """For each fold, the guides to learn from and those to score, which share no source."""
    folds: list[list[Guide]] = [[] for _ in range(count)]
    for source, _ in Counter(map(source_of, guides)).most_common():
        min(folds, key=len).extend(guide for guide in guides if source_of(guide) == source)
    for fold in folds:
        yield [guide for other in folds if other is not fold for guide in other], fold


def held_out(name: str, guides: list[Guide], alter: Callable[[Table], Table]) -> Iterator[tuple[Ordered, list[Guide]]]:
    for rest, fold in by_source(guides, FOLDS):
        yield Ordered(weights=learn(name, rest, Features(), alter)), fold


def heading_puzzles(recipes: list[Guide]) -> Iterator[Puzzle]:
    """The first choice is right, and the others are headings of other recipes, drawn by chance."""
    random = np.random.default_rng(0)
    headings = [[step.title.strip() for step in recipe.steps if step.title.strip()] for recipe in recipes]
    everything = [heading for own in headings for heading in own]
    for recipe, own in zip(recipes, headings, strict=True):
        steps, others = (
            tuple(Instruction("", step.text) for step in recipe.steps),
            [h for h in everything if h not in own],
        )
        for blank in range(SHOWN * 2 * (len(own) >= SHOWN)):
            items: list = [own[index] for index in np.sort(random.choice(len(own), SHOWN, replace=False))]
            choices = [items[blank % SHOWN], *map(str, random.choice(others, SHOWN - 1))]
            items[blank % SHOWN] = None
            yield Puzzle(Task.TEXTUAL_CLOZE, steps, tuple(items), tuple((choice,) for choice in choices))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    parser.add_argument("recipes", type=Path)
    arguments, features = parser.parse_args(), Features()
    guides, recipes = (list(read_guides_file(file)) for file in (arguments.split / "guides.jsonl", arguments.recipes))
    figures = [figure for figure in FIGURES if not figure.startswith("sure")]
    print(f"| | {' | '.join(figures)} | headings |\n|---|{'--:|' * (len(figures) + 1)}")
    for name, alter in WITHOUT.items():
        outcomes = [
            outcome
            for model, fold in held_out("photos", guides, alter)
            for outcome in Tasks(arguments.split, model, features, {guide.id for guide in fold}).outcomes()
        ]
        right = [
            scores.argmax() == 0
            for model, fold in held_out("headings", recipes, alter)
            for scores in model.choice_scores(list(heading_puzzles(fold)), features)
        ]
        cells = [*(percent(outcomes, figure) for figure in figures), 100 * np.mean(right)]
        print(f"| {name} | {' | '.join(f'{cell:.1f}' for cell in cells)} |", flush=True)


if __name__ == "__main__":
    main()
