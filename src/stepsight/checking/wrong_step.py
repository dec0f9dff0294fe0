"""The pictures that do not show their step. `swapped`, `misplaced` and `foreign` each word one kind of repair."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from stepsight.checking.clues import clues_of
from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.likely_file import in_place_of
from stepsight.checking.messages import as_sentence, finding_at
from stepsight.checking.page_repairs import PageRepairs
from stepsight.checking.reasons import reasons
from stepsight.checking.repairs import likeliest_repairs
from stepsight.checking.scores import scores_of
from stepsight.checking.uses import Place, Use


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
        if not context or self.kind == "swapped" or self.confidence < exam.threshold:
            return found
        likely = in_place_of(self.use.photo, self.use.step, context)
        return replace(likely, is_sure=False).named_in(found, self.use.photo, context) if likely else found


def wrong_steps(exam: Examination, kind: str) -> Iterator[WrongStep]:
    return (wrong for wrong in exam.shared(_wrong_steps) if wrong.kind == kind)


def _wrong_steps(exam: Examination) -> list[WrongStep]:
    if (shown := exam.comparison) is None:
        return []
    scores = exam.shared(scores_of)
    if exam.context:
        repairs = PageRepairs.of(exam).likeliest(exam.least)
    else:  # a guides file is a data set, whose names say nothing or give the answer away
        repairs = likeliest_repairs(scores.evidence, shown.at, exam.least) if scores else []
    found = []
    for repair in repairs:
        opinion = scores.evidence.opinions[repair.photo] if scores and scores.evidence.opinions else None
        step = None if repair.step is None else shown.places[repair.step]
        found.append(
            WrongStep(
                kind=repair.kind,
                use=shown.uses[repair.photo],
                confidence=repair.confidence,
                other=step if repair.other is None else shown.uses[repair.other],
                evidence=tuple(reasons(repair, exam, shown, scores, exam.shared(clues_of))) if exam.context else (),
                judged=scores.evidence.judged if scores else None,
                judges_reason=opinion.reason if opinion else "",
            )
        )
    return found
