import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from stepsight import limits
from stepsight.api.arguments import (
    ModelLike,
    Paths,
    StrPath,
    as_model,
    each_path,
    model_name,
    model_options,
    optional_path,
)
from stepsight.api.footage import with_stills
from stepsight.api.jobs import affinity_model
from stepsight.api.read import read
from stepsight.errors import InputError, OnError, StepsightError, fail
from stepsight.features.detector import FULL_SIZE, OWL_VIT, Detector
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import BadQuestionError, read_entries
from stepsight.formats.files import read_bytes
from stepsight.formats.media.camera_roll import gather_photos, in_capture_order
from stepsight.formats.media.video_names import videos_and_photos
from stepsight.formats.writing import Writer
from stepsight.guide import Guide
from stepsight.models import DEFAULT_MODEL
from stepsight.models.base import AffinityModel, Model
from stepsight.question import Question
from stepsight.report.explanation import EXPLANATION, explanation_page
from stepsight.research.answering import answer_questions
from stepsight.research.explaining import Explainer, Explanation
from stepsight.research.tracing import Tracer

log = logging.getLogger(__name__)

_REMOVALS = 10
_Subject = TypeVar("_Subject")


def explain(
    source: StrPath,
    photos: Paths = (),
    *,
    output: StrPath = "explanation.html",
    id: str | None = None,
    images: StrPath | None = None,
    model: ModelLike = DEFAULT_MODEL,
    in_order: bool = False,
    graph: bool = True,
    exact: bool = False,
    device: str = "auto",
    on_error: OnError = fail,
) -> Path:
    """Writes one HTML page on a question or a guide of `source`, and returns its path.

    `id` is the question's qid or the guide's id; without it the first that the model can answer is taken.
    `photos` are a guide's loose photos. A video among them gives each step its still.
    """
    file, page, loose = Path(source), Path(output), each_path(photos)
    with Writer(inputs=[file, *loose]) as writer:
        written = writer.file(page, EXPLANATION)
        scorer, features = as_model(model, model_options(exact, device)), Features()
        tracer = tracer_for(scorer, features, FULL_SIZE) if graph else None
        explainer = Explainer(scorer, tracer, features, most_removals=_REMOVALS)
        if entries := _questions(file, optional_path(images)):
            if loose:
                raise StepsightError(f"{file}: holds questions, which take no further photos; did you mean --images?")
            explanation = _of_question(explainer, entries, id, file)
        else:
            explanation = _of_guide(explainer, _guide(source, id, scorer, on_error), loose, in_order, on_error)
        for note in explanation.notes:
            log.warning(note)
        written.write(explanation_page(explanation, model_name(model)))
    return page


def tracer_for(model: Model, features: Features, photo_size: int) -> Tracer:
    runtime = model.options.runtime
    return Tracer(Detector(OWL_VIT, runtime, photo_size), PhotoEncoder(SIGLIP_2, runtime), features)


def _of_question(
    explainer: Explainer, entries: Sequence[Question | BadQuestionError], qid: str | None, file: Path
) -> Explanation:
    answerable = [entry for entry in entries if entry.task in explainer.model.tasks]
    among = answerable if qid is None and answerable else entries
    question = _pick(((entry.qid, entry) for entry in among), qid, file, "question")
    if isinstance(question, BadQuestionError):
        raise question
    [answer] = answer_questions([question], explainer.model, explainer.features)
    assert answer is not None
    return explainer.question(question, answer)


def _of_guide(
    explainer: Explainer, guide: Guide, paths: Sequence[str], in_order: bool, on_error: OnError
) -> Explanation:
    (videos, loose), model = videos_and_photos(paths), explainer.model
    own = {photo for _, photo in guide.placed_photos}
    if videos:
        guide = with_stills(guide, videos, in_order, affinity_model(model, model.options), on_error)
    stills = {photo for _, photo in guide.placed_photos} - own
    rolled = gather_photos(loose, on_error)
    rolled = [*guide.loose_photos, *(in_capture_order(rolled) if in_order else rolled)]
    return explainer.guide(guide, rolled, in_order, on_error, stills)


def _questions(file: Path, images: Path | None) -> list[Question | BadQuestionError]:
    """Nothing, if the file holds guides."""
    if file.suffix.lower() != ".json" or b'"choice_list"' not in read_bytes(file, limits.QUESTIONS_BYTES):
        return []
    return read_entries(file, images)


def _guide(source: StrPath, wanted: str | None, model: Model, on_error: OnError) -> Guide:
    problems: list[InputError] = []
    guides = read(source, model=model if isinstance(model, AffinityModel) else None, on_error=problems.append)
    try:
        guide = _pick(((guide.id, guide) for guide in guides), wanted, Path(source), "guide")
    except InputError as error:
        raise (problems or [error])[0] from None
    for problem in problems:
        on_error(problem)
    return guide


def _pick(named: Iterable[tuple[str, _Subject]], wanted: str | None, file: Path, kind: str) -> _Subject:
    names = []
    for name, subject in named:
        if wanted is None:
            log.info("Explaining the first %s, %s; --id names another", kind, name)
        if wanted is None or name == wanted.strip():
            return subject
        names.append(name)
    known = f" has the id {wanted!r}; the first are {', '.join(names[:3])}" if names else ""
    raise InputError(f"{file}: no {kind}{known}")
