"""`duplicate`: a page shows the same picture twice, and seems not to mean it. Most repeats on real sites are meant."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from stepsight.checking.decision import chances, log_odds, weights
from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.likely_file import LikelyFile, in_place_of
from stepsight.checking.messages import finding_at, name_of, where
from stepsight.checking.names import Vocabulary, description_of, stem_of, words_of
from stepsight.checking.rules.rule import Example, Rule, Sample, steps
from stepsight.checking.scores import scores_of
from stepsight.checking.uses import Use

_SURE_ENOUGH_TO_FIX = 0.9
_DOES_IT_AGAIN = re.compile(
    r"\b(?:repeat|as before|as in step|do the same|same (?:way|steps?|process)|(?:back|return) to)\b", re.I
)
_FAR, _MANY = 10, 3  # beyond these, more says no more
_WORDS_OF_A_STEP, _MANY_WORDS = 20, 500
_SUREST_LEAD = 5  # in log-odds
_ENDING = 150  # characters: what stands just above a picture
_WORTH_SAYING = 0.7  # in log-odds
_REASONS = {
    "next_picture": "The two stand close together, as a copied line would.",
    "other_description": "The two have different alt texts or captions.",
    "name_suits_the_other": "Its file's name suits the other step, and not this one.",
    "description_suits_the_other": "Its alt text or caption suits the other step, and not this one.",
    "model_prefers_the_other": "The model finds that it fits the other step better.",
}


@dataclass(frozen=True)
class Repeat:
    """The case that `use` is the wrong one of the two."""

    use: Use
    other: Use
    likely: LikelyFile | None
    numbers: dict[str, float]


def find(exam: Examination) -> Iterator[Finding]:
    for ways in repeats(exam):
        likely = chances(np.array([log_odds(RULE.name, way.numbers.items()) for way in ways]))
        if likely.sum() >= exam.least:
            yield _finding(exam, ways[likely.argmax()], float(likely.sum()), float(likely.max()))


def repeats(exam: Examination) -> Iterator[list[Repeat]]:
    """For each repeat, the ways in which it may be wrong. A translation's own are weighed in its original."""
    if not exam.repeats or (exam.context and exam.context.follows_original):
        return
    page = _Page(exam)
    for group in exam.repeats:
        uses = [use for use in group if not (use.photo.ornament or use.photo in exam.inventory.icons)]
        for first, second in pairwise(uses):
            ways = [(second, first), (first, second)] if first is uses[0] else [(second, first)]
            yield [page.repeat(use, other, len(uses)) for use, other in ways]


class _Page:
    def __init__(self, exam: Examination) -> None:
        self.exam, self.scores = exam, exam.shared(scores_of)
        self.order = {use: n for n, use in enumerate(use for use in exam.uses if not use.photo.ornament)}
        self.rows = {use: row for row, use in enumerate(exam.comparison.uses)} if exam.comparison else {}
        self._other_repeats = math.log(min(len(exam.repeats), _MANY))
        every = [step for guide in exam.procedures for step in guide.steps]
        self.words = Vocabulary(f"{step.title} {step.text}" for step in every)
        self.words_before = dict(zip(map(id, every), accumulate(len(s.text.split()) for s in every), strict=True))

    def repeat(self, use: Use, other: Use, count: int) -> Repeat:
        context = self.exam.context
        likely = in_place_of(use.photo, use.step, context) if context and not use.photo.inline else None
        numbers = self._layout(use, other) | self._wording(use, other) | self._fit(use, other)
        if likely:
            found = "file_in_the_gap" if likely.is_sure else "file_next_in_line" if likely.is_hint else "file_named"
            numbers[found] = 1
        if (
            not likely or likely.is_hint
        ):  # with its own file at hand, many repeats are a template that was not filled in
            numbers |= {"thrice": count == 3, "often": count > 3, "other_repeats": self._other_repeats}
        return Repeat(use, other, likely, numbers)

    def _layout(self, use: Use, other: Use) -> dict[str, float]:
        photos, apart = (use.photo, other.photo), self.order[use] - self.order[other]
        pictures = self.exam.inventory.pictures
        return {
            "earlier": apart < 0,
            "next_picture": abs(apart) == 1,
            "distance": math.log(min(abs(apart), _FAR)),
            "words_between": math.log(min(self._words_between(use, other), _MANY_WORDS) / _WORDS_OF_A_STEP + 1),
            "same_step": use.step is other.step,
            "other_procedure": use.guide is not other.guide,
            "alternatives": use.photo.alternative != other.photo.alternative and any(p.alternative for p in photos),
            "inline": any(photo.inline or photo in self.exam.inventory.buttons for photo in photos),
            "cover": use.is_cover or other.is_cover,
            "ends_one_step_and_starts_the_next": self._bridges(*((other, use) if apart > 0 else (use, other))),
            "near_copy": pictures.get(use.photo) != pictures.get(other.photo),
            "size_unknown": use.photo in self.exam.inventory.not_examined,
            "no_guide": not self.exam.is_guide,
        }

    def _words_between(self, use: Use, other: Use) -> int:
        return abs(self.words_before.get(id(use.step), 0) - self.words_before.get(id(other.step), 0))

    def _bridges(self, first: Use, second: Use) -> bool:
        is_next = self.order[second] - self.order[first] == 1 and first.step is not second.step
        return is_next and len(second.step.photos) > 1

    def _wording(self, use: Use, other: Use) -> dict[str, float]:
        texts = [f"{one.step.title} {one.step.text}" for one in (use, other)]
        here, there = map(words_of, texts)
        ends = [words_of(text[-_ENDING:]) for text in texts]
        said, said_there = (words_of(description_of(one.photo)) for one in (use, other))
        name, description = self.words.shares([stem_of(use.photo), description_of(use.photo)], texts)
        later = max(use, other, key=self.order.__getitem__)
        return {
            "same_words": len(here & there) / (len(here | there) + 1) * (use.step is not other.step),
            "same_ending": len(ends[0] & ends[1]) / (min(map(len, ends)) + 1) * (use.step is not other.step),
            "does_it_again": bool(_DOES_IT_AGAIN.search(f"{later.step.title} {later.step.text}")),
            "same_description": bool(said) and said == said_there,
            "other_description": len(said ^ said_there) / (len(said | said_there) + 1) * bool(said and said_there),
            "name_suits": name[0],
            "name_suits_the_other": name[1] - name[0],
            "description_suits_the_other": max(description[1] - description[0], 0),
        }

    def _fit(self, use: Use, other: Use) -> dict[str, float]:
        scores, shown = self.scores, self.exam.comparison
        if not (scores and shown and use in self.rows and other in self.rows and scores.seen[row := self.rows[use]]):
            return {}
        here, there = scores.fit[row, shown.at[[row, self.rows[other]]]]
        return {f"{scores.source}_prefers_the_other": min(max(there - here, 0), _SUREST_LEAD)}


def _finding(exam: Examination, repeat: Repeat, confidence: float, is_this_one: float) -> Finding:
    photo, first, pictures = repeat.use.photo, repeat.other.photo, exam.inventory.pictures
    original = "the photo" if name_of(photo) == name_of(first) else name_of(first)
    verb = "repeats" if pictures.get(photo) == pictures.get(first) else "is a resized or re-saved copy of"
    message = f"{name_of(photo)} {verb} {original} {where(repeat.other)}."
    repair = "Replace one of the two with the photo that was meant, or remove it."
    own = weights()[RULE.name]
    evidence = (said for name, said in _REASONS.items() if own[name] * repeat.numbers.get(name, 0) >= _WORTH_SAYING)
    finding = finding_at(repeat.use, RULE.name, confidence, message, repair, repeat.other, evidence)
    if (likely := repeat.likely) and exam.context:
        likely = replace(likely, is_sure=likely.is_sure and is_this_one >= _SURE_ENOUGH_TO_FIX)
        return likely.named_in(finding, photo, exam.context)
    return finding


_TEXTS = ("Sand the board.", "Glue the dowel.", "Screw in the hook.", "Wait.")


def _example(*pictures: str, last: str = "", top: str = "", unused: str = "") -> Example:
    """A step's pictures are parted by spaces."""
    texts = [*_TEXTS[: len(pictures) - 1], last or _TEXTS[len(pictures) - 1]]
    links = (")\n\n   ![](".join(f"{name}.png" for name in own.split()) for own in pictures)
    page = steps(*zip(texts, links, strict=True)).replace("\n", f"\n\n![]({top}.png)\n" if top else "\n", 1)
    return Example({"p.md": page} | {f"{name}.png": Sample() for name in " ".join((*pictures, unused)).split()})


_IN_TABS = "# Shelf\n\n" + "".join(
    f'=== "{tab}"\n\n    1. {text}\n\n        ![](a.png)\n\n'
    for tab, text in zip(("Oak", "Pine"), _TEXTS, strict=False)
)

RULE = Rule(
    name="duplicate",
    summary="The page shows a picture twice, and seems not to mean it.",
    details="Also resized or saved again. A cropped, mirrored or annotated copy is another picture.",
    is_default=True,
    find=find,
    failing=[
        _example("shelf_1", "shelf_1", "shelf_3", unused="shelf_2"),
        _example("a", "a", "c"),
        _example("a", "b", "a"),
        _example("a", "a", "a"),
        Example({**_example("a", "b", "x").files, "x.png": Sample(copy_of="a.png")}),
        _example("a", "b", "b", last="Screw in the hook, and never touch it again."),
    ],
    passing=[
        _example("shelf_1", "shelf_2", "shelf_3"),
        _example("a", "b", "c", top="c"),
        _example("a", "b", "a", last="Repeat for the left side."),
        _example("a", "b", "a", last="Sand the board on its other side."),
        _example("board", "b", "board", last="Wax the board."),
        _example("a", "a b", "c"),
        _example("a", "a", "a", "a"),
        Example({"p.md": _IN_TABS, "a.png": Sample()}),
    ],
)
