"""Connected regions of a mask. The libraries that offer this are too large for the light install."""

import numpy as np

from stepsight.features.encoder import Array


def regions(mask: Array) -> list[list[int]]:
    """Left, top, right and bottom (the last two exclusive) of each region whose pixels touch side by side."""
    span = mask.shape[1] + 1
    starts, ends = np.flatnonzero(np.diff(mask, axis=1, prepend=False, append=False)).reshape(-1, 2).T
    # Each run of pixels joins the runs that it touches in the row above.
    firsts, lasts = np.searchsorted(ends, starts - span, "right"), np.searchsorted(starts, ends - span)
    parents = list(range(len(starts)))

    def root(run: int) -> int:
        while parents[run] != run:
            parents[run] = run = parents[parents[run]]
        return run

    for run, (first, last) in enumerate(zip(firsts.tolist(), lasts.tolist(), strict=True)):
        for above in range(first, last):
            parents[root(run)] = root(above)
    boxes: dict[int, list[int]] = {}
    for run, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        (row, left), right = divmod(start, span), end % span
        box = boxes.setdefault(root(run), [left, row, right, row])
        box[:] = min(box[0], left), box[1], max(box[2], right), row + 1
    return list(boxes.values())
