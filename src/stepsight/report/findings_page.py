"""The findings of `check` as one HTML file that shows each photo beside its step."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from stepsight.checking.findings import CheckSummary, Finding
from stepsight.errors import InputError
from stepsight.formats.media.assets import web_copy
from stepsight.report.findings import level, percent
from stepsight.report.findings_summary import summary_lines
from stepsight.report.terminal import one_line

_PHOTO_PIXELS = 560


def findings_page(findings: Sequence[Finding], sums: CheckSummary, errors: Sequence[str]) -> str:
    """The photos are inside it, so it can be sent on, and it loads nothing."""

    @cache
    def embedded(file: Path) -> str | None:
        try:
            return f"data:image/jpeg;base64,{b64encode(web_copy(file, longest_side=_PHOTO_PIXELS)).decode()}"
        except InputError:
            return None

    private = {finding.photo for finding in findings if finding.kind == "private"}

    def picture(path: str | None, name: str | None = None) -> str | None:
        if name in private:  # the report is passed on
            return None
        if path:
            return embedded(Path(path))
        return embedded(sums.local_copy(name)) if sums.local_copy and name else None

    source = files("stepsight.report").joinpath("findings.html").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_printable
    )
    page = environment.from_string(source).render(
        findings=_by_guide(findings),
        doubts=_by_guide(sums.doubts),
        summary=summary_lines(sums),
        errors=errors,
        picture=picture,
        level=level,
        percent=percent,
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # whatever the console that it is piped from


def _by_guide(findings: Sequence[Finding]) -> list[tuple[str, list[Finding]]]:
    """A swap is shown once."""
    once = [f for f in findings if not (f.kind == "swapped" and f.other and f.other.step < f.step)]
    return [(guide, list(group)) for guide, group in groupby(once, lambda finding: finding.guide)]


def _printable(value: object) -> object:
    """HTML allows no control characters. What a macro returns is markup already."""
    return value if hasattr(value, "__html__") else one_line(value)
