"""Which guides may go into weights that anyone can use."""

from stepsight.guide import Guide


def allows_commercial_use(guide: Guide) -> bool:
    """A guide that names no licence does not."""
    licence = guide.extra.get("license", "")
    return bool(licence) and "-NC" not in licence.upper()
