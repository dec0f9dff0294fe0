"""The one fitted decision, which turns evidence into confidences.

A rule lists the ways in which a picture may be wrong, each with named numbers. Their weighted sum is that way's
log-odds against "it is right", and a softmax over a picture's ways gives the confidences. The weights are fitted by
`python -m benchmarks.real_sites fit`.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from stepsight.features.encoder import Array

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
DEFAULT_THRESHOLD = 0.4
WORTH_A_LOOK = 0.05

_Value = TypeVar("_Value", float, Array)


@cache
def weights() -> Mapping[str, Mapping[str, float]]:
    """By the kind of finding, then by the number's name."""
    stored: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return stored


def log_odds(kind: str, numbers: Iterable[tuple[str, _Value]]) -> _Value:
    own = weights()[kind]
    return cast(_Value, own["bias"] + sum(own[name] * value for name, value in numbers))


def chances(ways: Array) -> Array:
    """[..., ways] log-odds to probabilities. What they leave of 1 is the chance that nothing is wrong."""
    return np.exp(ways - np.logaddexp.reduce(ways, -1, keepdims=True, initial=0.0))
