"""A study's tables as Markdown, CSV and LaTeX."""

import csv
import io
import re
from collections.abc import Mapping
from typing import Any

from stepsight.formats.writing import Kind
from stepsight.report.studies import notes, sections
from stepsight.research.studies.tables import StudyTable

_CSV_HEADERS = ("study", "label", "model", "measure", "accuracy", "low", "high", "seeds", "worst_seed", "best_seed")
_LATEX_HEAD = "% Written by stepsight study. It needs \\usepackage{booktabs}."
_LATEX_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_ADVICE = "name another folder"

MARKDOWN = Kind("a study's table", rb"# [^\n]*\n\s*\| # \|[^\n]*Not separated from", _ADVICE)
CSV = Kind("a study's table", ",".join(_CSV_HEADERS).encode(), _ADVICE)
LATEX = Kind("a study's table", re.escape(_LATEX_HEAD).encode(), _ADVICE)


def markdown(table: StudyTable, conditions: Mapping[str, Any]) -> str:
    parts: list[str] = []
    for title, headers, rows in sections(table):
        rule = "|" + "".join("--:|" if header.startswith(">") else "---|" for header in headers)
        lines = [_markdown_row([header.lstrip(">") for header in headers]), rule, *map(_markdown_row, rows)]
        parts += [f"{'##' if parts else '#'} {title}", "\n".join(lines)]
    given = "; ".join(f"{key}: {_listed(value)}" for key, value in conditions.items() if value)
    parts += [
        _in_markdown(" ".join(notes(table))),
        _in_markdown(given),
        f"![The first table, as a plot]({table.study}.png)",
    ]
    return "\n\n".join(parts) + "\n"


def csv_text(table: StudyTable) -> str:
    """A line for each row and measure: a column, a control or validation. It holds no published figure."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(_CSV_HEADERS)
    for row in table.rows:
        tested = row.figures | {f"control {name}": figure for name, figure in row.controls.items()}
        measures: dict[str, tuple[Any, ...]] = {name: (f.accuracy, *f.ci95, f.by_seed) for name, f in tested.items()}
        for name, seeds in row.validation.items():
            measures[f"validation {name}"] = (round(sum(seeds) / len(seeds), 2), "", "", seeds)
        for name, (*figures, seeds) in measures.items():
            texts = map(_as_text, (table.study, row.label, row.model, name))
            writer.writerow([*texts, *figures, len(seeds), min(seeds), max(seeds)])
    return stream.getvalue()


def latex(table: StudyTable) -> str:
    parts = [_LATEX_HEAD]
    for title, headers, rows in sections(table):
        caption = title if parts[1:] else f"{title}. {notes(table)[0]}"
        lines = [
            "\\begin{table*}\n\\centering\\small",
            f"\\caption{{{_in_latex(caption)}}}",
            f"\\begin{{tabular}}{{{''.join('r' if header.startswith('>') else 'l' for header in headers)}}}\n\\toprule",
            _latex_row([header.lstrip(">") for header in headers]),
            "\\midrule",
            *map(_latex_row, rows),
            "\\bottomrule\n\\end{tabular}\n\\end{table*}",
        ]
        parts.append("\n".join(lines))
    return "\n\n".join(parts) + "\n"


def _listed(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{key}={given}" for key, given in value.items()]
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _markdown_row(row: list[str]) -> str:
    return "| " + " | ".join(map(_in_markdown, row)) + " |"


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*<\[|]", r"\\\g<0>", " ".join(text.split()))


def _as_text(cell: str) -> str:
    """Or a spreadsheet would take it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _latex_row(row: list[str]) -> str:
    def cell(text: str) -> str:
        """What stands in brackets after a figure goes under it, or the table would not fit a page."""
        if found := re.fullmatch(r"([\d.]+) \((.*)\)", text):
            below = "".join(f"\\\\\\tiny {_in_latex(part)}" for part in found[2].split(", "))
            return f"\\shortstack[r]{{{found[1]}{below}}}"
        return _in_latex(text)

    return " & ".join(map(cell, row)) + " \\\\"


def _in_latex(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        return f"\\text{_LATEX_WORDS[found[0]]}{{}}" if found[0] in _LATEX_WORDS else f"\\{found[0]}"

    return re.sub(r"[\\~^<>|#$%&_{}]", escaped, " ".join(text.split()))
