"""Which of a page's pictures each new one retakes.

Shapes: N new pictures, O old ones, and K kinds of likeness.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from stepsight.align.arrays import log_normalised
from stepsight.align.assignment import log_assignment
from stepsight.errors import InputError
from stepsight.features.encoder import Array
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.store import Features, Picture
from stepsight.formats.writers.revising import Shown
from stepsight.guide import Step
from stepsight.models.base import AffinityModel, Reading
from stepsight.models.puzzle import instructions
from stepsight.placing.bursts import LOOKS

# From `python -m benchmarks.retakes fit`.
WEIGHTS = {
    "meaning": 3.0,
    "meaning_lead": 0.0,
    "texture": 0.0,
    "layout": 2.0,
    "colours": 0.0,
    "shape": -1.0,
}
NO_RETAKE = 6.0
STEP_WEIGHT = 0.5
COVER = 2.0
_CLEAR = 0.9  # a picture that looks as clearly like an old one, or like none, is not read for its step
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
    if unclear := np.flatnonzero(chances_of(fit).max(1) < _CLEAR).tolist():
        fit[unclear, :-1] += STEP_WEIGHT * step_fit([new[index] for index in unclear], old, steps, model, features)
    return chances_of(fit)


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
    return np.exp(log_assignment(fit.astype(np.float32), np.float32(cover)))  # type: ignore[arg-type]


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

    def nearness(name: str) -> Array:
        """Screens of one program all have cosines near 1, which the logarithm spreads out."""
        return -np.log(1.01 - cosines(np.array([own[name] for own in seen])))

    meaning = nearness("vector")
    # An old picture that resembles its neighbours resembles their retakes too.
    crowding = (meaning[count:] * (1 - np.eye(len(old)))).sum(0) / max(len(old) - 1, 1) if len(old) > 1 else _USUAL
    # Edges stay where they are when a theme turns dark.
    edges = np.sqrt(np.hypot(*np.gradient(thumbnails.mean(-1), axis=(1, 2))))
    shapes = np.log([float(own["aspect"]) for own in seen])
    kinds = {
        "meaning": meaning,
        "meaning_lead": meaning - crowding,
        "texture": nearness("layers"),
        "layout": cosines(edges - edges.mean((1, 2), keepdims=True)),
        "colours": cosines(thumbnails - thumbnails.mean((1, 2), keepdims=True)),
        "shape": np.sqrt(np.abs(shapes[:, None] - shapes[count:])),
    }
    return np.stack([kinds[name][:count] for name in WEIGHTS], -1)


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
