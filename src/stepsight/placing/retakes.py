"""Which of a page's pictures each new one retakes.

Shapes: N new pictures, O old ones, and K kinds of likeness.
"""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from stepsight.align.arrays import log_normalised
from stepsight.align.assignment import log_assignment
from stepsight.errors import InputError
from stepsight.features.encoder import Array
from stepsight.features.ocr.reader import OCR, has_engine, text_lines
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.store import Features, Picture
from stepsight.formats.writers.revising import Shown
from stepsight.guide import Step
from stepsight.models.base import AffinityModel, Reading
from stepsight.models.ordered.terms import words
from stepsight.models.puzzle import instructions
from stepsight.placing.bursts import LOOKS
from stepsight.placing.screenshots import look_like_screenshots

# From `python -m benchmarks.retakes fit`.
WEIGHTS = {"meaning": 1.26, "meaning_lead": 2.51, "layout": 3.69}
NO_RETAKE = 4.22
READ_WEIGHTS = {"step": 1.09, "words": 3.32, "boxed": 6.18, "constant": -0.7}
COVER = 2.0
_CLEAR = 0.9  # a picture that looks as clearly like an old one, or like none, is not read
_BOXED = 0.7
_LONG_WORD = 6  # letters
_STEP_FLOOR = 0.02
_USUAL = 1.5  # the nearness of two pictures of one page


@dataclass(frozen=True)
class OldPicture:
    picture: Picture
    places: tuple[Shown, ...]
    """Wherever the page shows it."""


def old_pictures(steps: Sequence[Step], features: Features) -> list[OldPicture]:
    places: dict[Picture, list[Shown]] = {}
    for index, step in enumerate(steps):
        for number, photo in enumerate(step.photos):
            with suppress(InputError):  # for `check` to report
                places.setdefault(features.picture(photo), []).append((index, number))
    unreadable = features.prepare((LOOKS, picture) for picture in places)
    return [OldPicture(picture, tuple(own)) for picture, own in places.items() if picture not in unreadable]


def retake_chances(
    new: Sequence[Picture], old: Sequence[OldPicture], steps: Sequence[Step], model: AffinityModel, features: Features
) -> Array:
    """[N, O + 1]: that each retakes each, and last that it retakes none."""
    if not (new and old):
        return np.ones((len(new), len(old) + 1))
    fit = fit_of(likenesses(new, [one.picture for one in old], model, features))
    if unclear := unclear_of(fit):
        own = [new[index] for index in unclear]
        fit[unclear, :-1] += readings(own, old, steps, model, features) @ np.array(list(READ_WEIGHTS.values()))
    return chances_of(fit)


def unclear_of(fit: Array) -> list[int]:
    return np.flatnonzero(chances_of(fit).max(1) < _CLEAR).tolist()


def matched(chances: Array) -> dict[int, int]:
    """The old picture of each new one that has one. None is taken twice, and the likeliest choose first."""
    pairs: dict[int, int] = {}
    for index in np.argsort(-chances[:, :-1].max(1, initial=0), kind="stable").tolist():
        free = chances[index].copy()
        free[list(pairs.values())] = 0
        if (best := int(free.argmax())) < len(free) - 1:
            pairs[index] = best
    return pairs


def fit_of(kinds: Array) -> Array:
    """[N, O + 1] log-weights."""
    return np.pad(kinds @ np.array(list(WEIGHTS.values())), ((0, 0), (0, 1)), constant_values=NO_RETAKE)


def chances_of(fit: Array, cover: float = COVER) -> Array:
    """The old pictures stand where steps do in a roll. A second retake of one loses what the first gains."""
    fit = fit - np.pad(np.full(fit.shape[1] - 1, cover), (0, 1))
    return np.exp(log_assignment(fit.astype(np.float32), np.float32(cover)))


def likenesses(new: Sequence[Picture], old: Sequence[Picture], model: AffinityModel, features: Features) -> Array:
    """[N, O, K], in the order of `WEIGHTS`."""
    encoder, pictures, count = PhotoEncoder(SIGLIP_2, model.options.runtime), [*new, *old], len(new)
    features.prepare((kind, picture) for kind in (encoder, LOOKS) for picture in pictures)
    seen = [features.get(encoder, picture) for picture in pictures]
    thumbnails = np.array([features.get(LOOKS, picture)["thumbnail"] for picture in pictures], np.float32)

    def cosines(rows: Array) -> Array:
        """[N + O, O]"""
        rows = rows.reshape(len(rows), -1).astype(np.float32)
        rows = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
        return rows @ rows[count:].T

    # Screens of one program all have cosines near 1, which the logarithm spreads out.
    meaning = -np.log(1.01 - cosines(np.array([own["vector"] for own in seen])))
    # An old picture that resembles its neighbours resembles their retakes too.
    crowding = (meaning[count:] * (1 - np.eye(len(old)))).sum(0) / max(len(old) - 1, 1) if len(old) > 1 else _USUAL
    # Edges stay where they are when a theme turns dark.
    edges = np.sqrt(np.hypot(*np.gradient(thumbnails.mean(-1), axis=(1, 2))))
    layout = cosines(edges - edges.mean((1, 2), keepdims=True))
    kinds = {"meaning": meaning, "meaning_lead": meaning - crowding, "layout": layout}
    return np.stack([kinds[name][:count] for name in WEIGHTS], -1)


def readings(
    new: Sequence[Picture], old: Sequence[OldPicture], steps: Sequence[Step], model: AffinityModel, features: Features
) -> Array:
    """[N, O, K], in the order of `READ_WEIGHTS`. Words outlast a new theme and a closer crop, but are slow to read."""
    pictures, count = [*new, *(one.picture for one in old)], len(new)
    is_screen = look_like_screenshots(pictures, model, features) if has_engine() else [False] * len(pictures)
    read = [picture for picture, own in zip(pictures, is_screen, strict=True) if own and any(is_screen[:count])]
    features.prepare((OCR, picture) for picture in read)
    lines = [text_lines(picture, features) if picture in read else [] for picture in pictures]
    shown = [{word for line in own for word in words(line.text)} for own in lines]
    boxed = [{word for line in own if line.boxed > _BOXED for word in words(line.text)} for own in lines]
    kinds = {
        "step": step_fit(new, old, steps, model, features),
        "words": _overlaps(shown[:count], shown[count:]),
        "boxed": _overlaps(boxed[:count], boxed[count:]),
        "constant": np.ones((count, len(old))),
    }
    return np.stack([kinds[name] for name in READ_WEIGHTS], -1)


def _overlaps(new: Sequence[set[str]], old: Sequence[set[str]]) -> Array:
    """[N, O] cosines. A word counts for less the more old pictures show it, and so does a short one."""
    showing = Counter(word for own in old for word in own)

    def weight(own: set[str]) -> float:
        return math.fsum(min(len(word.encode()), _LONG_WORD) / max(showing[word], 1) for word in own)

    shared = np.array([[weight(one & other) for other in old] for one in new])
    of_new, of_old = ([weight(own) + _LONG_WORD for own in side] for side in (new, old))
    return shared / np.sqrt(np.outer(of_new, of_old))


def step_fit(
    new: Sequence[Picture], old: Sequence[OldPicture], steps: Sequence[Step], model: AffinityModel, features: Features
) -> Array:
    """[N, O]: how much likelier than by chance each new picture belongs at the old one's step, as a logarithm."""
    texts = instructions(steps)
    features.prepare(model.affinity_needs(texts, new))
    fit = model.evidence(texts, new, features, Reading.SHUFFLED).fit[:, :-1]
    chances = np.exp(log_normalised(fit.astype(float)))
    at_old = np.stack([chances[:, [step for step, _ in one.places]].max(1) for one in old], 1) + _STEP_FLOOR
    return np.log(at_old / (1 / len(steps) + _STEP_FLOOR))
