"""Where on a screen its user does something, told by what changes."""

import numpy as np

from stepsight.features.encoder import Array
from stepsight.features.ocr.reader import Box

_CHANGED = 12  # of 255
_CARET, _SMALL_CHANGE = 6, 0.05  # in pixels, and as a share of the screen
_FAINT = 300  # summed over the pixels: after a cut, a codec goes on sharpening by less
_CONTROL_HEIGHT = 0.05  # of the screen


def changed(one: Array, other: Array) -> Array:
    return np.abs(one.astype(np.int16) - other) > _CHANGED


def last_activity(greys: Array, watched: Array) -> Box | None:
    """Where the last small change since a large one arrived: the pointer, a row that it lights up, or what is typed."""
    size = watched.shape[::-1]
    for now in range(len(greys) - 1, 0, -1):
        moved = changed(greys[now - 1], greys[now]) & watched
        if moved.mean() >= _SMALL_CHANGE:
            break
        if moved.sum() >= _CARET and np.abs(greys[now][moved].astype(int) - greys[now - 1][moved]).sum() >= _FAINT:
            # Where it left, the picture is again as it was earlier.
            arrived = moved & changed(greys[max(now - 3, 0)], greys[now])
            rows, columns = np.nonzero(arrived if arrived.sum() >= _CARET else moved)
            nearest = np.hypot(rows - np.median(rows), columns - np.median(columns)).argmin()
            near = np.abs(rows - rows[nearest]) < _CONTROL_HEIGHT * size[1]
            (left, right), (top, bottom) = (np.percentile(own[near], [10, 90]) for own in (columns, rows))
            return left / size[0], top / size[1], (right + 1) / size[0], (bottom + 1) / size[1]
    return None


def nearness(activity: Box | None, box: Box) -> float:
    """1 on these words or beside them, as on the rest of a menu's row; a half just above or below them; else 0."""
    if activity is None:
        return 0.0
    (left, top, right, bottom), reach = activity, (box[3] - box[1]) / 2
    if not (left - 4 * reach < box[2] and box[0] < right + 4 * reach and top - reach < box[3] and box[1] < bottom):
        return 0.0
    return 1.0 if box[1] <= (top + bottom) / 2 <= box[3] else 0.5
