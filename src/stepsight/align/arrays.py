"""Lets one piece of code run on NumPy arrays, and on PyTorch tensors when a model trains through it."""

import sys
from typing import Any

import numpy as np

Numbers = Any
"""An array or a tensor. Leading axes that a function does not name are a batch."""

NEVER = -1e9
"""The log-weight of what cannot be. It is finite, so that no sum or gradient becomes NaN."""


def library(values: Numbers) -> Any:
    return np if isinstance(values, (np.ndarray, np.generic)) else sys.modules["torch"]


def like(constant: Any, values: Numbers) -> Numbers:
    """`constant`, with the type and device of `values`."""
    return library(values).asarray(constant, dtype=values.dtype, device=values.device)


def logsumexp(values: Numbers, axis: int = -1) -> Numbers:
    if library(values) is not np:
        return values.logsumexp(axis)
    peak = values.max(axis, keepdims=True)
    return np.log(np.exp(values - peak).sum(axis)) + peak.squeeze(axis)


def logcumsumexp(values: Numbers) -> Numbers:
    return np.logaddexp.accumulate(values, -1) if library(values) is np else values.logcumsumexp(-1)


def log_normalised(values: Numbers) -> Numbers:
    return values - logsumexp(values)[..., None]


def centred(scores: Numbers) -> tuple[Numbers, Numbers]:
    """[items, steps] less each item's mean; and less each step's too, of which few items say little."""
    rows = scores - scores.mean(1)[:, None]
    return rows, rows - rows.sum(0) / (len(rows) + 1)


def softplus(values: Numbers) -> Numbers:
    return library(values).logaddexp(values, like(0, values))


def joined(*parts: Numbers) -> Numbers:
    return library(parts[0]).concatenate(parts, -1)


def shifted(values: Numbers, by: int, fill: float) -> Numbers:
    """Moved along the last axis: to the right, or to the left if `by` is negative."""
    if not by:
        return values
    moved = library(values).full_like(values, fill)
    if by > 0:
        moved[..., by:] = values[..., :-by]
    else:
        moved[..., :by] = values[..., -by:]
    return moved
