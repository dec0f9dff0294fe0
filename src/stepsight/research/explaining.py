"""What a model saw in a question or a guide: its similarity matrix, an alignment, and the entity graph."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from stepsight import limits
from stepsight.align.arrays import log_normalised
from stepsight.align.chain import log_marginals
from stepsight.checking.duplicates import SKETCH
from stepsight.errors import InputError, OnError
from stepsight.features.encoder import Array
from stepsight.features.store import Content, Features, Picture
from stepsight.formats.media.photos import is_drawing
from stepsight.guide import Guide, Photo
from stepsight.models.base import AffinityModel, Model
from stepsight.models.puzzle import Instruction, blind, instructions
from stepsight.models.tmeg.graph.trace import Trace
from stepsight.placing.placer import Placer
from stepsight.question import Item, Question
from stepsight.research.answering import Answer
from stepsight.research.removals import Removal, Steps, removals
from stepsight.research.tracing import Tracer

if TYPE_CHECKING:
    from stepsight.models.tmeg.inspection import Inspection

MOST_PHOTOS = 200
_SHARP = 100  # scales log-weights until the sum over alignments is its best one
_SHARING = -1e5  # items share a step only if there are too few steps


@dataclass(frozen=True)
class Row:
    """A photo or a heading. Steps are indices from 0."""

    item: Item
    aligned: int | None = None
    """Where the alignment puts it."""
    stated: int | None = None
    """Where the guide or the question file has it."""

    @property
    def step(self) -> int | None:
        return self.aligned if self.stated is None else self.stated


@dataclass(frozen=True)
class Explanation:
    title: str
    steps: tuple[Instruction, ...]
    rows: list[Row]
    similarity: Array | None
    """[rows, steps] of cosines, or [rows, steps + 1] of chances, the last for "no step"."""
    trace: Trace | None
    """Its boxes name their photo by its index in `rows`."""
    notes: list[str]
    question: Question | None = None
    answer: Answer | None = None
    inspection: "Inspection | None" = None
    """Only where the entity graph is the model's own."""
    removals: Sequence[Removal] = ()


@dataclass(frozen=True)
class Explainer:
    """Without a tracer it draws no graph."""

    model: Model
    tracer: Tracer | None
    features: Features
    text_only: bool = False
    most_removals: int = 0
    """How many entities to try the model without. Each has the text encoded again."""

    def question(self, question: Question, answer: Answer) -> Explanation:
        puzzle = blind(question, self.features, self.model.reads_step_photos and not self.text_only)
        items = {self._content(item): item for group in (question.items, *question.choices) for item in group if item}
        if hasattr(self.model, "choice_alignment"):
            contents = [choice[0] for choice in puzzle.choices]
            similarity, steps = self.model.choice_alignment(puzzle, self.features)
            aligned = dict(zip(contents, steps.tolist(), strict=True))
        else:
            chosen = puzzle.sequences[answer.answer]
            contents = list(dict.fromkeys([*chosen, *puzzle.contents]))
            fit = self._affinity(puzzle.steps, contents)
            similarity, aligned = (None, {}) if fit is None else (_chances(fit), _best_in_order(fit, contents, chosen))
        rows = [
            Row(item, aligned.get(content), question.true_steps.get(item.name) if isinstance(item, Photo) else None)
            for content in contents
            for item in [items.get(content, "")]
        ]
        pictures = [content for content in contents if isinstance(content, Picture)]
        traced, notes = self._graph(puzzle.steps, pictures, [pictures])
        explanation = Explanation(question.guide_id, puzzle.steps, rows, similarity, traced, notes, question, answer)

        def score(steps: Steps) -> Array:
            self.features.prepare(self.model.needs(replace(puzzle, steps=steps)))
            return np.array(self.model.choice_scores([replace(puzzle, steps=steps)], self.features))

        return self._with_reasons(explanation, contents, [puzzle.sequences[answer.answer]], score, [answer.answer])

    def guide(
        self, guide: Guide, loose: Sequence[Photo], in_order: bool, on_error: OnError, stills: Container[Photo] = ()
    ) -> Explanation:
        """The guide's own photos are aligned in their published order, and the loose ones around them.

        `stills` are those of its photos that the model picked from a video.
        """
        steps, given = instructions(guide.steps), [*guide.placed_photos, *((None, photo) for photo in loose)]
        limits.enforce(guide.where, len(given), MOST_PHOTOS, "photos to explain")
        local = [(step, photo) for step, photo in given if photo.source and not is_drawing(photo)]
        shown = [(step, photo, picture) for step, photo in local if (picture := self._open(guide, photo, on_error))]
        pictures = [picture for *_, picture in shown]
        fit = self._affinity(steps, pictures)
        aligned: list[int | None] = [None] * len(shown)
        if fit is not None and isinstance(self.model, AffinityModel):
            own = [(step, picture) for step, _, picture in shown if step is not None]
            placers = (
                Placer(steps, pictures[: len(own)], self.model, self.features, in_order=True),
                Placer(steps, pictures[len(own) :], self.model, self.features, in_order=in_order, anchors=own),
            )
            aligned = [proposal.step for placer in placers for proposal in placer.solve()]
        rows = [
            Row(photo, step) if photo in stills else Row(photo, at, step)
            for (step, photo, _), at in zip(shown, aligned, strict=True)
        ]
        order = sorted(range(len(rows)), key=lambda n: len(steps) if rows[n].step is None else rows[n].step or 0)
        pictures = [pictures[n] for n in order]
        groups = self.model.photo_groups(pictures) if self._has_own_graph else []  # type: ignore[attr-defined]
        traced, notes = self._graph(steps, pictures, groups)
        if stills:
            notes.append("The video's stills were picked by the model, and not by the author.")
        if len(local) < len(given):
            notes.append(f"Pictures left out as remote, computed or SVG: {len(given) - len(local)}.")
        chances = None if fit is None else _chances(fit[order])
        explanation = Explanation(guide.title or guide.id, steps, [rows[n] for n in order], chances, traced, notes)
        if fit is None or not self._has_own_graph:
            return explanation
        best = fit[order].argmax(1).tolist()
        return self._with_reasons(explanation, pictures, groups, lambda own: self._affinity(own, pictures), best)

    @property
    def _has_own_graph(self) -> bool:
        return self.tracer is not None and getattr(self.model, "has_graph", False)

    def _with_reasons(
        self,
        explanation: Explanation,
        photos: Sequence[Content],
        groups: Sequence[Sequence[Content]],
        score: Callable[[Steps], Any],
        chosen: Sequence[int],
    ) -> Explanation:
        """`groups` are the photos that the model saw in one graph."""
        if not self._has_own_graph or not explanation.trace:
            return explanation
        from stepsight.models.tmeg.inspection import inspect

        model: Any = self.model
        sequences = [list(map(photos.index, group)) for group in groups]
        entities, mentions = list(explanation.trace.entities)[: self.most_removals], explanation.trace.mentions
        return replace(
            explanation,
            inspection=inspect(model, explanation.steps, photos, sequences, self.features),
            removals=removals(explanation.steps, entities, mentions, score, chosen) if entities else (),
        )

    def _content(self, item: Item) -> Content:
        return item if isinstance(item, str) else self.features.picture(item)

    def _open(self, guide: Guide, photo: Photo, on_error: OnError) -> Picture | None:
        try:
            picture = self.features.picture(photo)
            if failures := self.features.prepare([(SKETCH, picture)]):
                raise failures[picture]
        except InputError as error:
            on_error(type(error)(f"{guide.where}: {error}"))
            return None
        return picture

    def _affinity(self, steps: Sequence[Instruction], contents: Sequence[Content]) -> Array | None:
        if not contents or not isinstance(self.model, AffinityModel):
            return None
        self.features.prepare(self.model.affinity_needs(steps, contents))
        return np.asarray(self.model.affinity(steps, contents, self.features), dtype=float)

    def _graph(
        self, steps: Steps, pictures: Sequence[Picture], groups: Sequence[Sequence[Picture]]
    ) -> tuple[Trace | None, list[str]]:
        if self.tracer is None:
            return None, []
        if pictures and self._has_own_graph:
            return self.tracer.of_model(self.model, steps, pictures, groups)  # type: ignore[arg-type]
        return self.tracer.illustration(steps, pictures)


def _chances(fit: Array) -> Array:
    return np.exp(log_normalised(fit))


def _best_in_order(fit: Array, contents: list[Content], sequence: Sequence[Content]) -> dict[Content, int]:
    sharp = _SHARP * fit[[contents.index(content) for content in sequence]]
    sharp[:, -1] = 10 * _SHARING
    steps = log_marginals(sharp, np.tile([_SHARING, 0], (len(sequence) + 1, 1))).argmax(1)
    return dict(zip(sequence, steps.tolist(), strict=True))
