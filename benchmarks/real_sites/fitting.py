"""Fits the decision's weights: a softmax over each picture's ways of being wrong, and the way of being right."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from benchmarks.real_sites.cases import Case, Ways
from benchmarks.real_sites.priors import OWN_BIASES, PRIORS, RATES, Prior
from stepsight.checking.decision import DEFAULT_THRESHOLD, WORTH_A_LOOK
from stepsight.features.encoder import Array

Weights = dict[str, dict[str, float]]
_FOLDS = 4
_OF_READ_WORDS = ("words", "words_and_description")
_REAL_COUNTS_AS = 3  # planted ones
_EXAMPLE_COUNTS_AS = 10


def fitted(cases: Sequence[Case]) -> Weights:
    weights: Weights = {}
    for family in dict.fromkeys(case.family for case in cases):
        weights |= _fitted([case for case in cases if case.family == family])
    return weights


def confidences(case: Case, weights: Weights) -> Array:
    """Of each of its ways."""
    odds = np.concatenate(
        [w.numbers @ [weights[w.kind].get(name, 0) for name in w.names] + weights[w.kind]["bias"] for w in case.ways]
    )
    return np.exp(odds - np.logaddexp.reduce(odds, initial=0))


def without_the_model(case: Case, as_drawing: bool = False) -> Case:
    """As `--no-model` sees it. Or as if its pictures were drawings, which too few pages have to fit their words."""

    def kept(name: str) -> bool:
        return not name.startswith(("model_", "drawn_")) and (as_drawing or name not in _OF_READ_WORDS)

    def of(ways: Ways) -> Ways:
        names = tuple("drawn_words" if name == "words" else name for name in filter(kept, ways.names))
        return ways._replace(names=names, numbers=ways.numbers[:, list(map(kept, ways.names))])

    return replace(case, ways=tuple(of(ways) for ways in case.ways if ways.kind != "foreign"))


def without_history(case: Case) -> Case:
    """As a shallow clone shows it."""
    [ways] = case.ways
    kept = ways.numbers[:, ways.names.index("reworded")] == 0 if "reworded" in ways.names else slice(None)
    return replace(case, ways=(ways._replace(numbers=ways.numbers[kept], is_true=ways.is_true[kept]),))


def _with_variants(cases: Sequence[Case]) -> Iterator[tuple[Case, float]]:
    """One set of weights serves runs with and without a model or a history. Each comes with how much it counts."""
    for case in cases:
        is_rare = case.family == "swapped" and case.truth and not case.is_planted
        yield case, (weight := _EXAMPLE_COUNTS_AS if case.is_example else _REAL_COUNTS_AS if is_rare else 1)
        variants = []
        if case.is_example:
            continue
        if "reworded" in case.ways[0].names:
            variants = [(without_history(case), 0.5)]
        elif any(name.startswith("model_") for name in case.ways[0].names):
            variants = [(without_the_model(case), 0.5)]
            variants += [(without_the_model(case, as_drawing=True), 0.25)] * (case.family == "swapped")
        yield from ((own, weight * share) for own, share in variants if bool(own.truth) == bool(case.truth))


def _fitted(cases: Sequence[Case]) -> Weights:
    kinds = list(dict.fromkeys(ways.kind for case in cases for ways in case.ways))
    priors = {
        (kind, name): prior for kind in kinds for name, prior in {"bias": Prior(spread=20), **PRIORS[kind]}.items()
    }
    columns = {key: column for column, key in enumerate(priors)}
    variants = list(_with_variants(cases))
    table = _table([case for case, _ in variants], columns)
    owner = np.repeat(np.arange(len(variants)), [sum(len(w.numbers) for w in case.ways) for case, _ in variants])
    is_true = np.concatenate([ways.is_true for case, _ in variants for ways in case.ways])
    counts, is_wrong = np.array([weight for _, weight in variants]), np.array([bool(c.truth) for c, _ in variants])
    means, spreads = (np.array([getattr(prior, field) for prior in priors.values()]) for field in ("mean", "spread"))

    richer = _enrichment(variants, kinds)
    offsets = [np.full(len(w.numbers), richer[w.kind] * (not c.is_example)) for c, _ in variants for w in c.ways]
    offset = np.concatenate(offsets)

    def loss(weights: Array) -> tuple[float, Array]:
        odds = np.exp((table @ weights + offset).clip(-60, 60))
        total, true = (
            1 + np.bincount(owner, odds, len(counts)),
            np.bincount(owner, odds * is_true, len(counts)) + ~is_wrong,
        )
        slope = table.T @ (counts[owner] * odds * (1 / total[owner] - is_true / true[owner]))
        off = (weights - means) / spreads
        return counts @ np.log(total / true) + off @ off / 2, slope + off / spreads

    bounds = [(0 if prior.sign > 0 else None, 0 if prior.sign < 0 else None) for prior in priors.values()]
    best = minimize(loss, means, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    for kind in OWN_BIASES.keys() & kinds:
        best[columns[kind, "own_seen"]] = OWN_BIASES[kind] - best[columns[kind, "bias"]]
    return {
        kind: {name: round(float(best[column]), 2) + 0.0 for (own, name), column in columns.items() if own == kind}
        for kind in kinds
    }


def _enrichment(variants: Sequence[tuple[Case, float]], kinds: Sequence[str]) -> dict[str, float]:
    """In log-odds: the cases hold more mistakes than sites do."""
    wrong, right = defaultdict[str, float](float), defaultdict[str, float](float)
    for case, weight in (variant for variant in variants if not variant[0].is_example):
        true = [ways.kind for ways in case.ways if ways.is_true.any()]
        for kind in true:
            wrong[kind] += weight / len(true)
        for ways in () if true else case.ways:
            right[ways.kind] += weight * (ways.kind != "foreign" or len(ways.numbers))  # only a model finds those
    return {kind: np.log(wrong[kind] / right[kind] * (1 - RATES[kind]) / RATES[kind]) for kind in kinds}


def _table(cases: Sequence[Case], columns: dict[tuple[str, str], int]) -> sparse.csr_array:
    """[ways, weights]"""
    every = [ways for case in cases for ways in case.ways]
    values = np.concatenate([np.column_stack([w.numbers, np.ones(len(w.numbers))]).ravel() for w in every])
    indices = np.concatenate(
        [np.tile([columns[w.kind, name] for name in (*w.names, "bias")], len(w.numbers)) for w in every]
    )
    ends = np.cumsum(np.repeat([len(w.names) + 1 for w in every], [len(w.numbers) for w in every]))
    table = sparse.csr_array((values, indices, np.append(0, ends)), shape=(len(ends), len(columns)))
    table.eliminate_zeros()
    return table


def held_out(cases: Sequence[Case]) -> Iterator[tuple[Case, Weights]]:
    """Each case but the examples, with weights that were fitted without its publisher."""
    sizes = Counter(case.publisher for case in cases if case.truth and not (case.is_planted or case.is_example))
    ranked = sorted({case.publisher for case in cases if not case.is_example}, key=lambda name: (-sizes[name], name))
    # The largest publisher has half of the mistakes, and so a fold of its own.
    fold = {publisher: rank and 1 + rank % (_FOLDS - 1) for rank, publisher in enumerate(ranked)}
    for left_out in range(_FOLDS):
        weights = fitted([case for case in cases if fold.get(case.publisher) != left_out])
        yield from ((case, weights) for case in cases if fold.get(case.publisher) == left_out)


def held_out_report(cases: Sequence[Case]) -> str:
    groups = defaultdict(list)
    for case, weights in held_out(cases):
        what = f"planted {case.truth}" if case.is_planted else "wrong" if case.truth else "right"
        groups[f"{case.family}: {what}"].append(confidences(case, weights).sum())
        less = without_history(case) if case.family == "outdated" else without_the_model(case)
        lacking = "history" if case.family == "outdated" else "model"
        groups[f"{case.family}, no {lacking}: {what}"].append(confidences(less, weights).sum())
    lines = [f"Each case with the weights of other publishers. Flagged at {DEFAULT_THRESHOLD} and at {WORTH_A_LOOK}:"]
    for name, own in sorted(groups.items()):
        flagged = (sum(confidence >= least for confidence in own) for least in (DEFAULT_THRESHOLD, WORTH_A_LOOK))
        lines.append(f"  {name:<42} {' and '.join(map(str, flagged))} of {len(own)}")
    return "\n".join(lines)
