"""Explanations as one HTML file, with the photos inside it, that loads nothing."""

import io
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from stepsight.features.encoder import Array
from stepsight.formats.media.assets import web_copy
from stepsight.formats.writing import Kind
from stepsight.guide import Photo, PhotoSource
from stepsight.models.puzzle import Instruction
from stepsight.report.terminal import shorten
from stepsight.research.explaining import Explanation, Row
from stepsight.research.overview import Overview

EXPLANATION = Kind(
    "a page that explain wrote", rb"\s*<!doctype html>.*? \xc2\xb7 stepsight</title>\s*<style>:root \{ --ink"
)
_PIXELS, _PIXELS_IN_A_RUN = 960, 320
_HUES = (8, 210, 130, 282, 36, 178, 322, 78, 246, 155)  # the entities that lead get the most distinct


@dataclass(frozen=True)
class _Embedded:
    number: int
    width: int
    height: int
    address: str


def explanation_page(subject: Explanation | Overview, model: str) -> str:
    """Of one question or guide, or of a whole run."""
    run = subject if isinstance(subject, Overview) else None
    photos: dict[PhotoSource, _Embedded] = {}

    def embedded(photo: Photo) -> _Embedded:
        assert photo.source is not None
        if photo.source not in photos:
            data = web_copy(photo.source, longest_side=_PIXELS_IN_A_RUN if run else _PIXELS)
            address = f"data:image/jpeg;base64,{b64encode(data).decode()}"
            photos[photo.source] = _Embedded(len(photos), *Image.open(io.BytesIO(data)).size, address)
        return photos[photo.source]

    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        embedded=embedded, pieces=_pieces, hues=_hues, place=_place, shorten=shorten, numbering=_numbering, shown=_shown
    )
    return environment.get_template("page.html").render(e=subject, run=run, model=model, photos=photos)


def _pieces(explanation: Explanation) -> Iterator[list[tuple[str, str | None]]]:
    """Each step's text in runs, with the entity that a run names."""
    runs: list[list[tuple[str, str | None]]] = [[] for _ in explanation.steps]
    texts, ends = [step.words for step in explanation.steps], [0] * len(runs)
    for step, phrase in explanation.trace.mentions if explanation.trace else ():
        runs[step] += [
            (texts[step][ends[step] : phrase.start], None),
            (texts[step][phrase.start : phrase.end], phrase.entity),
        ]
        ends[step] = phrase.end
    return ([*own, (text[end:], None)] for own, text, end in zip(runs, texts, ends, strict=True))


def _shown(values: Array, steps: int) -> tuple[list[int], list[list[tuple[float | None, float]]]]:
    """The photos that were in a graph, and their rows of values with a heat from 0 to 1.

    The steps' columns and the photos' have a scale each, or one group would pale the other.
    """
    seen = np.flatnonzero(np.isfinite(values).any(1))
    parts = values[seen, :steps], values[np.ix_(seen, steps + seen)]
    heats = np.hstack(
        [np.nan_to_num((part - np.nanmin(part)) / (np.nanmax(part) - np.nanmin(part) + 1e-9)) for part in parts]
    )
    return seen.tolist(), [
        [(None if np.isnan(value) else value, heat**1.5) for value, heat in zip(*row, strict=True)]
        for row in zip(np.hstack(parts), heats, strict=True)
    ]


def _hues(entities: Sequence[str]) -> dict[str, int]:
    return {entity: _HUES[rank % len(_HUES)] for rank, entity in enumerate(entities)}


def _place(row: Row, explanation: Explanation) -> int | None:
    """The step at which a photo is drawn. In a question, the model was not told the true one."""
    return row.aligned if explanation.question else row.step


def _numbering(step: Instruction, number: int) -> str:
    """Nothing, where the author has numbered the step."""
    return "" if re.match(rf"(?i)(step\s*)?0*{number}\b", step.title.strip()) else f"{number}. "
