"""What a judge says of each picture of a page. It gets the page as a reader sees it, and no local model's view."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stepsight.checking.examination import WRONG_STEP_KINDS, Examination
from stepsight.checking.uses import Place, Use
from stepsight.features.judge.proofreading import Verdict
from stepsight.features.store import Picture
from stepsight.formats.pages.page import Paragraph
from stepsight.guide import Photo


@dataclass(frozen=True)
class Verdicts:
    judged: bool | None = None
    """Whether the judge answered. None where it was not to be asked."""
    trust: float = 0
    by_use: dict[Use, Verdict] = field(default_factory=dict)
    meant: dict[Use, Place] = field(default_factory=dict)
    """The step that a misplaced picture shows, or the picture that it has changed places with."""


def verdicts_of(exam: Examination) -> Verdicts:
    if not (exam.context and exam.judge) or exam.context.follows_original:
        return Verdicts()
    parts = [part for part in exam.context.page.content if part not in exam.inventory.icons]
    content = [part.text if isinstance(part, Paragraph) else _to_send(part, exam) for part in parts]
    if not (any(isinstance(part, Picture) for part in content) and any(isinstance(part, str) for part in content)):
        return Verdicts()
    if (verdicts := exam.judge.verdicts(content, exam.features)) is None:
        return Verdicts(judged=False)
    by_photo = {id(use.photo): use for use in exam.uses}  # one line may show a file twice, and the two are equal
    uses = {place: by_photo[id(parts[place])] for place in verdicts if id(parts[place]) in by_photo}
    found = Verdicts(True, exam.judge.trust(exam.features), {use: verdicts[place] for place, use in uses.items()})
    moves = {place: to for place in uses if (to := verdicts[place].belongs_at) is not None}
    for place, to in moves.items():
        partners = (other for other in _beside(to, parts) if other in moves and place in _beside(moves[other], parts))
        meant = next((uses[other] for other in partners), None) or _step_of(parts[to], exam)
        if meant and meant.step is not uses[place].step:
            found.meant[uses[place]] = meant
    return found


def _to_send(photo: Photo, exam: Examination) -> Picture | None:
    is_wanted = photo in exam.inventory.pictures and not exam.silenced(photo) >= WRONG_STEP_KINDS
    return exam.inventory.pictures[photo] if is_wanted else None


def _beside(paragraph: int, parts: Sequence[Paragraph | Photo]) -> list[int]:
    """The places of the next picture and of the one before."""
    pictures = [place for place, part in enumerate(parts) if isinstance(part, Photo)]
    return [place for place in pictures if place > paragraph][:1] + [p for p in pictures if p < paragraph][-1:]


def _step_of(paragraph: Paragraph | Photo, exam: Examination) -> Place | None:
    """By its lines, or by its words where a page has no lines."""
    assert isinstance(paragraph, Paragraph)
    words, line = paragraph.text.removeprefix("# "), paragraph.line or 0

    def fit(place: Place) -> tuple[bool, bool]:
        step = place.step
        return (step.line or 0) <= line <= (step.end_line or 0), words in f"{step.title}\n{step.text}"

    places = (Place(guide, index) for guide in exam.procedures for index in range(len(guide.steps)))
    return max((place for place in places if any(fit(place))), key=fit, default=None)
