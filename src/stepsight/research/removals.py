"""How much a model's result owes to an entity: the guide is read again with every phrase that names it struck out."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from stepsight.features.encoder import Array
from stepsight.models.puzzle import Instruction
from stepsight.models.tmeg.graph.phrases import Mention, noun_phrases

Steps = tuple[Instruction, ...]


@dataclass(frozen=True)
class Removal:
    entity: str
    change: float
    """In the lead of what was chosen over the best of the rest. For a guide, summed over its photos."""
    overturned: int
    """How many of the choices then come out otherwise: a question's one, or one for each photo."""


def removals(
    steps: Steps,
    entities: Iterable[str],
    mentions: Sequence[Mention],
    score: Callable[[Steps], Array],
    chosen: Sequence[int],
) -> list[Removal]:
    """`score` gives a row of scores for each of `chosen`. The entities whose loss costs most come first."""

    def leads(scores: Array) -> list[float]:
        return [
            float(row[at] - max((value for n, value in enumerate(row) if n != at), default=0))
            for row, at in zip(scores, chosen, strict=True)
        ]

    before, found = leads(score(steps)), []
    for entity in entities:
        names = {phrase.words for _, phrase in mentions if phrase.entity == entity}
        after = leads(score(tuple(without(step, entity, names) for step in steps)))
        overturned = sum(old >= 0 > new for old, new in zip(before, after, strict=True))
        found.append(Removal(entity, sum(after) - sum(before), overturned))
    return sorted(found, key=lambda removal: removal.change)


def without(step: Instruction, entity: str, names: Iterable[str] = ()) -> Instruction:
    """`names` are its spellings, which need be no noun phrases: a label on a screen."""
    words = step.words
    for phrase in reversed(noun_phrases(words)):
        if phrase.entity == entity:
            words = words[: phrase.start] + words[phrase.end :]
    for name in sorted(names, key=lambda name: (-len(name), name)):
        spaced = r"\s+".join(map(re.escape, name.split()))
        words = re.sub(rf"(?i)(?<![a-z0-9]){spaced}(?![a-z0-9])", "", words)
    return step if words == step.words else replace(step, title="", text=words)
