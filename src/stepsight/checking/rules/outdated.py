"""`outdated`: the step names a control that its screenshot lacks, while a near match is there."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of
from stepsight.checking.rules.rule import Example, Rule, Sample, steps
from stepsight.features.ocr.reader import OCR, TextLine, text_lines
from stepsight.guide import Step

_CONFIDENCE = 0.5  # by rule: writers also shorten a control's name
_WORDS_OF_A_CONTROL = 4
_MISREAD = 0.85  # two texts that are this alike may be one, misread
_WELL_READ = 0.9
_MARKED = 0.5
_OPERATES = r"\b(?:click|select|choose|press|tap|hit|tick|check|enable)(?:ing)?(?: on)?(?: the)?\W+"
_QUOTED = re.compile(r"[\"“]([^\"“”\n]{3,40})[\"”]")


def find(exam: Examination) -> Iterator[Finding]:
    pictures = exam.inventory.pictures
    for use in exam.readable:
        steps, index, photo = use.guide.steps, use.index, use.photo
        if not (controls := _controls(steps[index])):
            continue
        # A screenshot shows the state before its step or after it, so the control may be in a neighbour.
        near = [pictures[o.photo] for o in exam.readable if o.guide is use.guide and abs(o.index - index) <= 1]
        exam.features.prepare((OCR, picture) for picture in near)
        seen = [line.text for picture in near for line in text_lines(picture, exam.features)]
        said = _squeezed(" ".join(f"{step.title} {step.text}" for step in steps))
        labels = [line for line in text_lines(pictures[photo], exam.features) if _squeezed(line.text) not in said]
        for control in controls:
            if not _is_among(control, seen) and (label := next((o for o in labels if _is_near(control, o)), None)):
                message = f'The step says "{control}", and {name_of(photo)} shows "{label.text}".'
                repair = "Take the screenshot again, or call the control what the program does."
                yield finding_at(use, RULE.name, _CONFIDENCE, message, repair)
                break


def _controls(step: Step) -> list[str]:
    """The marked words that the reader is told to operate."""
    text = f"{step.title}\n{step.text}"
    terms = dict.fromkeys((*step.terms, *_QUOTED.findall(text)))
    named = (term for term in terms if 0 < len(_words(term)) <= _WORDS_OF_A_CONTROL and ">" not in term)
    return [term for term in named if re.search(_OPERATES + re.escape(term), text, re.I)]


def _is_among(control: str, lines: Sequence[str]) -> bool:
    wanted = _squeezed(control)
    return any(SequenceMatcher(None, wanted, _squeezed(line)).ratio() >= _MISREAD for line in lines)


def _is_near(control: str, line: TextLine) -> bool:
    """One word was added, dropped or replaced. A single shared word counts only on a button or in a frame."""
    said, shown = _words(control), _words(line.text)
    shared = sum(block.size for block in SequenceMatcher(None, said, shown).get_matching_blocks())
    if line.confidence < _WELL_READ or not shared or max(len(said), len(shown)) - shared != 1:
        return False
    if re.search(r"[\d@/:]", line.text):  # a value, which may be private too
        return False
    return max(line.boxed, line.highlighted) >= _MARKED or shared > 1


def _words(text: str) -> list[str]:
    """Icons are read as stray letters."""
    return re.findall(r"[^\W\d_]{2,}", text.casefold())


def _squeezed(text: str) -> str:
    return "".join(_words(text))


RULE = Rule(
    name="outdated",
    summary="The step names a control that its screenshot calls otherwise.",
    needs="words",
    find=find,
    failing=[
        Example({"p.md": steps(("Click **Save all**.", "a.png")), "a.png": Sample(("Profile", "Save all files"))})
    ],
    passing=[Example({"p.md": steps(("Click **Save all**.", "a.png")), "a.png": Sample(("Profile", "Save all"))})],
)
