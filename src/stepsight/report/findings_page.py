"""The findings of `check` as one HTML file that shows each photo beside its step."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from stepsight.checking.findings import CheckSummary, Counterpart, Finding
from stepsight.errors import InputError
from stepsight.formats.media.assets import web_copy
from stepsight.report.findings import level, percent, summary
from stepsight.report.terminal import one_line

_PHOTO_PIXELS = 560


def findings_page(findings: Sequence[Finding], tally: CheckSummary, errors: Sequence[str]) -> str:
    """The photos are inside it, so it can be sent on, and it loads nothing."""

    @cache
    def embedded(file: Path) -> str | None:
        try:
            return f"data:image/jpeg;base64,{b64encode(web_copy(file, longest_side=_PHOTO_PIXELS)).decode()}"
        except InputError:
            return None

    def picture(shown: Finding | Counterpart) -> str | None:
        if shown.path:
            return embedded(Path(shown.path))
        return embedded(tally.local_copy(shown.photo)) if tally.local_copy and shown.photo else None

    source = files("stepsight.report").joinpath("findings.html").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_printable
    )
    once = [f for f in findings if not (f.kind == "swapped" and f.other and f.other.step < f.step)]
    guides = [(guide, list(group)) for guide, group in groupby(once, lambda finding: finding.guide)]
    page = environment.from_string(source).render(
        guides=guides, summary=summary(tally), errors=errors, picture=picture, level=level, percent=percent
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # whatever the console that it is piped from


def _printable(value: object) -> object:
    """HTML allows no control characters. What a macro returns is markup already."""
    return value if hasattr(value, "__html__") else one_line(value)
