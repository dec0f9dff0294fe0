"""How near the photo encoder comes to the machine's matrix-multiply rate, and what a very long guide costs to align.

python -m benchmarks.arithmetic DATA/corpus/train
"""

import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

from stepsight.features.encoder import Runtime, thread_count
from stepsight.features.int8.towers import MERGED_PER_LAYER
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.formats.media.photos import load_photo
from stepsight.models import load_model
from stepsight.models.puzzle import instructions
from stepsight.placing.placer import Placer

STEPS, PHOTOS = 200, 600
WIDTH, PATCHES, LAYERS = 768, 196, 12


def seconds(work: Callable[[], object]) -> float:
    return float(np.median(timeit.repeat(work, number=1, repeat=5)))


def operations(merged: int) -> float:
    """Of one photo: the projections and the MLP, then attention."""
    return sum(24 * tokens * WIDTH**2 + 4 * tokens**2 * WIDTH for tokens in PATCHES - merged * np.arange(LAYERS))


def main(split: Path) -> None:
    guides = list(read_guides_file(split / "guides.jsonl"))
    photos = [photo for guide in guides for _, photo in guide.placed_photos][:PHOTOS]
    square = np.ones((2048, 2048), np.float32)
    peak = 2 * len(square) ** 3 / seconds(lambda: square @ square)

    encoder = PhotoEncoder(SIGLIP_2, Runtime(device="cpu"))
    batch = [encoder.preprocess(load_photo(photo.path)) for photo in photos[:16]]
    each = seconds(lambda: encoder.encode(batch)) / len(batch)
    done = operations(MERGED_PER_LAYER)
    print(f"{thread_count()} threads multiply float32 matrices at {peak / 1e9:.0f} GFLOP/s")
    print(f"A photo takes {1000 * each:.0f} ms for {done / 1e9:.1f} G operations ({operations(0) / 1e9:.1f} unmerged):")
    print(f"{done / each / 1e9:.0f} G operations a second, {done / each / peak:.2f} of that rate")

    model, features = load_model("ordered"), Features()
    steps = instructions([step for guide in guides for step in guide.steps][:STEPS])
    pictures = list(map(features.picture, photos))
    features.prepare(model.affinity_needs(steps, pictures))
    for in_order in (True, False):
        taken = seconds(lambda known=in_order: Placer(steps, pictures, model, features, in_order=known).solve())
        order = "in order" if in_order else "shuffled"
        print(f"{STEPS} steps and {PHOTOS} photos, {order}: {taken:.2f} s, the time of {taken / each:.1f} photos")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
