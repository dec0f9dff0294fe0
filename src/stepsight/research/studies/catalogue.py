"""The rows of each study, and the figures that the papers print for them on RecipeQA, in percent."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stepsight.errors import StepsightError
from stepsight.question import VISUAL_TASKS, Task

EVERY_STUDY = "all"


@dataclass(frozen=True)
class Variant:
    label: str
    model: str
    published: tuple[float, ...] = ()
    """One for each column of the study's table."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    needs_step_photos: bool = False
    published_p_at_2: float | None = None


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    tasks: frozenset[Task]
    variants: tuple[Variant, ...]
    transfer: bool = False
    """Trains on each of two data sets, and tests on the other."""
    swept: str = ""
    """The setting that the rows step through, where the paper draws a curve."""


def _latent(label: str, published: float, p_at_2: float | None = None, **settings: Any) -> Variant:
    settings = _PLAIN | {"photos": "none"} | settings
    return Variant(label, "latent-alignment", (published,), settings, settings["photos"] != "none", p_at_2)


_PLAIN = {"objective": 1, "pooling": "constrained"}
_EXACT_FORM = _PLAIN | {
    "photos": "none",
    "siamese": False,
    "summary": "last",
    "step_positions": False,
    "matching": False,
}
_MATCHED = _PLAIN | {"photos": "matched", "matching": True}
_TMEG = Variant("TMEG", "tmeg", (73.27, 70.38, 65.56, 69.73))
_NO_EDGES = {"temporal_edges": False, "modal_edges": False}
_NO_COHERENCE = (71.66, 68.54, 64.54, 68.24)
_BALANCES = {0: _NO_COHERENCE, 0.05: (), 0.1: _TMEG.published, 0.15: (), 0.2: ()}  # Figure 3 prints no numbers

STUDIES = (
    Study(
        "latent-alignment",
        "Latent Alignment, Table 1: textual cloze",
        frozenset({Task.TEXTUAL_CLOZE}),
        (
            Variant("Hasty Student", "hasty-student", (26.89,)),
            Variant("Impatient Reader", "impatient-reader", (28.03,), {"multimodal": False}),
            Variant("Impatient Reader, multimodal", "impatient-reader", (29.07,), {"multimodal": True}, True),
            _latent("Objective 1", 46.35, 78.7),
            _latent("Objective 2", 43.36, objective=2),
            _latent("Objective 1, multimodal", 45.41, photos="lstm"),
            _latent("Objective 1, LXMERT", 47.5, 77.5, photos="lxmert"),
            _latent("Objective 1, LXMERT, row maxima", 46.9, 76.3, photos="lxmert", pooling="max"),
            Variant("Objective 1, the paper's exact form", "latent-alignment", (46.35,), _EXACT_FORM),
            Variant("Objective 1, matched photos", "latent-alignment", (), _MATCHED, True),
        ),
    ),
    Study(
        "tmeg",
        "TMEG, Table 2: the visual tasks",
        VISUAL_TASKS,
        (
            Variant("Hasty Student", "hasty-student", (27.35, 65.80, 40.88, 44.68)),
            Variant("Impatient Reader", "impatient-reader", (27.36, 28.08, 26.74, 27.39)),  # from RecipeQA's paper
            Variant("PRN", "prn", (56.31, 53.64, 62.77, 57.57)),
            Variant("MLMM-Trans", "mlmm-trans", (65.57, 67.33, 63.75, 65.55)),
            Variant("VisualBERT", "visualbert", (66.49, 68.15, 63.09, 65.91)),
            _TMEG,
            Variant("ordered", "ordered"),
        ),
    ),
    Study(
        "ablations",
        "TMEG, Table 2: ablations",
        VISUAL_TASKS,
        (
            _TMEG,
            Variant("without temporal encoding", "tmeg", (70.18, 68.81, 63.91, 67.63), {"temporal_edges": False}),
            Variant("without modal encoding", "tmeg", (71.50, 69.63, 64.15, 68.42), {"modal_edges": False}),
            Variant("without both", "tmeg", (68.97, 67.72, 63.34, 66.67), _NO_EDGES),
            Variant("without the coherence loss", "tmeg", _NO_COHERENCE, {"balance": 0}),
        ),
    ),
    Study(
        "balance",
        "TMEG, Figure 3: the balance parameter",
        VISUAL_TASKS,
        tuple(Variant(f"{value:g}", "tmeg", published, {"balance": value}) for value, published in _BALANCES.items()),
        swept="balance",
    ),
    Study(
        "transfer",
        "TMEG, Table 3: trained on one domain, tested on the other",
        VISUAL_TASKS,
        (
            Variant("MLMM-Trans", "mlmm-trans", (33.98, 40.14, 37.06)),
            Variant("VisualBERT", "visualbert", (35.24, 42.15, 38.69)),
            Variant("TMEG", "tmeg", (39.06, 45.42, 42.24)),
            Variant("TMEG without edge encoding", "tmeg", (36.02, 43.17, 39.60), _NO_EDGES),
        ),
        transfer=True,
    ),
)


def studies_named(name: str) -> list[Study]:
    named = [study for study in STUDIES if name.strip().lower().replace("_", "-") in (study.name, EVERY_STUDY)]
    if not named:
        raise StepsightError(f"unknown study {name!r}: use {', '.join(s.name for s in STUDIES)} or {EVERY_STUDY}")
    return named
