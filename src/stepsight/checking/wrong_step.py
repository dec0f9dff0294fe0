"""The pictures that do not show their step. `swapped`, `misplaced` and `foreign` each word one kind of repair."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from stepsight.checking.calibration import calibration, weighed
from stepsight.checking.clues import Clues
from stepsight.checking.examination import Examination
from stepsight.checking.faults import faults_in
from stepsight.checking.findings import Finding
from stepsight.checking.likely_file import in_place_of
from stepsight.checking.messages import as_sentence, finding_at
from stepsight.checking.reasons import reasons
from stepsight.checking.uses import Place, Use
from stepsight.features.ocr.reader import OCR, text_lines
from stepsight.models.base import Evidence, Reading
from stepsight.models.judged.model import JudgedAffinityModel


@dataclass(frozen=True)
class WrongStep:
    kind: str
    use: Use
    confidence: float
    other: Place | None
    """The picture that it changed places with, or the step that it shows."""
    evidence: tuple[str, ...]
    judged: bool | None
    judges_reason: str

    def finding(self, exam: Examination, message: str, repair: str) -> Finding:
        message += f" The judge sees: {as_sentence(self.judges_reason)}" if self.judges_reason else ""
        found = finding_at(self.use, self.kind, self.confidence, message, repair, self.other, self.evidence)
        found, context = replace(found, judged=self.judged), exam.context
        if context and self.kind != "swapped" and (likely := in_place_of(self.use.photo, self.use.step, context)):
            return replace(likely, is_sure=False).named_in(found, self.use.photo, context)
        return found


def wrong_steps(exam: Examination, kind: str) -> Iterator[WrongStep]:
    return (wrong for wrong in exam.shared(_wrong_steps) if wrong.kind == kind)


def model_evidence(exam: Examination) -> Evidence | None:
    """With the judge's, if there is one."""
    if exam.model is None or (shown := exam.comparison) is None:
        return None
    pictures = [exam.inventory.pictures[use.photo] for use in shown.uses]
    exam.features.prepare(exam.model.affinity_needs(shown.steps, pictures))
    if isinstance(exam.model, JudgedAffinityModel):
        return exam.model.review(shown.steps, list(zip(shown.at.tolist(), pictures, strict=True)), exam.features)
    return exam.model.evidence(shown.steps, pictures, exam.features, Reading.PUBLISHED)


def _wrong_steps(exam: Examination) -> list[WrongStep]:
    if (seen := exam.shared(model_evidence)) is None or (shown := exam.comparison) is None or exam.model is None:
        return []
    clues = None
    if exam.context:
        clues, (weights, shares) = Clues.of(shown, exam.context), calibration(exam.model, seen)
        faults = faults_in(weighed(seen, clues, weights), shown.at, exam.least, shares)
    else:  # a guides file is a data set, whose names say nothing or give the answer away
        faults = faults_in(seen, shown.at, exam.least)
    found = []
    for fault in faults:
        use, opinion = shown.uses[fault.photo], seen.opinions[fault.photo] if seen.opinions else None
        other = None if fault.step is None else shown.places[fault.step]
        other = other if fault.other is None else shown.uses[fault.other]
        picture = exam.inventory.pictures[use.photo]
        lines = [] if exam.features.missing([(OCR, picture)]) else text_lines(picture, exam.features)
        evidence = tuple(reasons(fault, shown, seen, clues, lines)) if clues else ()
        reason = opinion.reason if opinion else ""
        found.append(WrongStep(fault.kind, use, fault.confidence, other, evidence, seen.judged, reason))
    return found
