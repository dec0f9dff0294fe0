"""`duplicate`: a page shows the same picture twice, and seems not to mean it.

Most repeats on real sites are meant. So each gets a chance by how it stands, which evidence of another file raises.
The chances are set by rule.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.likely_file import LikelyFile, in_place_of
from stepsight.checking.messages import finding_at, name_of, where
from stepsight.checking.names import Vocabulary, description_of, stem_of, words_of
from stepsight.checking.rules.rule import Example, Rule, Sample, steps
from stepsight.checking.uses import Use
from stepsight.guide import Step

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


def find(exam: Examination) -> Iterator[Finding]:
    for uses in exam.repeats:
        group = sorted(uses, key=lambda use: use.is_cover)
        for count, repeat in enumerate(group[1:], 1):
            yield _finding(exam, group[count - 1], repeat, len(group))


def _chance(exam: Examination, first: Use, repeat: Use, uses: int) -> tuple[float, str]:
    """That the repeat is a mistake, and why."""
    photos, apart = (first.photo, repeat.photo), abs(repeat.index - first.index)
    if first.photo.alternative != repeat.photo.alternative and all(photo.alternative for photo in photos):
        return _CERTAINLY_MEANT, "The two stand in alternatives, of which a reader follows one."
    if any(photo.ornament or photo.inline or photo in exam.inventory.icons for photo in photos):
        return _CERTAINLY_MEANT, "It is an icon or an ornament."
    if (context := exam.context) and context.follows_original:
        return _CERTAINLY_MEANT, "The page that this one translates has the same repeat, which is weighed there."
    if not exam.is_guide or first.guide is not repeat.guide:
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


def _suits_both(first: Use, repeat: Use) -> bool:
    names = Vocabulary({stem_of(photo) for _, photo in first.guide.placed_photos})
    texts = [f"{use.step.title} {use.step.text}" for use in (first, repeat)]
    said = (stem_of(repeat.photo), description_of(first.photo))
    return any(min(names.share(words, text) for text in texts) >= 0.5 for words in said)


def _finding(exam: Examination, first: Use, repeat: Use, uses: int) -> Finding:
    chance, reason = _chance(exam, first, repeat, uses)
    likely: LikelyFile | None = None
    if chance > _CERTAINLY_MEANT and (context := exam.context):
        likely = in_place_of(repeat.photo, repeat.step, context)
        if not likely and uses == 2 and (likely := in_place_of(first.photo, first.step, context)):
            first, repeat = repeat, first
    if likely:
        odds = chance / (1 - chance) * (_ODDS_FROM_A_HINT if likely.is_hint else _ODDS_FROM_A_FILE)
        reason, chance = reason if chance > _DOUBTFUL else "", min(odds / (1 + odds), 0.99)

    pictures = exam.inventory.pictures
    original = "the photo" if name_of(repeat.photo) == name_of(first.photo) else name_of(first.photo)
    verb = "repeats" if pictures[first.photo] == pictures[repeat.photo] else "is a resized or re-saved copy of"
    message = f"{name_of(repeat.photo)} {verb} {original} {where(first)}."
    repair = "Replace one of the two with the photo that was meant, or remove it."
    finding = finding_at(repeat, RULE.name, chance, message, repair, first, filter(None, [reason]))
    if likely and exam.context:
        likely = replace(likely, is_sure=likely.is_sure and chance >= _SURE_ENOUGH_TO_FIX)
        finding = likely.named_in(finding, repeat.photo, exam.context)
    return finding


def _example(*pictures: str) -> Example:
    texts = ("Sand the board.", "Glue the dowel.", "Screw in the hook.")
    return Example({"p.md": steps(*zip(texts, pictures, strict=True))} | {f"shelf_{n}.png": Sample() for n in "123"})


RULE = Rule(
    name="duplicate",
    summary="The page shows a picture twice, and seems not to mean it.",
    details="Also resized or saved again. A cropped, mirrored or annotated copy is another picture.",
    is_default=True,
    find=find,
    failing=[_example("shelf_1.png", "shelf_1.png", "shelf_3.png")],
    passing=[_example("shelf_1.png", "shelf_2.png", "shelf_3.png")],
)
