"""The findings of `check` as one HTML file that shows each picture beside its step."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import groupby
from operator import attrgetter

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


def _likeliest_first(doubts: Sequence[Finding]) -> list[Item]:
    """On a site with a rule of its own every link is in doubt, so those of a page are one item, at the end."""
    others = sorted((doubt for doubt in doubts if doubt.kind != "missing"), key=lambda doubt: -doubt.confidence)
    items = list(finding_items(others))
    for _, group in groupby(finding_items(doubt for doubt in doubts if doubt.kind == "missing"), attrgetter("file")):
        first, *more = group
        items.append(replace(first, evidence=[*first.evidence, *(f"Also {own.at}: {own.message}" for own in more)]))
    return items


def _printable(value: object) -> object:
    """HTML allows no control characters. What a macro returns is markup already."""
    return value if hasattr(value, "__html__") else one_line(value)
