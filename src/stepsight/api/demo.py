import logging
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

from stepsight.api.arguments import ModelLike, StrPath, as_model, model_options
from stepsight.api.place import place
from stepsight.errors import StepsightError
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.formats.writing import NOTHING, Writer
from stepsight.models import DEFAULT_MODEL
from stepsight.placing.roll import Placement
from stepsight.question import Question, Task
from stepsight.research.answering import Answer, answer_questions

log = logging.getLogger(__name__)

EXAMPLE = Path(__file__).parents[1] / "example"
GUIDE = "pancakes.md"
VIDEO = "pancakes.mp4"


@dataclass(frozen=True)
class Demo:
    placements: list[Placement]
    questions: list[Question]
    answers: list[Answer]
    """One for each question."""
    stills: list[Placement] = field(default_factory=list)
    """From the example's video. The light install finds none."""


def demo(
    *, copy_to: StrPath | None = None, model: ModelLike = DEFAULT_MODEL, exact: bool = False, device: str = "auto"
) -> Demo:
    """Places the example guide's pictures, finds its steps in a video, and answers a question of each kind about it.

    `copy_to` is a new folder that gets the example, for trying the other commands.
    """
    scorer = as_model(model, model_options(exact, device))
    if copy_to is not None:
        _copy_example(Path(copy_to))
    placements = [
        replace(said, guide=GUIDE, photo=Path(said.photo).relative_to(EXAMPLE).as_posix())
        for said in place(EXAMPLE / GUIDE, EXAMPLE / "photos", model=scorer)
    ]
    stills = []
    if find_spec("av"):
        stills = [
            replace(said, guide=GUIDE, photo=VIDEO) for said in place(EXAMPLE / GUIDE, EXAMPLE / VIDEO, model=scorer)
        ]
    else:
        log.info("The video is left out: it needs the full install")
    questions = [asked for asked in read_questions(EXAMPLE / "questions.json") if asked.task in scorer.tasks]
    if not find_spec("torch"):  # headings are compared by a model that runs on PyTorch
        log.info("The question about headings is left out: it needs the full install")
        questions = [asked for asked in questions if asked.task is not Task.TEXTUAL_CLOZE]
    return Demo(
        placements, questions, [said for said in answer_questions(questions, scorer, Features()) if said], stills
    )


def _copy_example(folder: Path) -> None:
    with Writer(inputs=[EXAMPLE]) as writer:
        if folder.exists() and not (folder.is_dir() and NOTHING.holds(folder)):
            raise StepsightError(f"{folder}: not empty; name a new folder for the example")
        for file in filter(Path.is_file, EXAMPLE.rglob("*")):
            writer.file(folder / file.relative_to(EXAMPLE), NOTHING).write(file.read_bytes())
