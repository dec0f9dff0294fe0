"""The heads for screenshots, trained anew and scored on sources that they never saw. Their settings are chosen here.

python -m benchmarks.screens DATA/screens/train
"""

import argparse
from pathlib import Path

from benchmarks.accuracy import print_by_threshold
from benchmarks.ideas import by_source
from benchmarks.outcomes import FIGURES, Tasks, percent
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.models.ordered.model import Ordered, shipped_weights
from tools.train_ordered import learn_screens

FOLDS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    split, features = parser.parse_args().split, Features()
    folds = []
    for rest, unseen in by_source(list(read_guides_file(split / "guides.jsonl")), FOLDS):
        model = Ordered(weights=shipped_weights() | learn_screens(rest, features, shipped_weights()))
        folds.append(Tasks(split, model, features, {guide.id for guide in unseen}))
    outcomes = [outcome for tasks in folds for outcome in tasks.outcomes()]
    print(*(f"{figure} {percent(outcomes, figure):.1f}" for figure in FIGURES), sep="  ")
    print_by_threshold(folds)


if __name__ == "__main__":
    main()
