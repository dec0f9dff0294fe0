"""`swapped`, `misplaced` and `foreign`: a picture does not show its step."""

import re
from collections.abc import Iterator

import numpy as np

from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.faults import Fault, faults_in
from stepsight.checking.inventory import Comparison
from stepsight.checking.kinds import judged
from stepsight.checking.messages import Messages, name_of

_MOSTLY_A_JOKE_OR_A_FILM = re.compile(r"\.gif(?:$|[?#])", re.I)  # of which only the first frame is seen


def find(exam: Examination) -> Iterator[Suspicion]:
    if exam.model is None or (shown := exam.shown) is None:
        return
    exam.features.prepare(exam.model.affinity_needs(shown.steps, [picture for _, picture in shown.placed]))
    evidence = judged.review(shown.steps, shown.placed, exam.model, exam.features)
    yield from judged.contradictions(shown, evidence, exam.say)
    for fault in faults_in(evidence, np.array([step for step, _ in shown.placed]), exam.threshold):
        if fault.kind != "foreign" or not _MOSTLY_A_JOKE_OR_A_FILM.search(shown.photos[fault.photo][1].name):
            yield judged.with_reason(in_words(fault, shown, exam.say), fault.photo, evidence)


def in_words(fault: Fault, shown: Comparison, say: Messages) -> Suspicion:
    placed = shown.photos[fault.photo]
    name, photos, counterpart = name_of(placed[1]), [placed[1]], None
    if fault.other is not None:
        other = shown.photos[fault.other]
        message = f"{name} seems to have changed places with {name_of(other[1])} {say.at(other)}."
        repair = f"Swap the two, so that this one stands at {say.step(other[0])}."
        photos, counterpart = [placed[1], other[1]], say.counterpart(*other)
    elif fault.step is not None:
        better = shown.step_indices[fault.step]
        message = f"{name} seems to show {'an earlier' if better < placed[0] else 'a later'} step."
        repair, counterpart = f"Move it to {say.step(better)}.", say.counterpart(better)
    else:
        message = f"{name} fits no step, and seems to come from another guide."
        repair = "Replace it with a photo of this step."
    return Suspicion(say.finding(placed, fault.kind, fault.confidence, message, repair, counterpart), photos)
