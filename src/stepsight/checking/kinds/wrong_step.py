"""`swapped`, `misplaced` and `foreign`: a picture does not show its step."""

import re
from collections.abc import Iterator
from dataclasses import replace

from stepsight.checking.calibration import calibration, weighed
from stepsight.checking.clues import Clues
from stepsight.checking.examination import Examination, Suspicion
from stepsight.checking.faults import Fault, faults_in
from stepsight.checking.inventory import Comparison
from stepsight.checking.kinds import judged
from stepsight.checking.likely_file import in_place_of
from stepsight.checking.messages import Messages, name_of
from stepsight.checking.reasons import reasons
from stepsight.models.base import Evidence

_MOSTLY_A_JOKE_OR_A_FILM = re.compile(r"\.gif(?:$|[?#])", re.I)  # of which only the first frame is seen


def find(exam: Examination) -> Iterator[Suspicion]:
    if exam.model is None or (shown := exam.shown) is None:
        return
    exam.features.prepare(exam.model.affinity_needs(shown.steps, [picture for _, picture in shown.placed]))
    evidence = judged.review(shown.steps, shown.placed, exam.model, exam.features)
    yield from judged.contradictions(shown, evidence, exam.say)
    for fault, suspicion in (_on_a_page if exam.around else _by_the_model)(exam, shown, evidence):
        if fault.kind != "foreign" or not _MOSTLY_A_JOKE_OR_A_FILM.search(shown.photos[fault.photo][1].name):
            yield judged.with_reason(suspicion, fault.photo, evidence)


def _by_the_model(exam: Examination, shown: Comparison, evidence: Evidence) -> Iterator[tuple[Fault, Suspicion]]:
    """A guides file is a data set, whose names say nothing or give the answer away."""
    for fault in faults_in(evidence, shown.at, exam.threshold):
        yield fault, in_words(fault, shown, exam.say)


def _on_a_page(exam: Examination, shown: Comparison, seen: Evidence) -> Iterator[tuple[Fault, Suspicion]]:
    clues = Clues.of(shown, exam.around)
    assert exam.model and exam.around
    weights, shares = calibration(exam.model, seen)
    for fault in faults_in(weighed(seen, clues, weights), shown.at, exam.threshold, shares):
        finding, photos = in_words(fault, shown, exam.say)
        finding = replace(finding, evidence=tuple(reasons(fault, shown, seen, clues, exam.features)))
        index, photo = shown.photos[fault.photo]
        if fault.kind != "swapped" and (likely := in_place_of(photo, exam.guide.steps[index], exam.around)):
            finding = replace(likely, is_sure=False).named_in(finding, photo, exam.around)
        yield fault, Suspicion(finding, photos)


def in_words(fault: Fault, shown: Comparison, say: Messages) -> Suspicion:
    if fault.other is not None:
        return swapped_with(fault, shown, say, say)
    placed = shown.photos[fault.photo]
    name, counterpart = name_of(placed[1]), None
    if fault.step is not None:
        better = shown.step_indices[fault.step]
        message = f"{name} seems to show {'an earlier' if better < placed[0] else 'a later'} step."
        repair, counterpart = f"Move it to {say.step(better)}.", say.counterpart(better)
    else:
        message = f"{name} fits no step, and seems to come from another guide."
        repair = "Replace it with a photo of this step."
    return Suspicion(say.finding(placed, fault.kind, fault.confidence, message, repair, counterpart), [placed[1]])


def swapped_with(fault: Fault, shown: Comparison, say: Messages, say_of_other: Messages) -> Suspicion:
    assert fault.other is not None
    placed, other = shown.photos[fault.photo], shown.photos[fault.other]
    message = f"{name_of(placed[1])} seems to have changed places with {name_of(other[1])} {say_of_other.at(other)}."
    repair = f"Swap the two, so that this one stands at {say_of_other.step(other[0])}."
    finding = say.finding(placed, fault.kind, fault.confidence, message, repair, say_of_other.counterpart(*other))
    return Suspicion(finding, [placed[1], other[1]])
