"""The findings of `check` as one HTML file that shows each photo beside its step."""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from stepsight.checking.findings import CheckSummary, Counterpart, Finding
from stepsight.errors import InputError
from stepsight.formats.media.assets import web_copy
from stepsight.formats.media.photos import content_digest
from stepsight.formats.sites.remote import is_remote
from stepsight.report.findings import level, percent
from stepsight.report.findings_summary import summary_lines
from stepsight.report.terminal import one_line

_PHOTO_PIXELS = 560


def findings_page(findings: Sequence[Finding], sums: CheckSummary, errors: Sequence[str]) -> str:
    """The photos are inside it, so it can be sent on, and it loads nothing."""

    def file_of(path_or_address: str) -> Path:
        return (
            sums.local_copy(path_or_address)
            if sums.local_copy and is_remote(path_or_address)
            else Path(path_or_address)
        )

    private = {_digest(file_of(name)) for name in sums.private_files}

    @cache
    def picture(path: str | None, name: str | None = None) -> str | None:
        if not (path or (name and is_remote(name))):
            return None
        try:
            file = file_of(path or name or "")
            if private and _digest(file) in private:  # by whatever name or finding: the report is passed on
                return None
            return f"data:image/jpeg;base64,{b64encode(web_copy(file, longest_side=_PHOTO_PIXELS)).decode()}"
        except InputError:
            return None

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
    once = [f for f in findings if not (f.kind == "swapped" and f.other and _comes_first(f.other, f))]
    return [(guide, list(group)) for guide, group in groupby(once, lambda finding: finding.guide)]


def _comes_first(other: Counterpart, finding: Finding) -> bool:
    return (other.line or 0, other.step) < (finding.line or 0, finding.step)


def _printable(value: object) -> object:
    """HTML allows no control characters. What a macro returns is markup already."""
    return value if hasattr(value, "__html__") else one_line(value)


def _digest(file: Path) -> str | None:
    with suppress(InputError):
        return content_digest(file)
    return None
