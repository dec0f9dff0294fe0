import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stepsight.cli import options
from stepsight.cli.console import note, running
from stepsight.errors import InputError, StepsightError

if TYPE_CHECKING:
    from stepsight.checking.findings import CheckSummary, Finding
    from stepsight.formats.writing import Output

_ADOPTING = "Adopting it on an old site"


class Report(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    GITHUB = "github"
    SARIF = "sarif"
    HTML = "html"
    MARKDOWN = "markdown"
    JUNIT = "junit"


_AS_THEY_COME = (Report.TEXT, Report.JSONL, Report.GITHUB)
_BY_ENDING = {
    ".html": Report.HTML,
    ".md": Report.MARKDOWN,
    ".xml": Report.JUNIT,
    ".sarif": Report.SARIF,
    ".jsonl": Report.JSONL,
}


@options.with_judge
def check(
    paths: Annotated[
        list[str] | None, typer.Argument(help="Pages, folders of pages or guides files.", show_default=False)
    ] = None,
    built: Annotated[
        Path | None,
        typer.Option("--built", metavar="DIR", help="Take the pictures from the site as it is built in this folder."),
    ] = None,
    model: options.ModelOption = "ordered",
    thorough: options.ThoroughOption = False,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Go by files, names and alt texts alone: quick, no download.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option("--threshold", help="The least confidence to report, from 0 to 1. Lower is keener.")
    ] = None,
    select: Annotated[
        list[str] | None,
        typer.Option(
            "--select", metavar="KIND,...", help="Further kinds of finding, such as unused or no-alt; or all."
        ),
    ] = None,
    changed_since: Annotated[
        str | None,
        typer.Option("--changed-since", metavar="REF", help="Check and review what differs from this commit."),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Make the sure repairs in the pages.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Print what --fix would change, and change nothing.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List what was passed over, and why.")] = False,
    output_format: Annotated[
        Report, typer.Option("--format", case_sensitive=False, help="For people, programs, CI or a browser.")
    ] = Report.TEXT,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the findings to this file.")] = None,
    report: Annotated[
        list[Path] | None,
        typer.Option("--report", metavar="FILE", help=f"Also write this, by its ending: {', '.join(_BY_ENDING)}."),
    ] = None,
    fetch_remote: Annotated[bool, typer.Option("--fetch-remote", help="Download and check remote photos.")] = False,
    baseline: Annotated[
        Path | None, typer.Option("--baseline", help="Leave out the findings in this file.", rich_help_panel=_ADOPTING)
    ] = None,
    write_baseline: Annotated[
        Path | None,
        typer.Option("--write-baseline", help="Record today's findings in this file.", rich_help_panel=_ADOPTING),
    ] = None,
    photos_stand: options.StandOption = None,
    site_root: options.RootOption = None,
    config: options.ConfigOption = None,
    engine: options.EngineOption = options.Engine.LOCAL,
    address: options.AddressOption = None,
    shard_output: options.ShardsOption = None,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
    judge: options.JudgeOptions = None,
) -> None:
    """Find broken, repeated, misplaced and outdated pictures. Exits with 1 if there are any."""
    from stepsight.api.check import check
    from stepsight.formats.writing import Writer
    from stepsight.report.findings import FINDINGS

    with running() as run, Writer(inputs=[*(paths or ()), built, config, baseline, write_baseline]) as writer:
        reports = [(_format_of(file), writer.file(file, FINDINGS)) for file in report or ()]
        printer = _Printer(output_format, writer.file(output, FINDINGS) if output else None, reports, diff)

        def on_error(error: InputError) -> None:
            printer.errors.append(str(error))
            run.on_error(error)

        check(
            paths or (),
            built=built,
            model=None if no_model else model,
            thorough=thorough,
            judge=judge,
            threshold=threshold,
            select=select or (),
            changed_since=changed_since,
            fix=fix and not diff,
            baseline=baseline,
            write_baseline=write_baseline,
            fetch_remote=fetch_remote,
            photos_stand=photos_stand,
            site_root=site_root,
            config=config,
            engine=engine,
            address=address,
            shard_output=shard_output,
            exact=exact,
            device=device,
            photo_encoder=photo_encoder,
            text_encoder=text_encoder,
            on_finding=printer.add,
            on_summary=printer.finish,
            on_passed_over=lambda passed: note(f"{passed.where}: {passed.why}") if verbose else None,
            on_diff=printer.diffs.append if diff else None,
            on_error=on_error,
        )
    if printer.found and not write_baseline:
        raise typer.Exit(1)


def _format_of(file: Path) -> Report:
    if (ending := file.suffix.lower()) not in _BY_ENDING:
        raise StepsightError(f"{file}: --report tells the format by the ending, one of {', '.join(_BY_ENDING)}")
    return _BY_ENDING[ending]


@dataclass
class _Printer:
    """Lines go to the terminal as they come. A whole document, or a file, waits for the end."""

    format: Report
    output: "Output | None"
    reports: "list[tuple[Report, Output]]"
    shows_diff: bool
    diffs: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    found: int = 0
    _kept: list["Finding"] = field(default_factory=list)

    @property
    def _streams(self) -> bool:
        return self.format in _AS_THEY_COME and not (self.output or self.shows_diff)

    def add(self, finding: "Finding") -> None:
        self.found += 1
        if self._streams:
            _write([_line(self.format, finding)], None)
        if self.reports or not self._streams:
            self._kept.append(finding)

    def finish(self, summary: "CheckSummary") -> None:
        from stepsight.report.findings_summary import change_lines, summary_lines

        for form, output in ((self.format, self.output), *self.reports):
            if output and self.errors and summary.read_nothing:
                note(f"warning: {output.path}: not written, since nothing was checked")
            elif output is self.output and self.shows_diff:
                _write([diff.removesuffix("\n") for diff in self.diffs], output)
            else:
                _write(_texts(form, [] if self._streams and not output else self._kept, summary, self.errors), output)
        for line in (*change_lines(summary), *summary_lines(summary)):
            note(line)


def _texts(form: Report, findings: list["Finding"], summary: "CheckSummary", errors: list[str]) -> Iterable[Any]:
    from stepsight.report.findings_summary import examined_nothing, summary_lines

    warnings = summary_lines(summary)[:1] * examined_nothing(summary)
    if form is Report.SARIF:
        from stepsight.report.sarif import sarif_log

        return [sarif_log(findings, errors + warnings)]
    if form is Report.HTML:
        from stepsight.report.findings_page import findings_page

        return [findings_page(findings, summary, errors)]
    if form is Report.MARKDOWN:
        from stepsight.report.markdown import markdown_report

        return [markdown_report(findings, summary, errors)]
    if form is Report.JUNIT:
        from stepsight.report.junit import junit_report

        return [junit_report(findings, summary, errors)]
    if form is Report.GITHUB and warnings:
        return [f"::warning title=stepsight::{warnings[0].removeprefix('warning: ')}"]
    return (_line(form, finding) for finding in findings)


def _line(form: Report, finding: "Finding") -> Any:
    from stepsight.report import findings as lines
    from stepsight.report.jsonl import json_line

    line_of = {Report.JSONL: json_line, Report.GITHUB: lines.github_annotation}.get(form)
    return (line_of or lines.terminal_text)(finding)


def _write(texts: Iterable[Any], output: "Output | None") -> None:
    if output:
        output.write("".join(f"{text}\n" for text in texts))
        return
    for text in texts:
        if isinstance(text, str) or not sys.stdout.isatty():
            print(text, flush=True)
        else:
            from rich.console import Console

            Console(highlight=False, soft_wrap=True).print(text)
