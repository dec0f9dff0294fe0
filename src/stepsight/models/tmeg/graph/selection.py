"""Which phrases and lines become nodes where there is no room for all: first those that will have an edge."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from stepsight.models.tmeg.graph.phrases import Mention, Phrase, guide_phrases
from stepsight.models.tmeg.graph.screens import Grounding, Screen

_GROUNDED_SHARE = 0.6  # of a screen's nodes at most, so that some are left for the labels that recur


def surest_first(groundings: Sequence[Sequence[Grounding]]) -> tuple[Mention, ...]:
    """The phrases that are grounded on any of the screens. One that is on many of them says little about each."""
    screens = Counter(label for own in groundings for label in {grounding.label for grounding in own})
    weights = {each.mention: each.weight / screens[each.label] for own in groundings for each in own}
    return tuple(sorted(weights, key=lambda mention: (-weights[mention], mention[1].start, mention[1].end)))


def ranked_phrases(texts: tuple[str, ...], grounded: Sequence[Mention], recurring_first: bool) -> list[list[Phrase]]:
    """For each step the `grounded` phrases, and then the first mention of each other entity. None overlap."""
    ranked: list[list[Phrase]] = [[] for _ in texts]
    for step, phrase in grounded:
        if not phrase.overlaps(ranked[step]):
            ranked[step].append(phrase)
    return [
        own + [noun for noun in nouns if not noun.overlaps(own)] if own else nouns
        for own, nouns in zip(ranked, _ranked_nouns(texts, recurring_first), strict=True)
    ]


def chosen_lines(
    screens: Sequence[Screen], groundings: Sequence[Sequence[Grounding]], kept: Sequence[Mention], most: int
) -> list[list[int]]:
    """For each screen: the lines that `kept` phrases name, then those that another screen has too, then the rest.

    Longer labels go first, so that two screens keep the same ones.
    """
    counts = Counter(label for screen in screens for label in screen.labels)
    nodes, chosen = set(kept), []
    for screen, own in zip(screens, groundings, strict=True):
        by_weight = sorted(own, key=lambda grounding: -grounding.weight / max(counts[grounding.label], 1))
        named = list(dict.fromkeys(grounding.line for grounding in by_weight if grounding.mention in nodes))
        others = sorted((counts[label] < 2, -len(label), label, line) for line, label in enumerate(screen.labels))
        first = named[: round(_GROUNDED_SHARE * most)]
        chosen.append(list(dict.fromkeys([*first, *(line for *_, line in others[:most])]))[:most])
    return chosen


@lru_cache(maxsize=2048)
def _ranked_nouns(texts: tuple[str, ...], recurring_first: bool) -> list[list[Phrase]]:
    firsts = [{phrase.entity: phrase for phrase in reversed(own)} for own in guide_phrases(texts)]
    counts, sign = Counter(entity for own in firsts for entity in own), -1 if recurring_first else 1
    return [sorted(own.values(), key=lambda phrase: (sign * counts[phrase.entity], phrase.start)) for own in firsts]
