"""The evidence for each swap, move and removal of a page's pictures, as numbers for the decision."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stepsight.align.repairs import Gains, repair_gains
from stepsight.checking.clues import clues_of
from stepsight.checking.comparison import Comparison
from stepsight.checking.decision import chances, log_odds
from stepsight.checking.examination import Examination
from stepsight.checking.repairs import Repair
from stepsight.checking.scores import Scores, scores_of
from stepsight.features.encoder import Array

_STRONGEST_LINK = 6.0  # a long page has so many that their sum would outweigh all else

Numbers = Iterator[tuple[str, Array]]


@dataclass(frozen=True)
class PageRepairs:
    shown: Comparison
    scores: Scores | None
    clues: dict[str, Array]
    is_guide: bool
    is_open: Array
    """[rows]: false for a repeat, which anchors the others but is `duplicate`'s to report."""

    @classmethod
    def of(cls, exam: Examination) -> "PageRepairs":
        assert exam.comparison
        is_open = np.array([use not in exam.repeated for use in exam.comparison.uses])
        return cls(exam.comparison, exam.shared(scores_of), exam.shared(clues_of), exam.is_guide, is_open)

    def likeliest(self, least: float) -> list[Repair]:
        """The surest first. A picture that one explains takes part in no other."""
        odds = [
            np.where(possible, log_odds(kind, numbers), -np.inf) for kind, (possible, numbers) in self.ways().items()
        ]
        ways, rows, found = np.hstack(odds), len(self.is_open), list[Repair]()
        kinds = [slice(rows), slice(rows, -1), slice(-1, None)]
        for row in np.argsort(-chances(ways).sum(1), kind="stable").tolist():
            own = chances(ways[row])
            if (confidence := float(own.sum())) < least or not confidence:
                continue
            kind = max(kinds, key=lambda columns: own[columns].sum())
            best, settled = int(own[kind].argmax()), [row]
            if kind is kinds[0]:
                settled.append(best)
                found += [
                    Repair("swapped", a, confidence, int(self.shown.at[b]), b) for a, b in ((row, best), (best, row))
                ]
            elif kind is kinds[1]:
                found.append(Repair("misplaced", row, confidence, best))
            else:
                found.append(Repair("foreign", row, confidence))
            ways[settled] = ways[:, settled] = -np.inf
        return found

    def ways(self) -> dict[str, tuple[Array, Numbers]]:
        """For each kind, which of a picture's repairs are possible, and their numbers: both [rows, repairs]."""
        at, is_open = self.shown.at, self.is_open[:, None]
        seen = self.scores.seen[:, None] if self.scores else False
        has_a_reason = np.any([self._gain(name, table) > 0 for name, table in self._tables()], 0)
        to_swap = has_a_reason[:, at]
        return {
            "swapped": (is_open & is_open.T & (to_swap | to_swap.T), self._swaps()),
            "misplaced": (is_open & has_a_reason, self._moves()),
            "foreign": (is_open & seen, self._removals()),
        }

    def _swaps(self) -> Numbers:
        rows, at = np.arange(len(self.is_open)), self.shown.at
        for name, table in self._tables():
            gain = self._gain(name, table)[:, at]
            yield name, gain + gain.T
            if name.endswith("fit"):
                yield f"{name}_of_both", np.minimum(gain, gain.T)
        if scores := self.scores:
            yield f"{scores.source}_seen", (scores.seen[:, None] * 1.0 + scores.seen) / 2
            yield f"{scores.source}_links", self._linked.swap
        yield "pictures", np.log(np.array(max(len(rows) - 1, 1)))
        yield "distance", np.log(np.abs(rows[:, None] - rows).clip(1))
        yield "no_guide", np.array(1.0 - self.is_guide)

    def _moves(self) -> Numbers:
        at, columns = self.shown.at, np.arange(len(self.shown.places))
        yield from ((name, self._gain(name, table)) for name, table in self._tables())
        if scores := self.scores:
            yield f"{scores.source}_seen", 1.0 * scores.seen[:, None]
            yield f"{scores.source}_links", self._linked.move
        counts = np.bincount(at, minlength=len(columns))
        yield "to_a_bare_step", 1.0 * (counts == 0)
        yield "from_a_crowded_step", 1.0 * (counts[at, None] > 1)
        yield "steps", np.log(np.array(len(columns) - 1))
        yield "distance", np.log(np.abs(at[:, None] - columns).clip(1))
        yield "no_guide", np.array(1.0 - self.is_guide)

    def _removals(self) -> Numbers:
        yield from ((name, -self._own(table)) for name, table in self._tables())
        if scores := self.scores:
            yield f"{scores.source}_seen", 1.0 * scores.seen[:, None]
            yield f"{scores.source}_links", self._linked.remove[:, None]
            yield f"{scores.source}_foreign", scores.foreign[:, None]
        yield "no_guide", np.array(1.0 - self.is_guide)

    def _tables(self) -> Numbers:
        """Each [rows, columns]."""
        yield from self.clues.items()
        if scores := self.scores:
            yield f"{scores.source}_fit", scores.fit
            yield f"{scores.source}_nearby", scores.fit_nearby

    @cached_property
    def _linked(self) -> Gains:
        """What each repair gains from how the pictures relate to each other."""
        assert self.scores
        fit, at = np.zeros_like(self.scores.evidence.fit), np.eye(len(self.shown.places))[self.shown.at]
        gains = repair_gains(fit, 0.0, self.scores.evidence.links, at)
        return Gains(*(gain.clip(-_STRONGEST_LINK, _STRONGEST_LINK) for gain in vars(gains).values()))

    def _gain(self, name: str, table: Array) -> Array:
        """An alt text may have moved with its picture or stayed at its step, so that it suits either says little."""
        gain = table - self._own(table)
        return gain.clip(0) if name.endswith("description") else gain

    def _own(self, table: Array) -> Array:
        return np.take_along_axis(table, self.shown.at[:, None], 1)
