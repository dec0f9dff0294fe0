"""The findings of `check` as one HTML file that shows each picture beside its step."""

from collections.abc import Iterable, Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from stepsight.checking.findings import CheckSummary, Finding
from stepsight.report.findings_items import Item, change_items, finding_items
from stepsight.report.findings_pictures import ReportPictures
from stepsight.report.findings_summary import summary_lines
from stepsight.report.terminal import one_line


def findings_page(findings: Sequence[Finding], sums: CheckSummary, errors: Sequence[str]) -> str:
    """The pictures are inside it, so it can be sent on. It loads nothing and has no script."""
    source = files("stepsight.report").joinpath("findings.html").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_printable
    )
    page = environment.from_string(source).render(
        findings=list(finding_items(findings)),
        changes=change_items(sums.changes),
        doubts=_likeliest_first(sums.doubts),
        summary=summary_lines(sums),
        errors=errors,
        embedded=ReportPictures(sums).embedded,
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # whatever the console that it is piped from


def _likeliest_first(doubts: Iterable[Finding]) -> list[Item]:
    return list(finding_items(sorted(doubts, key=lambda doubt: -doubt.confidence)))


def _printable(value: object) -> object:
    """HTML allows no control characters. What a macro returns is markup already."""
    return value if hasattr(value, "__html__") else one_line(value)
