"""Fits the decision's weights: a softmax over each picture's ways of being wrong, and the way of being right."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from benchmarks.real_sites.cases import Case, Ways
from benchmarks.real_sites.priors import PRIORS, RATES, Prior
from stepsight.checking.decision import DEFAULT_THRESHOLD, WORTH_A_LOOK
from stepsight.features.encoder import Array

Weights = dict[str, dict[str, float]]
_FOLDS = 4
_REAL_COUNTS_AS = 3  # planted ones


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
        return not name.startswith(("model_", "judge_", "drawn_")) and (as_drawing or not name.startswith("words"))

    def of(ways: Ways) -> Ways:
        names = tuple("drawn_words" if name == "words" else name for name in filter(kept, ways.names))
        return ways._replace(names=names, numbers=ways.numbers[:, list(map(kept, ways.names))])

    return replace(case, ways=tuple(of(ways) for ways in case.ways if ways.kind != "foreign"))


def _with_variants(cases: Sequence[Case]) -> Iterator[tuple[Case, float]]:
    for case in cases:
        weight = _REAL_COUNTS_AS if case.truth and not case.is_planted and case.family != "outdated" else 1
        yield case, weight
        if any(name.startswith("model_") for name in case.ways[0].names) and case.truth != "foreign":
            yield without_the_model(case), weight / 2
            if case.family == "swapped":
                yield without_the_model(case, as_drawing=True), weight / 4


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

    def loss(weights: Array) -> tuple[float, Array]:
        odds = np.exp((table @ weights).clip(-60, 60))
        total, true = (
            1 + np.bincount(owner, odds, len(counts)),
            np.bincount(owner, odds * is_true, len(counts)) + ~is_wrong,
        )
        slope = table.T @ (counts[owner] * odds * (1 / total[owner] - is_true / true[owner]))
        off = (weights - means) / spreads
        return counts @ np.log(total / true) + off @ off / 2, slope + off / spreads

    bounds = [(0 if prior.sign > 0 else None, 0 if prior.sign < 0 else None) for prior in priors.values()]
    best = minimize(loss, means, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    # The cases hold more mistakes than sites do. That moves only the bias.
    shares = Counter[str]()
    for case, weight in variants:
        shares[case.truth] += weight
    for kind in kinds:
        best[columns[kind, "bias"]] += np.log(RATES[kind] / (1 - RATES[kind]) * shares[""] / shares[kind])
    return {
        kind: {name: round(best[column], 2) + 0.0 for (own, name), column in columns.items() if own == kind}
        for kind in kinds
    }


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


def held_out(cases: Sequence[Case]) -> list[Weights]:
    """For each case, weights that were fitted without its publisher."""
    sizes = Counter(case.publisher for case in cases if case.truth and not case.is_planted) + Counter(
        {c.publisher: 1 for c in cases}
    )
    fold = {publisher: rank % _FOLDS for rank, (publisher, _) in enumerate(sizes.most_common())}
    weights = [fitted([case for case in cases if fold[case.publisher] != left_out]) for left_out in range(_FOLDS)]
    return [weights[fold[case.publisher]] for case in cases]


def held_out_report(cases: Sequence[Case]) -> str:
    groups = defaultdict(list)
    for case, weights in zip(cases, held_out(cases), strict=True):
        what = f"{'planted' if case.is_planted else 'real'} {case.truth}" if case.truth else "right"
        history = ", with history" * case.has_history
        groups[f"{case.family}{history}: {what}"].append(confidences(case, weights).sum())
    lines = [f"Each case with the weights of other publishers. Flagged at {DEFAULT_THRESHOLD} and at {WORTH_A_LOOK}:"]
    for name, own in sorted(groups.items()):
        flagged = (sum(confidence >= least for confidence in own) for least in (DEFAULT_THRESHOLD, WORTH_A_LOOK))
        lines.append(f"  {name:<42} {' and '.join(map(str, flagged))} of {len(own)}")
    return "\n".join(lines)
