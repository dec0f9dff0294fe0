"""Plants one fault at a time in a real page, for the kinds that have too few real ones to fit."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.real_sites.cases import Case, Examiner, wrong_step_cases
from stepsight.checking.examination import Examination
from stepsight.checking.page_repairs import PageRepairs
from stepsight.checking.uses import Place, Use
from stepsight.guide import Photo

_ALT_STAYS = 0.5  # only the path is wrong
_NEXT_PICTURE = 0.6


@dataclass
class Planter:
    examiner: Examiner
    exam: Examination
    uses: Sequence[Use]
    """Those that are right."""
    chance: random.Random

    def cases(self) -> Iterator[Case]:
        """A swap and a move."""
        shown = self.exam.comparison
        uses = [use for use in self.uses if use not in self.exam.repeated and use.photo.path]
        if not shown or not uses:
            return
        use = self.chance.choice(uses)
        if other := self._partner(use, [other for other in uses if other.step is not use.step]):
            stays = self.chance.random() < _ALT_STAYS
            swap = {use: _shown_at(use, other.photo, stays), other: _shown_at(other, use.photo, stays)}
            yield from self._wrong_step("swapped", self._with(swap), swap[use], shown.uses.index(other))
        home = shown.at[shown.uses.index(use)]
        if far := [
            place for column, place in enumerate(shown.places) if abs(column - home) > 1 and not place.step.aside
        ]:
            place = self.chance.choice(far)
            moved = replace(use.photo, line=place.step.end_line, caption="")
            yield from self._wrong_step("misplaced", self._with({use: None}, (place, moved)), moved, home)

    def foreign(self, strangers: Sequence[Photo]) -> Iterator[Case]:
        if strangers and (uses := [use for use in self.uses if use not in self.exam.repeated]):
            use = self.chance.choice(uses)
            stranger = _shown_at(use, self.chance.choice(strangers), self.chance.random() < _ALT_STAYS)
            yield from self._wrong_step("foreign", self._with({use: stranger}), stranger, 0)

    def _partner(self, use: Use, others: list[Use]) -> Use | None:
        if others and self.chance.random() < _NEXT_PICTURE:
            return min(others, key=lambda other: abs(self.exam.uses.index(other) - self.exam.uses.index(use) + 0.1))
        return self.chance.choice(others) if others else None

    def _wrong_step(self, kind: str, exam: Examination, photo: Photo, repair: int) -> Iterator[Case]:
        before, shown = self.exam.comparison, exam.comparison
        if not (before and shown and len(shown.places) == len(before.places)):
            return
        for row, use in enumerate(shown.uses):
            if use.photo is photo:
                possible = PageRepairs.of(exam).ways()[kind][0][row]
                truth = (np.arange(len(possible)) == repair)[possible]
                for case in wrong_step_cases(exam, use) if truth.any() else ():
                    ways = tuple(own._replace(is_true=truth) if own.kind == kind else own for own in case.ways)
                    yield replace(case, ways=ways, is_planted=True)

    def _with(self, changes: Mapping[Use, Photo | None], added: tuple[Place, Photo] | None = None) -> Examination:
        context, new = self.exam.context, {id(use.photo): photo for use, photo in changes.items()}
        assert context

        def changed(photos: Sequence[Photo], adds: bool) -> tuple[Photo, ...]:
            return (*filter(None, (new.get(id(p), p) for p in photos)), *([added[1]] if added and adds else []))

        procedures = [
            (
                guide.title,
                [tuple(replace(s, photos=changed(s.photos, bool(added and s is added[0].step))) for s in guide.steps)],
            )
            for guide in self.exam.procedures
        ]
        page = replace(context.page, procedures=procedures, pictures=changed(context.page.pictures, True))
        return self.examiner.examine(replace(context, page=page), self.exam.model)


def _shown_at(use: Use, photo: Photo, alt_stays: bool) -> Photo:
    return replace(use.photo, name=photo.name, path=photo.path, alt=(use.photo if alt_stays else photo).alt)
