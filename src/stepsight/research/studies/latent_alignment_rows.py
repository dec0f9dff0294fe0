"""The studies of the Latent Alignment paper, with the figures that it prints."""

from typing import Any

from stepsight.models.latent_alignment.config import ADDITIONS, NO_ADDITIONS, ORIGINAL_ON_A_CPU
from stepsight.question import Task
from stepsight.research.studies.rows import Study, Variant

_HEADINGS = frozenset({Task.TEXTUAL_CLOZE})


def _original(label: str, published: float, p_at_2: float | None = None, **settings: Any) -> Variant:
    settings = {"objective": 1, "pooling": "constrained", "photos": "none"} | settings
    return Variant(label, "latent-alignment-original", (published,), settings, settings["photos"] != "none", p_at_2)


def _rungs() -> list[Variant]:
    rungs, settings = [], dict(NO_ADDITIONS)
    as_the_original = {key: ORIGINAL_ON_A_CPU[key] for key in ("first_weights", "learning_rate")}
    for label, addition in ADDITIONS.items():
        settings = settings | addition
        needs_photos = settings["photos"] != "none"
        rungs.append(Variant(f"+ {label}", "latent-alignment", (), settings, needs_photos, on_a_cpu=as_the_original))
    return rungs


_OBJECTIVE_1 = _original("Objective 1", 46.35, 78.7)

STUDIES = (
    Study(
        "latent-alignment",
        "Latent Alignment, Table 1: textual cloze",
        _HEADINGS,
        (
            Variant("Hasty Student", "hasty-student", (26.89,)),
            Variant("Impatient Reader", "impatient-reader", (28.03,), {"multimodal": False}),
            Variant("Impatient Reader, multimodal", "impatient-reader", (29.07,), {"multimodal": True}, True),
            _OBJECTIVE_1,
            _original("Objective 2", 43.36, objective=2),
            _original("Objective 1, multimodal", 45.41, photos="lstm"),
            _original("Objective 1, LXMERT", 47.5, 77.5, photos="lxmert"),
            _original("Objective 1, LXMERT, row maxima", 46.9, 76.3, photos="lxmert", pooling="max"),
        ),
    ),
    Study(
        "latent-ladder",
        "From the paper's Latent Alignment to ours, one addition a row",
        _HEADINGS,
        (_OBJECTIVE_1, *_rungs()),
    ),
)
