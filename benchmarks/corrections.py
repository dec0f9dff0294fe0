"""Plays a user of `stepsight serve` who always corrects the first wrong photo, until each guide is perfect.

python benchmarks/corrections.py DATA/corpus/test
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from stepsight.api.arguments import model_options
from stepsight.api.jobs import affinity_model
from stepsight.features.cache import FeatureCache
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.placing.corrections import Corrections
from stepsight.placing.roll import SURE, Roll, guide_needs

TIMED_PHOTOS = 16


def play(roll, truth):
    """The number of corrections; the CPU seconds that each solving again took; other photos mended, unsettled."""
    corrections, seconds, moved = Corrections(), [], np.zeros(2)
    proposals = corrections.solve(roll).proposals
    while wrong := [photo for photo, said in enumerate(proposals) if said.step != truth[photo]]:
        start = time.process_time()
        corrections = corrections.with_pin(roll, wrong[0], truth[wrong[0]])
        proposals = corrections.solve(roll).proposals
        seconds.append(time.process_time() - start)
        now = {photo for photo, said in enumerate(proposals) if said.step != truth[photo]}
        moved += len(set(wrong[1:]) - now), len(now - set(wrong))
    return len(corrections.pins), seconds, moved


def play_and_confirm(roll, truth):
    """The number of corrections if the user also pins each right photo on the way down."""
    pins, corrections = {}, 0
    while wrong := [photo for photo, said in enumerate(roll.solve(pins).proposals) if said.step != truth[photo]]:
        pins, corrections = dict(enumerate(truth[: wrong[0] + 1])), corrections + 1
    return corrections


def seconds_to_encode_a_photo(guides, model):
    """In batches, with the model loaded and an empty cache: the quickest that it gets."""
    with tempfile.TemporaryDirectory() as folder:
        features = Features(FeatureCache(Path(folder)))
        needs = [need for guide in guides[:TIMED_PHOTOS] for need in guide_needs(guide, model, features)]
        first, *others = list(dict.fromkeys(need for need in needs if not isinstance(need[1], str)))[: TIMED_PHOTOS + 1]
        features.prepare([first])
        start = time.process_time()
        features.prepare(others)
        return (time.process_time() - start) / len({picture for _, picture in others})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("--model", default="ordered")
    arguments = parser.parse_args()
    model, features = affinity_model(arguments.model, model_options()), Features()
    published = read_guides_file(arguments.split / "guides.jsonl")
    steps = {(guide.id, photo.name): step for guide in published for step, photo in guide.placed_photos}

    for name in ("in-order", "shuffled"):
        guides = list(read_guides_file(arguments.split / f"{name}.jsonl"))
        counts, seconds, wrong, doubtful, confirming, moved = [], [], [], [], 0, 0
        for guide in guides:
            roll = Roll([guide], guide.loose_photos, model, features, in_order=name == "in-order")
            truth = [steps[guide.id, photo.name] for photo in roll.photos]
            for said, step in zip(roll.solve().proposals, truth, strict=True):
                wrong.append(said.step != step)
                doubtful.append(said.confidence < SURE)
            corrections, times, others = play(roll, truth)
            moved += others
            counts.append((corrections, len(truth)))
            seconds += times
            confirming += play_and_confirm(roll, truth)
        resampled = np.random.default_rng(0).choice(counts, (2000, len(counts))).sum(1)
        low, high = np.percentile(100 * resampled[:, 0] / resampled[:, 1], [2.5, 97.5])
        corrections, photos = np.sum(counts, 0)
        print(f"{name}: {len(guides)} guides, {photos} photos, {100 * np.mean(wrong):.1f} in 100 wrong at first")
        print(f"  corrections per 100 photos: {100 * corrections / photos:.1f} (95%: {low:.1f} to {high:.1f})")
        print("  other photos per 100: {:.1f} mended, {:.1f} unsettled".format(*100 * moved / photos))
        print(f"  if the right photos are pinned on the way, uncounted: {100 * confirming / photos:.1f}")
        print(f"  marked doubtful: {np.mean(doubtful):.0%} of all, {np.array(doubtful)[wrong].mean():.0%} of the wrong")
        print(
            f"  solving again: mean {1000 * np.mean(seconds):.1f} ms, 99% under {1000 * np.percentile(seconds, 99):.1f}"
        )
    print(f"encoding one photo: {1000 * seconds_to_encode_a_photo(guides, model):.0f} ms")


if __name__ == "__main__":
    main()
