"""Deals guides into training, validation and test, so that the splits share nothing."""

import random
from collections.abc import Hashable, Sequence

from scipy.cluster.hierarchy import DisjointSet

from stepsight.errors import InputError
from stepsight.guide import Guide
from stepsight.research.overlap import text_digest


def split_guides(guides: Sequence[Guide], by: str, val: float, test: float, seed: int) -> dict[str, list[Guide]]:
    """`by` is "guide", or a key of the guides, such as "source", whose every value stays in one split."""
    groups = _groups(guides, by)
    random.Random(seed).shuffle(groups)
    shares = {
        split: share for split, share in (("train", 1 - val - test), ("val", val), ("test", test)) if share > 1e-9
    }
    if len(groups) < len(shares):
        raise InputError(
            f"cannot make {len(shares)} splits by {by}: guides that share a {by if by != 'guide' else 'text'} or "
            f"a photo stay together, which leaves only {len(groups)}"
        )
    *filled, rest = sorted(shares, key=lambda split: shares[split])
    splits = {}
    for turn, split in enumerate(filled):
        # Two guides at least, as wrong choices come from other guides of the same split.
        wanted = max(2, shares[split] * len(guides))
        splits[split] = _take(groups, wanted, leave=len(filled) - turn)
    splits[rest] = [index for group in groups for index in group]
    return {split: [guides[index] for index in sorted(splits[split])] for split in shares}


def _take(groups: list[list[int]], wanted: float, leave: int) -> list[int]:
    """Moves out of `groups` each that brings the count nearer to `wanted`, or else the smallest."""
    taken: list[int] = []
    kept, spare = [], len(groups) - leave
    for group in groups:
        if spare and len(taken) + len(group) / 2 < wanted:
            taken += group
            spare -= 1
        else:
            kept.append(group)
    if not taken:
        taken = min(kept, key=len)
        kept.remove(taken)
    groups[:] = kept
    return taken


def _groups(guides: Sequence[Guide], by: str) -> list[list[int]]:
    together = DisjointSet(range(len(guides)))
    first_with: dict[Hashable, int] = {}
    for index, guide in enumerate(guides):
        marks: list[Hashable] = [photo for _, photo in guide.placed_photos]
        marks.append(text_digest(guide.steps) or index)
        if by != "guide":
            marks.append((by, _value(guide, by)))
        for mark in marks:
            together.merge(index, first_with.setdefault(mark, index))
    return sorted(sorted(group) for group in together.subsets())


def _value(guide: Guide, key: str) -> str:
    given = {name.lower(): value for name, value in guide.extra.items()}.get(key)
    if given is not None:
        return str(given)
    if key == "source" and guide.file and guide.id.startswith(str(guide.file)):
        return str(guide.file.parent)  # a page has no keys, and its folder is its source
    raise InputError(f'{guide.where}: has no "{key}" to split by')
