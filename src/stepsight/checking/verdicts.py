"""What a judge says of each picture of a page. It gets the page as a reader sees it, and no local model's view."""

from dataclasses import dataclass, field

from stepsight.checking.examination import WRONG_STEP_KINDS, Examination
from stepsight.checking.uses import Place, Use
from stepsight.features.judge.proofreading import Verdict
from stepsight.features.store import Picture
from stepsight.formats.pages.page import Paragraph
from stepsight.guide import Photo
from stepsight.models.judged.model import JudgedAffinityModel
from stepsight.models.judged.vlm import Vlm


@dataclass(frozen=True)
class Verdicts:
    judged: bool | None = None
    """Whether the judge answered. None where it was not to be asked."""
    by_use: dict[Use, Verdict] = field(default_factory=dict)
    """Their chances are scaled by the trust that it has earned."""
    other: dict[Use, Place] = field(default_factory=dict)
    """The step that a misplaced picture shows."""


def verdicts_of(exam: Examination) -> Verdicts:
    if not (exam.context and isinstance(exam.model, JudgedAffinityModel | Vlm)) or exam.context.follows_original:
        return Verdicts()
    page, inventory = exam.context.page, exam.inventory
    parts = [part for part in page.content if part not in inventory.icons]
    content = [part.text if isinstance(part, Paragraph) else _to_send(part, exam) for part in parts]
    if not (any(isinstance(part, Picture) for part in content) and any(isinstance(part, str) for part in content)):
        return Verdicts()
    if (verdicts := exam.model.verdicts(content, exam.features)) is None:
        return Verdicts(judged=False)
    uses, found = {id(use.photo): use for use in exam.uses}, Verdicts(judged=True)
    for place, verdict in verdicts.items():
        if use := uses.get(id(parts[place])):  # one line may show a file twice, and the two are equal
            found.by_use[use] = verdict
            meant = None if verdict.belongs_at is None else parts[verdict.belongs_at]
            if isinstance(meant, Paragraph) and (step := _step_of(meant, exam)) and step.step is not use.step:
                found.other[use] = step
    return found


def _to_send(photo: Photo, exam: Examination) -> Picture | None:
    is_wanted = photo in exam.inventory.pictures and not exam.silenced(photo) >= WRONG_STEP_KINDS
    return exam.inventory.pictures[photo] if is_wanted else None


def _step_of(paragraph: Paragraph, exam: Examination) -> Place | None:
    """By its lines, or by its words where a page has no lines."""
    words, line = paragraph.text.removeprefix("# "), paragraph.line or 0

    def fit(place: Place) -> tuple[bool, bool]:
        step = place.step
        return (step.line or 0) <= line <= (step.end_line or 0), words in f"{step.title}\n{step.text}"

    places = (Place(guide, index) for guide in exam.procedures for index in range(len(guide.steps)))
    return max((place for place in places if any(fit(place))), key=fit, default=None)
