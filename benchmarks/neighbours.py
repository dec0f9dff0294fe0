"""Time, memory and recall of the search for wrong choices, at the size of CraftQA.

    python benchmarks/neighbours.py DATA [--photos 500000]

Each stand-in photo blends the ResNet-50 vectors of three photos of DATA/corpus/train, so the collection has the
spread of real photos. Recall is against an exact search.
"""

import argparse
import json
import resource
import sys
import time
from pathlib import Path

import numpy as np

from stepsight.features.backbone import RESNET_50, Backbone
from stepsight.features.encoder import Runtime
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.research.building.neighbours import Neighbours

NEIGHBOURS, QUERIES, CHUNK = 20, 100, 2000

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data", type=Path)
parser.add_argument("--photos", type=int, default=500_000)
given = parser.parse_args()

features, backbone = Features(), Backbone(RESNET_50, Runtime())
guides = read_guides_file(given.data / "corpus/train/guides.jsonl")
needs = [(backbone, features.picture(photo)) for guide in guides for _, photo in guide.placed_photos]
features.prepare(needs)
real = np.array([features.get(*need)["vector"] for need in needs])
random = np.random.default_rng(0)
parents = random.integers(len(real), size=(given.photos, 3))
shares = random.dirichlet([2, 2, 2], given.photos).astype(np.float32)


def vector(index: int) -> np.ndarray:
    return shares[index] @ real[parents[index]]


queries = np.array([vector(index) for index in range(QUERIES)])
started = time.process_time()
neighbours = Neighbours(vector, given.photos)
built = time.process_time()
found = [neighbours.nearest(query, NEIGHBOURS) for query in queries]
searched, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

distances = np.empty((QUERIES, given.photos), np.float32)
for first in range(0, given.photos, CHUNK):
    chunk = np.array([vector(index) for index in range(first, min(first + CHUNK, given.photos))])
    distances[:, first : first + CHUNK] = (chunk**2).sum(1) - 2 * queries @ chunk.T
exact = (row.argpartition(NEIGHBOURS)[:NEIGHBOURS] for row in distances)
figures = {
    "photos": given.photos,
    "build_processor_seconds": round(built - started),
    "search_processor_milliseconds": round(1000 * (searched - built) / QUERIES, 1),
    "peak_megabytes": round(peak * (1 if sys.platform == "darwin" else 1024) / 1e6),
    "recall": round(100 * np.mean([np.isin(true, own).mean() for true, own in zip(exact, found, strict=True)]), 1),
}
print(json.dumps(figures))
