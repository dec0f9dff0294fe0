"""Nearest neighbours by Euclidean distance, among more vectors than memory would hold."""

import math
from collections.abc import Callable, Iterable

import faiss
import numpy as np

from stepsight import progress
from stepsight.features.encoder import Array

EXACT_UP_TO = 5000
_INDEX_WIDTH = 256  # half a million vectors then take 0.5 GB
_LISTS_SEARCHED = 16
_SHORTLIST = 4  # times as many as are asked for, ranked again by their full vectors
_CHUNK = 4096


class Neighbours:
    """Exact for small collections. Larger ones are searched in an inverted file over principal components."""

    def __init__(self, vector: Callable[[int], Array], count: int) -> None:
        self._vector, self._exact = vector, count <= EXACT_UP_TO
        width = len(vector(0))
        if self._exact:
            self._index: faiss.Index = faiss.IndexFlatL2(width)
        else:
            lists = math.isqrt(count)
            self._index = faiss.index_factory(width, f"PCA{min(width, _INDEX_WIDTH)},IVF{lists},Flat")
            self._index.train(self._vectors(np.random.default_rng(0).permutation(count)[: 40 * lists].tolist()))
            faiss.extract_index_ivf(self._index).nprobe = _LISTS_SEARCHED
        with progress.task("Indexing", count) as advance:
            for first in range(0, count, _CHUNK):
                chunk = range(first, min(first + _CHUNK, count))
                self._index.add(self._vectors(chunk))
                advance(len(chunk))

    def nearest(self, vector: Array, count: int) -> list[int]:
        """The nearest first."""
        _, found = self._index.search(vector[None].astype(np.float32), count if self._exact else count * _SHORTLIST)
        found = found[found >= 0]
        if not self._exact:
            distances = np.linalg.norm(self._vectors(found.tolist()) - vector, axis=1)
            found = found[np.argsort(distances, kind="stable")[:count]]
        return found.tolist()

    def _vectors(self, indices: Iterable[int]) -> Array:
        return np.stack([self._vector(index) for index in indices], dtype=np.float32)
