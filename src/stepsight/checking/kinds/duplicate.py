"""`duplicate`: a page shows the same picture twice, and seems not to mean it.

Most repeats on real sites are meant. So each gets a chance by how it stands, which evidence of another file raises.
The chances are set by rule.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from stepsight.checking.duplicates import find_duplicates
from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.inventory import Placed, covers
from stepsight.checking.likely_file import LikelyFile, in_place_of
from stepsight.checking.messages import name_of
from stepsight.checking.names import Vocabulary, description_of, stem_of, words_of
from stepsight.guide import Photo, Step

_COPIED_LINE, _UNEXPLAINED, _DOUBTFUL, MEANT, _CERTAINLY_MEANT = 0.95, 0.7, 0.25, 0.1, 0.05
_ODDS_FROM_A_FILE, _ODDS_FROM_A_HINT = 20, 3
_SURE_ENOUGH_TO_FIX = 0.9
_NEAR, _FAR = 2, 10  # in steps
_USES_OF_A_SYMBOL = 4
_PHRASE = 4  # words
_DOES_IT_AGAIN = re.compile(
    r"\b(?:repeat|as before|as in step|do the same|same (?:way|steps?|process)|again|(?:back|return) to)\b", re.I
)
_FOR_REFERENCE = re.compile(r"overview|diagram|schematic|pinout|layout", re.I)
_PREVIEW = re.compile(r"\bwill (?:\w+ )?look like\b|\bend result\b", re.I)


class _Use(NamedTuple):
    exam: Examination
    placed: Placed
    is_cover: bool

    @property
    def photo(self) -> Photo:
        return self.placed[1]

    @property
    def step(self) -> Step:
        return self.exam.guide.steps[self.placed[0]]


def find(exams: Sequence[Examination]) -> Iterator[Suspicion]:
    """`exams` are the parts of one page."""
    uses = []
    for exam in exams:
        on_top = set(covers(exam.guide))
        uses += [_Use(exam, placed, placed in on_top) for placed in exam.readable]
    if not uses:
        return
    pictures = [exams[0].inventory.pictures[use.photo] for use in uses]
    for indices in find_duplicates(pictures, exams[0].features):
        group = sorted((uses[index] for index in indices), key=lambda use: use.is_cover)
        for count, repeat in enumerate(group[1:], 1):
            yield _suspicion(group[count - 1], repeat, len(group))


def _chance(first: _Use, repeat: _Use, uses: int) -> tuple[float, str]:
    """That the repeat is a mistake, and why."""
    photos, apart = (first.photo, repeat.photo), abs(repeat.placed[0] - first.placed[0])
    if first.photo.alternative != repeat.photo.alternative and all(photo.alternative for photo in photos):
        return _CERTAINLY_MEANT, "The two stand in alternatives, of which a reader follows one."
    if any(photo.ornament or photo.inline or photo in first.exam.inventory.icons for photo in photos):
        return _CERTAINLY_MEANT, "It is an icon or an ornament."
    if (around := repeat.exam.around) and around.follows_original:
        return _CERTAINLY_MEANT, "The page that this one translates has the same repeat, which is weighed there."
    if not repeat.exam.is_procedure or first.exam is not repeat.exam:
        return MEANT, "The two are not steps of one procedure."
    if first.is_cover or repeat.is_cover:
        return MEANT, "One of the two is a cover, or stands in an introduction or a list of parts."
    if uses >= _USES_OF_A_SYMBOL:
        return MEANT, f"The page shows it {uses} times, as it would a symbol."
    if apart and _is_same_work(first.step, repeat.step):
        return MEANT, "The later step does the same again."
    if apart > _NEAR and (_FOR_REFERENCE.search(stem_of(first.photo)) or _PREVIEW.search(first.step.text)):
        return MEANT, "It is a picture to refer back to."
    if apart and _suits_both(first, repeat):
        return _DOUBTFUL, "Its name or its alt text suits both steps."
    if apart == 1 and first.photo == first.step.photos[-1] and repeat.photo in repeat.step.photos[:-1][:1]:
        return _DOUBTFUL, "It ends one step and starts the next, which has more pictures."
    if apart > _NEAR and _phrases(first.step) & _phrases(repeat.step):
        return _DOUBTFUL, "The two steps speak of the same thing."
    if apart > _FAR:
        return _DOUBTFUL, f"The two stand {apart} steps apart."
    if apart > _NEAR:
        return _UNEXPLAINED, "The two steps say different things."
    return _COPIED_LINE, "The two stand close together, as a copied line would."


def _is_same_work(earlier: Step, later: Step) -> bool:
    if _DOES_IT_AGAIN.search(f"{later.title} {later.text}"):
        return True
    before, after = (words_of(f"{step.title} {step.text}") for step in (earlier, later))
    return len(before & after) >= max(3, 0.6 * min(len(before), len(after)))


def _phrases(step: Step) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", step.text.casefold())
    runs = (tuple(words[start : start + _PHRASE]) for start in range(len(words) - _PHRASE + 1))
    return {run for run in runs if len(words_of(" ".join(run))) >= _PHRASE - 1}


def _suits_both(first: _Use, repeat: _Use) -> bool:
    names = Vocabulary({stem_of(photo) for _, photo in first.exam.guide.placed_photos})
    texts = [f"{use.step.title} {use.step.text}" for use in (first, repeat)]
    said = (stem_of(repeat.photo), description_of(first.photo))
    return any(min(names.share(words, text) for text in texts) >= 0.5 for words in said)


def _suspicion(first: _Use, repeat: _Use, uses: int) -> Suspicion:
    chance, reason = _chance(first, repeat, uses)
    likely: LikelyFile | None = None
    if chance > _CERTAINLY_MEANT and (around := repeat.exam.around):
        likely = in_place_of(repeat.photo, repeat.step, around)
        if not likely and uses == 2 and (likely := in_place_of(first.photo, first.step, around)):
            first, repeat = repeat, first
    if likely:
        odds = chance / (1 - chance) * (_ODDS_FROM_A_HINT if likely.is_hint else _ODDS_FROM_A_FILE)
        reason, chance = reason if chance > _DOUBTFUL else "", min(odds / (1 + odds), 0.99)

    pictures, say = repeat.exam.inventory.pictures, repeat.exam.say
    original = "the photo" if name_of(repeat.photo) == name_of(first.photo) else name_of(first.photo)
    verb = "repeats" if pictures[first.photo] == pictures[repeat.photo] else "is a resized or re-saved copy of"
    message = f"{name_of(repeat.photo)} {verb} {original} {say.at(first.placed)}."
    repair = "Replace one of the two with the photo that was meant, or remove it."
    other = first.exam.say.counterpart(*first.placed)
    finding = say.finding(repeat.placed, "duplicate", chance, message, repair, other, filter(None, [reason]))
    if likely and repeat.exam.around:
        likely = replace(likely, is_sure=likely.is_sure and chance >= _SURE_ENOUGH_TO_FIX)
        finding = likely.named_in(finding, repeat.photo, repeat.exam.around)
    return Suspicion(finding, [repeat.photo, first.photo])
