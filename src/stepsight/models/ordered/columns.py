"""Stored heads name their input columns, so that they keep their answers when the model gains an input."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Arrays

_UNNAMED = Path(__file__).with_name("unnamed_columns.json")  # those of version 0.1.0, which stored no names
MISMATCH = "its weights are not those of the model that config.json describes"


def packed(names: Sequence[str]) -> Array:
    return np.frombuffer(" ".join(names).encode(), np.uint8).copy()


def weights_for(part: str, weights: Mapping[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(f"{part}_"): array for name, array in weights.items() if name.startswith(f"{part}_")}


def with_columns(weights: Arrays, source: str, wanted: Mapping[str, Sequence[str]]) -> Arrays:
    """One source's weights, with a row for each column that is `wanted` of each head. A new one counts for nothing."""
    changed = dict(weights)
    for head, names in wanted.items():
        stored = _stored_names(weights, source, head)
        if unknown := [name for name in stored if name not in names]:
            raise StepsightError(f"it weighs an input that this version lacks ({unknown[0]}): upgrade stepsight")
        rows, old = [names.index(name) for name in stored], len(stored)
        mean, scale, hidden, out = (weights[f"{head}_{part}"] for part in ("mean", "scale", "hidden", "out"))
        if hidden.ndim != 2 or out.ndim != 3 or {len(mean), len(scale), len(hidden)} != {old}:
            raise StepsightError(MISMATCH)
        if out.shape[1] != old + hidden.shape[1] or weights[f"{head}_shift"].shape != hidden.shape[1:]:
            raise StepsightError(MISMATCH)
        direct = _spread(out[:, :old].swapaxes(0, 1), rows, len(names)).swapaxes(0, 1)
        changed |= {
            f"{head}_inputs": packed(names),
            f"{head}_mean": _spread(mean, rows, len(names)),
            f"{head}_scale": _spread(scale, rows, len(names)),
            f"{head}_hidden": _spread(hidden, rows, len(names)),
            f"{head}_out": np.concatenate([direct, out[:, old:]], 1),
        }
    return changed


def _stored_names(weights: Arrays, source: str, head: str) -> list[str]:
    if f"{head}_inputs" in weights:
        return weights[f"{head}_inputs"].tobytes().decode(errors="replace").split()
    return json.loads(_UNNAMED.read_bytes()).get(source, {}).get(head, "").split()


def _spread(values: Array, rows: list[int], count: int) -> Array:
    spread = np.zeros((count, *values.shape[1:]), values.dtype)
    spread[rows] = values
    return spread
