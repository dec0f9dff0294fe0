"""`thorough` against the default, both trained anew and scored on sources that they never saw.

python -m benchmarks.thorough DATA/corpus/train
"""

import argparse
from pathlib import Path

from benchmarks.ideas import FOLDS, by_source
from benchmarks.outcomes import Outcome, Tasks, percent
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.models.ordered.model import Ordered, shipped_weights
from stepsight.models.ordered.thorough import Thorough
from tools.licences import allows_commercial_use
from tools.train_ordered import learn, learn_thorough

FIGURES = ("shuffled", "in_order", "sure", "sure_right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    split, features = parser.parse_args().split, Features()
    guides = list(filter(allows_commercial_use, read_guides_file(split / "guides.jsonl")))
    outcomes: dict[str, list[Outcome]] = {}
    for rest, unseen in by_source(guides, FOLDS):
        start = shipped_weights() | learn("photos", rest, features)
        models = {
            "ordered": Ordered(weights=start),
            "thorough": Thorough(weights=start | learn_thorough(rest, features, start)),
        }
        for name, model in models.items():
            tasks = Tasks(split, model, features, {guide.id for guide in unseen})
            outcomes.setdefault(name, []).extend(tasks.placements())
    for name, own in outcomes.items():
        print(name, *(f"{figure} {percent(own, figure):.1f}" for figure in FIGURES), sep="  ")


if __name__ == "__main__":
    main()
