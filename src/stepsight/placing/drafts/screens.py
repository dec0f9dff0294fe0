"""What a screen says was done on it: which control was used, and which fields were filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from stepsight.features.encoder import Array
from stepsight.features.ocr.reader import Box, TextLine, text_lines
from stepsight.features.private import private_data
from stepsight.features.store import Features, Picture
from stepsight.placing.video.activity import nearness
from stepsight.placing.video.vocabulary import terms

_LEGIBLE = 0.9
_LONGEST_NAME = 40  # characters
_BOXED, _COLOURED = 0.7, 0.15
_OTHER_GROUND = 12  # of 255
_SMALL = (160, 90)
_SAME_SCREEN, _SAME_FORM = 0.01, 0.1  # shares of the pixels that may change
_MOST_FIELDS = 6  # filled in between two pictures
# What speaks for a line. `benchmarks/video/drafts.py` scores the choice.
_WEIGHTS = {"boxed": 3.0, "used": 3.0, "lit": 1.5, "button": 1.5, "leads_on": 1.5, "new": 1.0, "large": 0.6}


@dataclass(frozen=True, eq=False)
class Screen:
    lines: list[TextLine]
    grounds: Array
    """[lines, 3]: the colour behind each."""
    small: Array
    activity: Box | None

    @classmethod
    def of(cls, picture: Picture, features: Features, activity: Box | None) -> Self:
        lines, image = text_lines(picture, features), features.pixels(picture)
        pixels, grounds = np.asarray(image), []
        for line in lines:
            left, top, right, bottom = (int(share * side) for share, side in zip(line.box, image.size * 2, strict=True))
            grounds.append(np.median(pixels[top : bottom + 1 : 2, left : right + 1 : 2].reshape(-1, 3), axis=0))
        return cls(
            lines, np.reshape(grounds, (-1, 3)), np.asarray(image.convert("L").resize(_SMALL), np.int16), activity
        )

    @cached_property
    def names(self) -> list[TextLine]:
        """The lines that could name a control or a window. None of them is private."""
        private = {found.box for found in private_data(self.lines)}
        return [line for line in self.lines if line.box not in private and _is_a_name(line)]

    @cached_property
    def marked(self) -> dict[str, set[str]]:
        """The texts of the lines that are boxed, that are lit among their like, and that stand on a colour."""
        return {
            "boxed": {line.text for line in self.lines if line.boxed >= _BOXED},
            "lit": {line.text for index, line in enumerate(self.lines) if self._is_lit(index)},
            "button": {line.text for index, line in enumerate(self.lines) if self._is_a_button(index)},
        }

    def _is_lit(self, index: int) -> bool:
        """As a menu's entry is: those above and below it share a ground, which it does not."""
        left, top, _, bottom = self.lines[index].box
        boxes, height = self._boxes, bottom - top
        alike = (np.abs(boxes[:, 0] - left) < height / 2) & (np.abs(boxes[:, 3] - boxes[:, 1] - height) < 0.4 * height)
        distance = np.where(alike, np.abs(boxes[:, 1] - top), np.inf)
        nearest = [n for n in np.argsort(distance)[1:3] if distance[n] < 6 * height]
        if len(nearest) < 2:
            return False
        own, one, other = self.grounds[[index, *nearest]]
        return bool(np.abs(one - other).max() < _OTHER_GROUND / 2 and np.abs(own - one).max() > _OTHER_GROUND)

    def _is_a_button(self, index: int) -> bool:
        """A title bar is coloured too, but from edge to edge."""
        line, grey = self.lines[index], self.grounds[index] @ [0.299, 0.587, 0.114]
        row = self.small[min(int((line.box[1] + line.box[3]) / 2 * _SMALL[1]), _SMALL[1] - 1)]
        return line.highlighted > _COLOURED and (np.abs(row - grey) < _OTHER_GROUND).mean() < 0.35

    @cached_property
    def _boxes(self) -> Array:
        return np.array([line.box for line in self.lines])


def cues(screen: Screen, before: Screen | None, after: Screen | None) -> list[dict[str, float]]:
    """For each of its names. What was marked in the same way before is part of the program's frame."""
    old, own = {line.text for line in before.lines} if before else set(), {line.text for line in screen.lines}
    coming = sorted((line for line in after.names if line.text not in own), key=_height) if after else []
    coming += [line for line in sorted(after.names, key=_height)[-2:] if not _stays(line, screen)] if after else []
    headings = [set(terms(line.text)) for line in coming[-4:]]
    usual = np.median([_height(line) for line in screen.lines] or [1])
    return [
        {
            **{
                mark: float(
                    line.text in texts and not (before and line.text in before.marked[mark] and mark != "button")
                )
                for mark, texts in screen.marked.items()
            },
            "used": nearness(screen.activity, line.box),
            "leads_on": float(any(words and words <= heading for heading in headings)),
            "new": float(line.text not in old),
            "large": float(np.clip(_height(line) / usual - 1, 0, 1)),
        }
        for line in screen.names
        for words in [set(terms(line.text))]
    ]


def control(screen: Screen, before: Screen | None, after: Screen | None) -> tuple[str, bool] | None:
    """The words that tell most of what was done, and whether they were clicked. Else they are only lit, or new."""
    found = cues(screen, before, after)
    scores = [sum(_WEIGHTS[name] * cue for name, cue in own.items()) for own in found]
    if not any(scores):
        return None
    best = found[index := int(np.argmax(scores))]
    is_clicked = any(best[cue] for cue in ("boxed", "used", "button", "leads_on"))
    return screen.names[index].text.strip(" :*>+"), is_clicked


def filled_in(before: Screen, after: Screen) -> list[str] | None:
    """The names of the fields whose values changed, or None if these are not two pictures of one form."""
    changed = (np.abs(before.small - after.small) > _OTHER_GROUND).mean()
    kept = [line for line in after.lines if _stays(line, before)]
    new = [line for line in after.lines if line not in kept and _is_a_value(line)]
    if before.marked["boxed"] not in (set(), after.marked["boxed"]) or len(kept) < 3 or len(new) > _MOST_FIELDS:
        return None
    labels = [_label_of(line, after.lines) for line in new]
    if changed > (_SAME_FORM if new else _SAME_SCREEN) or not all(label in kept for label in labels):
        return None
    return list(dict.fromkeys(label.text.strip(" :*") for label in labels if label and label in after.names))


def _label_of(value: TextLine, lines: Sequence[TextLine]) -> TextLine | None:
    """A form puts it just above the value, or to its left."""
    (left, top, _, bottom), height = value.box, _height(value)
    above = [o for o in lines if abs(o.box[0] - left) < 2 * height and height / 2 < top - o.box[1] < 3.5 * height]
    beside = [o for o in lines if top < (o.box[1] + o.box[3]) / 2 < bottom and 0 < left - o.box[2] < 12 * height]
    if beside and (nearest := max(beside, key=lambda o: o.box[2])).text.endswith((":", "*")):
        return nearest
    return max(above, key=lambda o: o.box[1], default=None) or max(beside, key=lambda o: o.box[2], default=None)


def _stays(line: TextLine, other: Screen) -> bool:
    near = (o for o in other.lines if abs(o.box[1] - line.box[1]) + abs(o.box[0] - line.box[0]) < _height(line))
    return any(terms(own.text) == terms(line.text) for own in near)


def _is_a_name(line: TextLine) -> bool:
    letters = sum(len(letter.encode()) for letter in line.text if letter.isalpha())
    is_address = any(sign in line.text for sign in ("/", "\\", "@")) and " " not in line.text
    is_short = len(line.text) <= _LONGEST_NAME and sum(map(str.isdigit, line.text)) < 5
    return line.confidence >= _LEGIBLE and (letters >= 3 or line.text == "OK") and is_short and not is_address


def _is_a_value(line: TextLine) -> bool:
    """The pointer and the caret are read as a stray letter."""
    return len(line.text.strip()) > 1


def _height(line: TextLine) -> float:
    return line.box[3] - line.box[1]
