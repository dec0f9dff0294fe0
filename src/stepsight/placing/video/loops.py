"""A short loop in place of a still, where a step is a movement."""

import re

import numpy as np

from stepsight.formats.media.assets import encoded_loop
from stepsight.guide import Photo, Step
from stepsight.placing.video.activity import changed
from stepsight.placing.video.footage import Footage

_MOVEMENT = re.compile(
    r"\b(drag|swip|scroll|resiz|zoom|slid(e|ing)\b(?! ?\d)|twist|rotat|turn(?!s? (it |them )?o(n|ff))"
    r"|(un)?screw(?! ?driv)|tighten|loosen|(un)?fold(?!er)|bend|flip|roll|wind\b|wrap|peel"
    r"|snap\b|push|pull(?! req)|lift|thread\b|tie\b|knot"
    r"|stir|whisk|knead|shak(e|ing)|pour|zieh|dreh|schieb|falt|rühr|gliss|tourn|pli(e|ez)\b|arrastr|gir(a|e)\b|desli[zc])"
    r"|ドラッグ|拖动",
    re.IGNORECASE,
)
_SECONDS, _RATE = 4.0, 10
_LAST_FRAME_MILLISECONDS = 800  # so that the result is seen, and the start is known as one
_LONGEST_SIDE = {True: 1280, False: 800}  # of a screen, and from a camera
_SIZE, _MOVED = (160, 90), 0.0005  # of the pixels


def is_a_movement(step: Step) -> bool:
    return bool(_MOVEMENT.search(f"{step.title} {step.text}"))


def loop_of(footage: Footage, stretch: range, still: int, is_screen: bool) -> Photo | None:
    """The liveliest seconds of the stretch that hold the still. None if nothing moves there for long."""
    times = footage.times
    near = [sample for sample in stretch if abs(times[sample] - times[still]) <= _SECONDS]
    greys = np.stack([footage.grey(sample, _SIZE) for sample in near])
    moves = np.cumsum([0, *(changed(greys[:-1], greys[1:]).mean((1, 2)) > _MOVED)])
    ends = np.searchsorted(times[near], times[near] + _SECONDS, "right") - 1
    first = max(range(near.index(still) + 1), key=lambda start: moves[ends[start]] - moves[start])
    if moves[ends[first]] - moves[first] < 2:  # one change is a cut
        return None
    ticks = np.arange(times[near[first]], times[near[ends[first]]] + 0.5 / _RATE, 1 / _RATE)
    frames = footage.reel(still).clip.frames_at(ticks, _LONGEST_SIDE[is_screen])
    lasts = [*[1000 // _RATE] * (len(ticks) - 1), _LAST_FRAME_MILLISECONDS]
    return Photo(footage.name(still), data=encoded_loop(zip(frames, lasts, strict=True)))
