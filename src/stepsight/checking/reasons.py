"""Why a picture is taken for being at the wrong step, a sentence for each reason."""

from collections.abc import Iterator, Sequence

from stepsight.checking.clues import Clues
from stepsight.checking.comparison import Comparison
from stepsight.checking.faults import Fault
from stepsight.features.ocr.reader import TextLine
from stepsight.models.base import Evidence

_CLEAR_LEAD = 0.15
_TERMS_QUOTED = 3
_SHORTEST_TERM = 4
_FOR_ANOTHER_STEP = {
    "name": "Its file's name suits that step better than its own.",
    "description": "Its alt text or caption suits that step better than its own.",
    "name_and_description": "Its file's name suits the alt text or caption at that step.",
    "numbering": "Its number is out of sequence here, and in sequence there.",
    "original": "The page that this one translates shows it there.",
}


def reasons(fault: Fault, shown: Comparison, seen: Evidence, clues: Clues, lines: Sequence[TextLine]) -> Iterator[str]:
    """`seen` is the model's evidence alone."""
    row, own = fault.photo, shown.at[fault.photo]
    if fault.step is None:
        if seen.fit[row, -1] > seen.fit[row, own]:
            yield "The model finds it unlike its step and the guide's other pictures."
        if max(clues.name[row, own], clues.description[row, own]) < _CLEAR_LEAD:
            yield "Neither its file's name nor its alt text speaks for this step."
        return
    if seen.fit[row, fault.step] > seen.fit[row, own]:
        yield "The model finds that it fits that step better than its own."
    if terms := _terms_shown(fault, fault.step, shown, lines):
        yield f"It shows {', '.join(terms)}, which that step names and its own does not."
    for name, sentence in _FOR_ANOTHER_STEP.items():
        clue = getattr(clues, name)[row]
        if clue[fault.step] - clue[own] >= _CLEAR_LEAD:
            yield sentence


def _terms_shown(fault: Fault, step: int, shown: Comparison, lines: Sequence[TextLine]) -> list[str]:
    """They are quoted from the page, never from the picture, whose words may be private."""
    own, read = shown.at[fault.photo], " ".join(line.text for line in lines).casefold()
    terms = (term for term in dict.fromkeys(shown.steps[step].terms) if len(term) >= _SHORTEST_TERM)
    said = shown.steps[own].words.casefold()
    return [f'"{term}"' for term in terms if term.casefold() in read and term.casefold() not in said][:_TERMS_QUOTED]
