"""`duplicate`: a guide shows the same picture twice, and seems not to mean it."""

import re
from collections.abc import Iterator

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.inventory import Placed, covers
from stepsight.checking.messages import name_of
from stepsight.guide import Guide

_REPEATED_BY_MISTAKE, _REPEATED_ON_PURPOSE = 0.95, 0.1  # the confidences of a duplicate: set by rule, not measured
_USES_OF_A_SYMBOL = 4
_WORDS_OF_A_REPEATED_STEP = 12
_DOES_IT_AGAIN = re.compile(r"\b(?:repeat|as before|as in step|do the same|same (?:way|steps?|process))\b", re.I)
_FOR_REFERENCE = re.compile(r"overview|diagram|schematic|pinout|layout", re.I)
_PREVIEW = re.compile(r"\bwill (?:\w+ )?look like\b|\bend result\b", re.I)


def find(exam: Examination) -> Iterator[Suspicion]:
    on_top, icons, say = set(covers(exam.guide)), exam.inventory.icons(), exam.say
    for group in exam.repeats:
        first, *repeats = sorted(group, key=lambda placed: placed in on_top)
        is_symbol = len(group) >= _USES_OF_A_SYMBOL - (first[1] in icons)
        for repeat in repeats:
            on_purpose = is_symbol or repeat in on_top or _has_reason(exam.guide, first, repeat)
            is_exact = exam.inventory.pictures[first[1]] == exam.inventory.pictures[repeat[1]]
            confidence = _REPEATED_ON_PURPOSE if on_purpose else _REPEATED_BY_MISTAKE
            original = "the photo" if name_of(repeat[1]) == name_of(first[1]) else name_of(first[1])
            verb = "repeats" if is_exact else "is a resized or re-saved copy of"
            message = f"{name_of(repeat[1])} {verb} {original} {say.at(first)}."
            repair = "Replace one of the two with the photo that was meant, or remove it."
            finding = say.finding(repeat, "duplicate", confidence, message, repair, say.counterpart(*first))
            yield Suspicion(finding, [repeat[1], first[1]])


def _has_reason(guide: Guide, first: Placed, repeat: Placed) -> bool:
    """The later step does the same again, or the photo is one to refer back to. A copied line lands nearby."""
    if first[0] == repeat[0]:
        return False
    earlier, later = guide.steps[first[0]], guide.steps[repeat[0]]
    words = [set(step.text.lower().split()) for step in (earlier, later)]
    shared = len(words[0] & words[1])
    if _DOES_IT_AGAIN.search(f"{later.title} {later.text}"):
        return True
    if earlier.title == later.title and shared >= max(_WORDS_OF_A_REPEATED_STEP, 0.6 * len(words[0] | words[1])):
        return True
    is_reference = _FOR_REFERENCE.search(first[1].name.rpartition("/")[2]) or _PREVIEW.search(earlier.text)
    return repeat[0] - first[0] > 2 and bool(is_reference)
