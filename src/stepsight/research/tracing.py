"""The entity graph that `explain` draws: TMEG's own if that is the model, and else an illustration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stepsight.features.detector import PROMPT, Detector
from stepsight.features.ocr.gate import is_screenshot
from stepsight.features.ocr.reader import OCR, text_lines
from stepsight.features.siglip import PhotoEncoder
from stepsight.features.store import Features, Picture
from stepsight.models.puzzle import Instruction
from stepsight.models.tmeg.graph.objects import GraphRules, Objects, ground, ground_in_lines
from stepsight.models.tmeg.graph.phrases import Mention, guide_phrases, is_english
from stepsight.models.tmeg.graph.screens import Screen, groundings
from stepsight.models.tmeg.graph.selection import surest_first
from stepsight.models.tmeg.graph.trace import Trace, entities_of, trace

if TYPE_CHECKING:
    from stepsight.models.tmeg.original import TmegOriginal

_FOR_PEOPLE = GraphRules(least_object_score=0.02, least_grounding_score=0.08, iou_threshold=0.7, distance_quantile=0.02)
_LEAST_SHARE = 0.45  # of a photo's best score: in a clear photo, even wrong names score well
_NAMED = 12  # entities in a note

_Boxes = dict[Picture, tuple[Objects, list[dict[str, float]]]]
Traced = tuple[Trace, list[str]]
"""With notes on what it lacks."""


@dataclass(frozen=True)
class Tracer:
    detector: Detector
    gate: PhotoEncoder
    """Tells screenshots from photos."""
    features: Features

    def illustration(self, steps: Sequence[Instruction], pictures: Sequence[Picture]) -> Traced:
        """Every phrase and line, and the detector's boxes at thresholds that suit a reader."""
        texts = tuple(step.words for step in steps)
        self.features.prepare((self.gate, picture) for picture in pictures)
        shots = [picture for picture in pictures if is_screenshot(picture, self.features, self.gate)]
        self.features.prepare((OCR, shot) for shot in shots)
        screens = {shot: Screen.of(text_lines(shot, self.features)) for shot in shots}
        found = {shot: groundings(texts, screen) for shot, screen in screens.items()}
        mentions = [*surest_first(list(found.values())), *_nouns(texts)]
        boxes = self._detected(_nouns(texts), [picture for picture in pictures if picture not in screens])
        for shot, screen in screens.items():
            lines = range(len(screen.lines))
            named = ground_in_lines(mentions, found[shot], lines)
            boxes[shot] = Objects.of_lines(screen, lines), entities_of(mentions, named)
        return _traced(texts, mentions, [boxes[picture] for picture in pictures], _FOR_PEOPLE, [])

    def of_model(
        self,
        model: "TmegOriginal",
        steps: tuple[Instruction, ...],
        pictures: Sequence[Picture],
        groups: Sequence[Sequence[Picture]],
    ) -> Traced:
        """`groups` are the pictures that the model reads together."""
        texts, notes = tuple(step.words for step in steps), []
        mentions: list[Mention] = []
        boxes: _Boxes = {}
        lines = kept_lines = dropped = 0
        for group in groups:
            nodes = model.read(steps, group, [], self.features)
            mentions += nodes.text.mentions
            dropped = nodes.text.dropped
            for picture, objects, named, screen in zip(group, nodes.photos, nodes.named, nodes.screens, strict=True):
                if screen:
                    lines, kept_lines = lines + len(screen.lines), kept_lines + len(objects)
                if screen or objects.detections:
                    boxes[picture] = objects, entities_of(nodes.text.mentions, named)
        if len(groups) > 1:
            notes.append(f"The model read these pictures in {len(groups)} groups, with no edge between two groups.")
        if dropped:
            notes.append(f"The model left out {dropped:,} tokens. Only phrases that it read are marked.")
        if unread := _unread(texts, mentions):
            more = f" and {len(unread) - _NAMED} more" if unread[_NAMED:] else ""
            notes.append(f"Entities left out for lack of room: {', '.join(unread[:_NAMED])}{more}.")
        if kept_lines < lines:
            notes.append(f"Of the screenshots' {lines:,} lines, {lines - kept_lines:,} were left out of the graph.")
        if wholes := [picture for picture in pictures if picture not in boxes]:
            boxes |= self._detected(mentions, wholes)
            notes.append("The model reads each photo as a whole. The boxes on photos are a detector's, for you alone.")
        rules = _FOR_PEOPLE if wholes else model.config
        return _traced(texts, mentions, [boxes[picture] for picture in pictures], rules, notes)

    def _detected(self, mentions: Sequence[Mention], photos: Sequence[Picture]) -> _Boxes:
        if not photos:
            return {}
        needs = [(self.detector.phrases, PROMPT.format(phrase.words)) for _, phrase in mentions]
        self.features.prepare([*needs, *((self.detector, photo) for photo in photos)])
        phrases, boxes = np.array([self.features.get(*need)["vector"] for need in needs]), {}
        for photo in photos:
            objects = Objects.detected(self.features.get(self.detector, photo), _FOR_PEOPLE)
            named = ground(phrases, objects, _FOR_PEOPLE)
            named[named < _LEAST_SHARE * named.max(initial=0)] = 0
            boxes[photo] = objects, entities_of(mentions, named)
        return boxes


def _traced(
    texts: tuple[str, ...],
    mentions: Sequence[Mention],
    boxes: Sequence[tuple[Objects, list[dict[str, float]]]],
    rules: GraphRules,
    notes: list[str],
) -> Traced:
    photos = [objects for objects, _ in boxes]
    if not mentions:
        cause = "it has no noun" if is_english(texts) else "the tagger knows only English"
        notes.append(f"The text has no entities: {cause}.")
    if empty := sum(not photo for photo in photos):
        notes.append(f"The detector finds no object in {empty} of {len(photos)} photos.")
    return trace(mentions, photos, [entities for _, entities in boxes], rules), notes


def _nouns(texts: tuple[str, ...]) -> list[Mention]:
    return [(step, phrase) for step, own in enumerate(guide_phrases(texts)) for phrase in own]


def _unread(texts: tuple[str, ...], mentions: Sequence[Mention]) -> list[str]:
    """The entities of which no mention has a node."""
    nouns = _nouns(texts)
    read = {noun.entity for step, noun in nouns if noun.overlaps(phrase for at, phrase in mentions if at == step)}
    return list(dict.fromkeys(noun.entity for _, noun in nouns if noun.entity not in read))
