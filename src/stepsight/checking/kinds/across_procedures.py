"""`swapped`, between two procedures of one page. A tutorial's sections often have one picture each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stepsight import limits
from stepsight.checking.calibration import calibration, weighed
from stepsight.checking.clues import Clues
from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.faults import faults_in
from stepsight.checking.inventory import Comparison
from stepsight.checking.kinds.wrong_step import swapped_with
from stepsight.checking.reasons import reasons
from stepsight.models.base import Reading


def find(exams: Sequence[Examination]) -> Iterator[Suspicion]:
    """Only swaps, which two pictures must speak for. One picture often suits a like step in another procedure."""
    if len(exams) < 2 or (model := exams[0].model) is None:
        return
    shown, owners = _as_one(exams)
    if len(set(map(id, owners))) < 2 or len(shown.steps) > limits.STEPS_PER_GUIDE:
        return
    features, pictures = exams[0].features, [picture for _, picture in shown.placed]
    seen, clues = model.evidence(shown.steps, pictures, features, Reading.PUBLISHED), Clues.of(shown, exams[0].around)
    weights, shares = calibration(model, seen)
    for fault in faults_in(weighed(seen, clues, weights), shown.at, exams[0].threshold, shares):
        if fault.other is not None and owners[fault.photo] is not owners[fault.other]:
            finding, photos = swapped_with(fault, shown, owners[fault.photo].say, owners[fault.other].say)
            yield Suspicion(replace(finding, evidence=tuple(reasons(fault, shown, seen, clues, features))), photos)


def _as_one(exams: Sequence[Examination]) -> tuple[Comparison, list[Examination]]:
    """With the procedure of each picture. One that the page repeats is the duplicate's business."""
    counts = Counter(picture for exam in exams if exam.shown for _, picture in exam.shown.placed)
    whole, owners = Comparison([], (), [], []), []
    for exam in exams:
        if own := exam.shown:
            rows = [row for row, (_, picture) in enumerate(own.placed) if counts[picture] == 1]
            whole.photos.extend(own.photos[row] for row in rows)
            whole.placed.extend((len(whole.steps) + own.placed[row][0], own.placed[row][1]) for row in rows)
            whole = replace(whole, step_indices=whole.step_indices + own.step_indices, steps=whole.steps + own.steps)
            owners += [exam] * len(rows)
    return whole, owners
