"""The studies of the TMEG paper, with the figures that it prints."""

from collections.abc import Iterator

from stepsight.features.siglip import SIGLIP_2
from stepsight.models.plain_inputs import SHARED_ON_A_CPU
from stepsight.models.tmeg.config import ADDITIONS, TmegConfig
from stepsight.question import VISUAL_TASKS
from stepsight.research.studies.rows import Study, Variant

_TMEG = Variant("TMEG", "tmeg-original", (73.27, 70.38, 65.56, 69.73))
_OURS = Variant("TMEG with our additions", "tmeg")
_NO_ENTITIES = {"entity_edges": False}
_NEW_WIDTH = 256  # on a GPU, of the layers over phrase nodes, which no pretrained ones fit
_NO_EDGES = {"temporal_edges": False, "modal_edges": False}
_NO_COHERENCE = (71.66, 68.54, 64.54, 68.24)
_BALANCES = {0: _NO_COHERENCE, 0.05: (), 0.1: _TMEG.published, 0.15: (), 0.2: ()}  # Figure 3 prints no numbers


def _ladder() -> Iterator[Variant]:
    """Each row adds one thing to the row above. With the `cpu` preset the last is `tmeg`."""
    yield Variant("the paper's model", _TMEG.model)
    settings = {key: getattr(TmegConfig, key) for own in ADDITIONS.values() for key in own}
    for name, own in ADDITIONS.items():
        settings = settings | own
        yield Variant(f"+ {name}", "tmeg", (), settings, on_a_gpu={"width": _NEW_WIDTH})


STUDIES = (
    Study(
        "tmeg",
        "TMEG, Table 2: the visual tasks",
        VISUAL_TASKS,
        (
            Variant("Hasty Student", "hasty-student", (27.35, 65.80, 40.88, 44.68)),
            Variant("Hasty Student, SigLIP 2", "hasty-student", (), {"photo_encoder": SIGLIP_2}),
            # Its figures are from RecipeQA's paper.
            Variant("Impatient Reader", "impatient-reader", (27.36, 28.08, 26.74, 27.39), on_a_cpu=SHARED_ON_A_CPU),
            Variant("PRN", "prn", (56.31, 53.64, 62.77, 57.57)),
            Variant("MLMM-Trans", "mlmm-trans", (65.57, 67.33, 63.75, 65.55)),
            Variant("VisualBERT", "visualbert", (66.49, 68.15, 63.09, 65.91)),
            _TMEG,
            _OURS,
            Variant("ordered", "ordered"),
        ),
    ),
    Study(
        "ablations",
        "TMEG, Table 2: ablations",
        VISUAL_TASKS,
        (
            _TMEG,
            Variant(
                "without temporal encoding", "tmeg-original", (70.18, 68.81, 63.91, 67.63), {"temporal_edges": False}
            ),
            Variant("without modal encoding", "tmeg-original", (71.50, 69.63, 64.15, 68.42), {"modal_edges": False}),
            Variant("without both", "tmeg-original", (68.97, 67.72, 63.34, 66.67), _NO_EDGES),
            Variant("without the coherence loss", "tmeg-original", _NO_COHERENCE, {"balance": 0}),
        ),
    ),
    Study(
        "entity-edges",
        "TMEG: what the entity edges alone are worth",
        VISUAL_TASKS,
        (
            Variant("TMEG", _TMEG.model),
            Variant("TMEG without entity edges", _TMEG.model, (), _NO_ENTITIES),
            _OURS,
            Variant("TMEG with our additions, without entity edges", "tmeg", (), _NO_ENTITIES),
        ),
    ),
    Study("ladder", "TMEG: from the paper's model to ours", VISUAL_TASKS, tuple(_ladder())),
    Study(
        "balance",
        "TMEG, Figure 3: the balance parameter",
        VISUAL_TASKS,
        tuple(
            Variant(f"{value:g}", "tmeg-original", published, {"balance": value})
            for value, published in _BALANCES.items()
        ),
        swept="balance",
    ),
    Study(
        "transfer",
        "TMEG, Table 3: trained on one domain, tested on the other",
        VISUAL_TASKS,
        (
            Variant("MLMM-Trans", "mlmm-trans", (33.98, 40.14, 37.06)),
            Variant("VisualBERT", "visualbert", (35.24, 42.15, 38.69)),
            Variant("TMEG", "tmeg-original", (39.06, 45.42, 42.24)),
            Variant("TMEG without edge encoding", "tmeg-original", (36.02, 43.17, 39.60), _NO_EDGES),
            # That grounding has learned from screenshots, whatever the run's own domain.
            Variant("TMEG with our additions, but for the learned grounding", "tmeg", (), {"learned_grounding": False}),
        ),
        transfer=True,
    ),
)
