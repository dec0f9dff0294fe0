"""The studies of the TMEG paper, with the figures that it prints."""

from stepsight.features.siglip import SIGLIP_2
from stepsight.models.plain_inputs import SHARED_ON_A_CPU
from stepsight.question import VISUAL_TASKS
from stepsight.research.studies.rows import Study, Variant

_TMEG = Variant("TMEG", "tmeg", (73.27, 70.38, 65.56, 69.73))
_NO_EDGES = {"temporal_edges": False, "modal_edges": False}
_NO_COHERENCE = (71.66, 68.54, 64.54, 68.24)
_BALANCES = {0: _NO_COHERENCE, 0.05: (), 0.1: _TMEG.published, 0.15: (), 0.2: ()}  # Figure 3 prints no numbers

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
