"""The findings of `check` and the review of a branch as Markdown, for a CI job's summary or a comment."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from stepsight.checking.findings import CheckSummary, Finding
from stepsight.formats.sites.history import repository_of
from stepsight.report.findings import from_repository
from stepsight.report.findings_items import Item, Panel, Words, change_items, finding_items
from stepsight.report.findings_pictures import WITHHELD, ReportPictures
from stepsight.report.findings_summary import summary_lines
from stepsight.report.terminal import one_line

_OPENING = "<!-- stepsight: ignore-page -- a report of stepsight check -->\n## stepsight check"
_MOST_BYTES = 1_000_000  # GitHub drops a summary of over 1 MiB whole
_COLUMNS = 3
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#${}]|:(?=//)|(?<=www)\.|^[-+=]", re.I)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
_LINKED_BY_HOSTS = re.compile(r"@(?=\w)|#(?=\d)|:(?=[\w\\+-]+:)")  # a mention, an issue, an emoji


def markdown_report(findings: Sequence[Finding], sums: CheckSummary, errors: Sequence[str]) -> str:
    pictures, blocks = ReportPictures(sums), [_OPENING, *map(as_text, summary_lines(sums))]
    sections = {"To mend": list(finding_items(findings)), **change_items(sums.changes)}
    listed = [("Could not be read", f"- {as_text(error)}") for error in errors]
    listed += [(title, _item(item, pictures)) for title, items in sections.items() for item in items]
    size, last_title = sum(len(block.encode()) for block in blocks), ""
    for number, (title, block) in enumerate(listed):
        if (size := size + len(block.encode()) + 2) > _MOST_BYTES:
            blocks.append(f"**{len(listed) - number:,} more do not fit here.** The HTML report has them all.")
            break
        blocks += [f"### {title}"] * (title != last_title) + [block]
        last_title = title
    return "\n\n".join(blocks)


def as_text(text: str) -> str:
    """Code hosts link some words even where they are escaped, so a word joiner parts those."""
    escaped = _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", one_line(text).strip()))
    return _LINKED_BY_HOSTS.sub(r"\g<0>&#8288;", escaped)


def _item(item: Item, pictures: ReportPictures) -> str:
    where = ", ".join(filter(None, (from_repository(item.file), item.at)))
    blocks = [
        f"#### {item.badge}: {as_text(where)}",
        as_text(item.message),
        "\n".join(f"- {as_text(reason)}" for reason in item.evidence),
        item.repair and f"**To do:** {as_text(item.repair)}",
        (step := _step(item.heading, item.words)) and f"> {step}",
        *(_table(item.panels[n : n + _COLUMNS], pictures) for n in range(0, len(item.panels), _COLUMNS)),
    ]
    return "\n\n".join(filter(None, blocks))


def _table(panels: Sequence[Panel], pictures: ReportPictures) -> str:
    rows = (
        [", ".join(filter(None, (panel.label, as_text(panel.at)))) for panel in panels],
        ["---"] * len(panels),
        [_step(panel.heading, panel.words) for panel in panels],
        ["<br>".join(_picture(panel, pictures)) for panel in panels],
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows if any(row))


def _step(heading: str, words: Iterable[Words]) -> str:
    """GitHub drops `mark`."""
    tags = {"": "{}", "mark": "<b>{}</b>", "del": "<del>{}</del>", "ins": "<ins>{}</ins>"}
    text = "".join(tags[mark].format(_with_its_spaces(text)) for text, mark in words)
    return "<br>".join(filter(None, (heading and f"<b>{as_text(heading)}</b>", text)))


def _with_its_spaces(text: str) -> str:
    return " " * text.startswith(" ") + as_text(text) + " " * (text.endswith(" ") and not text.isspace())


def _picture(panel: Panel, pictures: ReportPictures) -> Iterator[str]:
    if panel.has_picture and pictures.is_private(panel):
        yield f"<i>{WITHHELD}</i>"
    elif panel.has_picture and panel.path:
        address = _address(Path(panel.path), panel.commit, pictures)
        yield f"![{panel.label}]({address})" if address else "<i>The HTML report shows it</i>" * bool(panel.commit)
    if panel.photo:
        yield as_text(panel.photo)
    if panel.alt:
        yield f"Alt text or caption: {as_text(panel.alt)}"


def _address(file: Path, commit: str, pictures: ReportPictures) -> str | None:
    """Code hosts show no `data:` pictures, so it is that of the committed file on the host, or else the file's path."""
    top = repository_of(file)
    if top and (on_the_host := pictures.history(top).address_of(file, commit)):
        return on_the_host
    return quote(os.fsencode(file.as_posix())) if not commit and os.path.isfile(file) else None  # noqa: PTH113
