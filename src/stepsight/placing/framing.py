"""Finds the controls that a step names in its picture, to box them and to crop to them."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from stepsight.features.ocr.reader import TextLine
from stepsight.formats.media.retouch import Box
from stepsight.formats.pages.wording import quoted
from stepsight.guide import Step
from stepsight.models.ordered.terms import words

_ACTED_ON = re.compile(
    r"\b(?i:click|select|choose|tap|press|open|tick|check|enable|expand)(?i:\s+(?:on|the))*\s+"
    r"([A-Z][\w-]*(?: [\w-]+){0,4})"
)
_BOXED, _HIGHLIGHTED = 0.7, 0.15
_MOST_BOXES = 3  # more point at nothing
_TITLE = 1.4  # of the usual height of a line
_SHORT_WORD = 3
_ICON = 2  # characters at either end of a label, as which an icon or an arrow is read
_LEAST_PIXELS = (640, 360)  # less would not show where in the program one is
_LEAST_SHARE = 0.45
_ROOM = 4  # heights of a line, around what matters
_WORTH_CROPPING = 0.75  # of the area


def control_boxes(step: Step, lines: Sequence[TextLine], size: tuple[int, int]) -> tuple[Box, ...]:
    """A wrong box misleads more than none. So a label that stands twice gets none, nor does a picture that has one."""
    if any(line.boxed > _BOXED for line in lines):
        return ()
    chosen = []
    for own in _named_lines(step, _without_titles(lines)):
        if len(fitting := own if len(own) == 1 else [line for line in own if line.highlighted > _HIGHLIGHTED]) == 1:
            chosen.append(fitting[0].box)
    return tuple(_grown(box, 0.3, size) for box in list(dict.fromkeys(chosen))[-_MOST_BOXES:])


def crop_box(step: Step, lines: Sequence[TextLine], size: tuple[int, int]) -> Box | None:
    """Around all that the step speaks of and the author boxed. None where that is nothing, or nearly everything."""
    named = [line for own in _named_lines(step, lines) for line in own]
    if not named:
        return None
    said = set(words(f"{step.title} {step.text}"))
    named += [line for line in lines if line.boxed > _BOXED or _is_spoken_of(line, said)]
    box = _union([_grown(line.box, _ROOM, size) for line in named])
    (left, right), (top, bottom) = (
        _at_least(box[axis], box[axis + 2], max(_LEAST_SHARE, _LEAST_PIXELS[axis] / size[axis])) for axis in (0, 1)
    )
    box = left, top, right, bottom
    box = _union([box, *(_grown(line.box, 0.4, size) for line in lines if _overlap(line.box, box))])  # cuts no word
    return box if (box[2] - box[0]) * (box[3] - box[1]) < _WORTH_CROPPING else None


def _without_titles(lines: Sequence[TextLine]) -> list[TextLine]:
    """A dialog often bears the name of the control that opened it."""
    heights = [line.box[3] - line.box[1] for line in lines]
    most = _TITLE * median(heights or [0])
    return [
        line for line, height in zip(lines, heights, strict=True) if height < most or line.highlighted > _HIGHLIGHTED
    ]


def _is_spoken_of(line: TextLine, said: set[str]) -> bool:
    """As the label "Username" is by "enter the username"."""
    own = [word for word in words(line.text) if len(word) > _SHORT_WORD]
    return bool(own) and said.issuperset(own)


def _named_lines(step: Step, lines: Sequence[TextLine]) -> Iterator[list[TextLine]]:
    """For each name in the step that the picture shows, the lines that say it and no more."""
    labels = [_labels(line.text) for line in lines]
    for spellings in _names(step):
        found = ([line for line, own in zip(lines, labels, strict=True) if name in own] for name in spellings)
        if own := next(filter(None, found), None):
            yield own


def _names(step: Step) -> Iterator[list[str]]:
    """Each with its spellings, the longest first: where no markup ends a name, the picture must."""
    text = f"{step.title}\n{step.text}"
    marked = [part for term in (*step.terms, *quoted(text)) for part in re.split(r"\s[>→]\s|->", term)]
    yield from ([name] for term in marked if len(name := "".join(words(term))) > 1)
    for found in () if marked else _ACTED_ON.finditer(text):
        own = words(found[1])
        yield ["".join(own[:end]) for end in range(len(own), 0, -1)]


def _labels(text: str) -> set[str]:
    own = words(text)
    starts, ends = ([0, 1] if len(own) > 1 and len(own[at]) < _ICON else [0] for at in (0, -1))
    return {"".join(own[start : len(own) - end]) for start in starts for end in ends}


def _grown(box: Box, heights: float, size: tuple[int, int]) -> Box:
    down = heights * (box[3] - box[1])
    across = down * size[1] / size[0]
    return max(box[0] - across, 0), max(box[1] - down, 0), min(box[2] + across, 1), min(box[3] + down, 1)


def _at_least(start: float, end: float, length: float) -> tuple[float, float]:
    length = min(max(length, end - start), 1)
    start = min(max((start + end - length) / 2, 0), 1 - length)
    return start, start + length


def _union(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
