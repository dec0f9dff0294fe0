"""The studies, by name."""

from stepsight.errors import StepsightError
from stepsight.research.studies import latent_alignment_rows, tmeg_rows
from stepsight.research.studies.rows import Study

EVERY_STUDY = "all"
STUDIES = (*latent_alignment_rows.STUDIES, *tmeg_rows.STUDIES)


def studies_named(name: str) -> list[Study]:
    named = [study for study in STUDIES if name.strip().lower().replace("_", "-") in (study.name, EVERY_STUDY)]
    if not named:
        raise StepsightError(f"unknown study {name!r}: use {', '.join(s.name for s in STUDIES)} or {EVERY_STUDY}")
    return named
