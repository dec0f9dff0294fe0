"""Why a picture is taken for being at the wrong step, a sentence for each reason."""

from collections.abc import Iterator

from stepsight.checking.comparison import Comparison
from stepsight.checking.examination import Examination
from stepsight.checking.repairs import Repair
from stepsight.checking.scores import Scores
from stepsight.features.encoder import Array

_CLEAR_LEAD = 0.15
_TERMS_QUOTED = 3
_SHORTEST_TERM = 4
_FOR_ANOTHER_STEP = {
    "drawn_words": "The words in the drawing suit that step better than its own.",
    "words_and_description": "The words in it suit the alt text or caption at that step.",
    "name": "Its file's name suits that step better than its own.",
    "description": "Its alt text or caption suits that step better than its own.",
    "name_and_description": "Its file's name suits the alt text or caption at that step.",
    "numbering": "Its number is out of sequence here, and in sequence there.",
    "original": "The page that this one translates shows it there.",
}


def reasons(
    repair: Repair, exam: Examination, shown: Comparison, scores: Scores | None, clues: dict[str, Array]
) -> Iterator[str]:
    row, own = repair.photo, shown.at[repair.photo]
    fit = scores.evidence.fit[row] if scores else None
    if repair.step is None:
        if fit is not None and fit[-1] > fit[own]:
            yield "The model finds it unlike its step and the page's other pictures."
        if max(clues["name"][row, own], clues["description"][row, own]) < _CLEAR_LEAD:
            yield "Neither its file's name nor its alt text speaks for this step."
        return
    if fit is not None and fit[repair.step] > fit[own]:
        yield "The model finds that it fits that step better than its own."
    # The terms are quoted from the page, never from the picture, whose words may be private.
    read, said = (
        " ".join(line.text for line in exam.lines(shown.uses[row])).casefold(),
        shown.steps[own].words.casefold(),
    )
    terms = (term for term in dict.fromkeys(shown.steps[repair.step].terms) if len(term) >= _SHORTEST_TERM)
    if quoted := [f'"{term}"' for term in terms if term.casefold() in read and term.casefold() not in said]:
        yield f"It shows {', '.join(quoted[:_TERMS_QUOTED])}, which that step names and its own does not."
    for name, sentence in _FOR_ANOTHER_STEP.items():
        if clues[name][row, repair.step] - clues[name][row, own] >= _CLEAR_LEAD:
            yield sentence
