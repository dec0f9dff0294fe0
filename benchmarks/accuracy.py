"""A model's figures on a corpus split, overall and by domain, and how true its confidences are.

python -m benchmarks.accuracy DATA/corpus/test --plot docs/images/reliability.png
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.outcomes import FIGURES, Outcome, Tasks, percent
from stepsight.api.arguments import model_options
from stepsight.api.jobs import affinity_model
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.research.evaluation import interval_95

BINS = 10
THRESHOLDS = (0.2, 0.3, 0.5, 0.7, 0.9)


def print_by_domain(outcomes: list[Outcome], domains: dict[str, str]) -> None:
    names = sorted(set(domains.values()))
    counts = [f"{name} ({list(domains.values()).count(name)})" for name in names]
    print(f"| | all ({len(domains)} guides) | 95% interval | {' | '.join(counts)} |\n|---|{'--:|' * (2 + len(names))}")
    for figure in FIGURES:
        own = [outcome for outcome in outcomes if outcome.figure == figure]
        low, high = interval_95([outcome.right for outcome in own], [outcome.guide for outcome in own])
        cells = (f"{percent([o for o in own if domains[o.guide] == name], figure):.0f}" for name in names)
        print(f"| {figure} | {percent(own, figure):.1f} | {low:.0f} to {high:.0f} | {' | '.join(cells)} |")
    accuracies = [percent(outcomes, figure) for figure in FIGURES if not figure.startswith("sure")]
    print(f"\nMean of the accuracies, without `sure` and `sure_right`: {np.mean(accuracies):.1f}")


def print_by_threshold(folds: list[Tasks]) -> None:
    print("\n| `--threshold` | swapped | foreign | quiet |\n|--:|--:|--:|--:|")
    for threshold in THRESHOLDS:
        found = [outcome for tasks in folds for outcome in tasks.checks(threshold)]
        print(f"| {threshold} |", *(f"{percent(found, figure):.0f} |" for figure in ("swapped", "foreign", "quiet")))


def plot_reliability(outcomes: list[Outcome], file: Path) -> None:
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2, sharey=True), ("in_order", "shuffled"), strict=True):
        confidence, right = np.array([(o.confidence, o.right) for o in outcomes if o.figure == name]).T
        bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
        said, true, count = np.array(
            [(confidence[bins == b].mean(), right[bins == b].mean(), (bins == b).sum()) for b in np.unique(bins)]
        ).T
        error = 100 * np.average(np.abs(said - true), weights=count)
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.plot(said, true, "o-")
        for x, y, photos in zip(said, true, count, strict=True):
            axes.annotate(f"{photos:.0f}", (x, y), (-4, 6), textcoords="offset points", ha="right", fontsize=8)
        title = f"{name.replace('_', ' ')}: off by {error:.1f} points on average"
        axes.set(title=title, xlabel="Confidence (beside each point, its photos)", xlim=(0, 1), ylim=(0, 1.08))
    figure.axes[0].set(ylabel="Share at the right step")
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    parser.add_argument("--model", default="ordered")
    parser.add_argument("--exact", action="store_true")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    tasks = Tasks(arguments.split, affinity_model(arguments.model, model_options(arguments.exact)), Features())
    outcomes = tasks.outcomes()
    print_by_domain(outcomes, {g.id: g.extra["domain"] for g in read_guides_file(arguments.split / "guides.jsonl")})
    print_by_threshold([tasks])
    if arguments.plot:
        plot_reliability(outcomes, arguments.plot)


if __name__ == "__main__":
    main()
