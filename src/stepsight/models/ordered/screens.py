"""How screenshots resemble steps, and each other: as photos do, and by the words in them."""

from collections import Counter
from collections.abc import Hashable, Sequence, Set
from dataclasses import replace
from itertools import compress
from typing import cast

import numpy as np

from stepsight.features.encoder import Array, Runtime
from stepsight.features.ocr.gate import is_screenshot
from stepsight.features.ocr.reader import OCR, TextLine, text_lines
from stepsight.features.ocr.scripts import warn_if_unread
from stepsight.features.store import Content, Features, Picture
from stepsight.models.ordered import grounding, matching, terms
from stepsight.models.ordered.grounding import Grounding
from stepsight.models.ordered.head_inputs import Kinds, Table
from stepsight.models.ordered.photos import Photos
from stepsight.models.ordered.sources import Probes
from stepsight.models.puzzle import Instruction

_PLACES = 40  # across and down
_RARE_LETTERS = 4  # a shorter word that the vocabulary lacks is mostly a misread icon


class Screens(Photos):
    name = "screens"
    probes_of = Photos.name
    kinds = Kinds(
        fits=(*Photos.kinds.fits, "named_found", *matching.KINDS, *grounding.KINDS),
        pairs=(
            *Photos.kinds.pairs,
            "same_words",
            "same_step_words",
            "same_places",
            "words_kept",
            "same_rare_words",
            "same_scale",
        ),
        items=("words", "rare_words", "rare_words_written", "words_written"),
    )

    def __init__(self, encoder: str, runtime: Runtime, grounding: Grounding) -> None:
        super().__init__(encoder, runtime)
        self.grounding = grounding

    def among(self, items: Sequence[Content], features: Features) -> Array:
        """[items]: which are screenshots."""
        return np.array([isinstance(item, Picture) and is_screenshot(item, features, self._photos) for item in items])

    def lines(self, items: Sequence[Content], features: Features) -> list[list[TextLine]]:
        """A photo among the items is not read."""
        screens = [cast(Picture, item) for item in compress(items, self.among(items, features))]
        features.prepare((OCR, screen) for screen in screens)
        read: dict[Content, list[TextLine]] = {screen: text_lines(screen, features) for screen in screens}
        return [read.get(item, []) for item in items]

    def table(
        self, steps: Sequence[Instruction], items: Sequence[Content], features: Features, probes: Probes | None
    ) -> Table:
        warn_if_unread(" ".join(step.words for step in steps))
        pictures = self.lines(items, features)

        words = [{word for line in lines for word in terms.words(line.text)} for lines in pictures]
        names = [set(terms.words(" ".join(terms.named(step)))) for step in steps]
        found = np.array([[len(own & named) / (len(named) + 1) for named in names] for own in words])
        written = {word for step in steps for word in terms.words(step.words)}
        shared = [_shared(own) for own in (words, [own & written for own in words], list(map(_places, pictures)))]
        kept = shared[0] / (shared[0].diagonal()[:, None] + 1)
        rare = [
            {word for word in own if len(word) >= _RARE_LETTERS and not self.grounding.knows(word)} for own in words
        ]
        scales = np.log([_letter_size(lines) for lines in pictures]) - np.log(self._look(items, features)["aspect"])
        same_scale = -np.log(np.abs(scales[:, None] - scales) + 0.05)
        pairs = np.stack([*map(_overlap, shared), kept - kept.T, np.log1p(_shared(rare)), same_scale], -1)
        counts = [
            (len(own), len(few), len(few & written), len(own & written)) for own, few in zip(words, rare, strict=True)
        ]

        table = super().table(steps, items, features, probes)
        return replace(
            table,
            fits=np.concatenate([table.fits, found[..., None]], -1, dtype=np.float32),
            pairs=np.concatenate([table.pairs, pairs], -1, dtype=np.float32),
            terms=terms.shared_terms(pictures, steps),
            grounded=self.grounding.of(pictures, steps),
            item_traits=np.log1p(counts, dtype=np.float32),
        )


def _letter_size(lines: Sequence[TextLine]) -> float:
    """As a share of the picture's height."""
    return float(np.median([line.box[3] - line.box[1] for line in lines] or 1)) + 1e-4


def _places(lines: Sequence[TextLine]) -> set[Hashable]:
    """The same words at the same spot mean the same window."""
    return {(*terms.words(line.text), round(line.box[0] * _PLACES), round(line.box[1] * _PLACES)) for line in lines}


def _shared(sets: Sequence[Set[Hashable]]) -> Array:
    """[sets, sets]: how many members two have in common."""
    repeated = [member for member, count in Counter(m for own in sets for m in own).items() if count > 1]
    column = {member: index for index, member in enumerate(repeated)}
    members = np.zeros((len(sets), len(repeated)), np.float32)
    for row, own in zip(members, sets, strict=True):
        row[[column[member] for member in own if member in column]] = 1
    shared = members @ members.T
    np.fill_diagonal(shared, list(map(len, sets)))
    return shared


def _overlap(shared: Array) -> Array:
    """The root of the Jaccard index, which spreads out the small ones."""
    sizes = shared.diagonal()
    return np.sqrt(shared / (sizes[:, None] + sizes - shared + 1))
