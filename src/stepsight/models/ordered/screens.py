"""How screenshots resemble steps, and each other: as photos do, and by the words in them."""

from collections import Counter
from collections.abc import Hashable, Sequence, Set
from dataclasses import replace
from itertools import compress
from typing import cast

import numpy as np

from stepsight.features.encoder import Array
from stepsight.features.ocr.gate import is_screenshot
from stepsight.features.ocr.reader import OCR, TextLine, text_lines
from stepsight.features.ocr.scripts import warn_if_unread
from stepsight.features.store import Content, Features, Picture
from stepsight.models.ordered import matching, terms
from stepsight.models.ordered.head_inputs import Kinds, Table
from stepsight.models.ordered.photos import Photos
from stepsight.models.ordered.sources import Probes
from stepsight.models.puzzle import Instruction

_PLACES = 40  # across and down


class Screens(Photos):
    name = "screens"
    probes_of = Photos.name
    kinds = Kinds(
        fits=(*Photos.kinds.fits, "named_found", *matching.KINDS),
        pairs=(*Photos.kinds.pairs, "same_words", "same_step_words", "same_places", "words_kept"),
    )

    def among(self, items: Sequence[Content], features: Features) -> Array:
        """[items]: which are screenshots."""
        return np.array([isinstance(item, Picture) and is_screenshot(item, features, self._photos) for item in items])

    def table(
        self, steps: Sequence[Instruction], items: Sequence[Content], features: Features, probes: Probes | None
    ) -> Table:
        screens = [cast(Picture, item) for item in compress(items, self.among(items, features))]
        warn_if_unread(" ".join(step.words for step in steps))
        features.prepare((OCR, screen) for screen in screens)
        read: dict[Content, list[TextLine]] = {screen: text_lines(screen, features) for screen in screens}
        pictures = [read.get(item, []) for item in items]

        words = [{word for line in lines for word in terms.words(line.text)} for lines in pictures]
        names = [set(terms.words(" ".join(terms.named(step)))) for step in steps]
        found = np.array([[len(own & named) / (len(named) + 1) for named in names] for own in words])
        written = {word for step in steps for word in terms.words(step.words)}
        shared = [_shared(own) for own in (words, [own & written for own in words], list(map(_places, pictures)))]
        kept = shared[0] / (shared[0].diagonal()[:, None] + 1)
        pairs = np.stack([*map(_overlap, shared), kept - kept.T], -1)

        table = super().table(steps, items, features, probes)
        return replace(
            table,
            fits=np.concatenate([table.fits, found[..., None]], -1, dtype=np.float32),
            pairs=np.concatenate([table.pairs, pairs], -1, dtype=np.float32),
            terms=terms.shared_terms(pictures, steps),
        )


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
