"""A study's table, for the terminal and as Markdown."""

import re
from collections.abc import Mapping
from typing import Any

from stepsight.research.studies.tables import Figure, StudyRow, StudyTable


def column_title(column: str) -> str:
    return column.removeprefix("visual_").replace("_", " ").capitalize()


def cells(table: StudyTable) -> tuple[list[str], list[list[str]]]:
    """The headers, with ">" before those of numbers, and the rows."""
    numbers = {row.label: str(number) for number, row in enumerate(table.rows, 1)}

    def line(row: StudyRow) -> list[str]:
        published = " / ".join(f"{row.published[column]:.2f}" for column in table.columns if column in row.published)
        return [
            numbers[row.label],
            row.label,
            *(_figure(row.figures[column]) if row.figures else "not run" for column in table.columns),
            "" if row.p_at_2 is None else f"{row.p_at_2:.1f}",
            ", ".join(numbers[label] for label in row.not_separated_from),
            f"{row.examples:,}" if row.examples else "",
            published + (f" (p@2 {row.published['p_at_2']})" if "p_at_2" in row.published else ""),
        ]

    measured = [f">{column_title(column)}" for column in table.columns]
    headers = [">#", table.swept.capitalize() or "Model", *measured, ">p@2", "Not separated from", ">Examples seen"]
    return [*headers, ">Published"], list(map(line, table.rows))


def control_cells(table: StudyTable) -> tuple[list[str], list[list[str]]]:
    """Like `cells`, for the controls and the validation split. Each is a mean over the seeds, with their range."""
    names = list(dict.fromkeys(name for row in table.rows for name in row.controls))
    headers = [table.columns[-1], *names, "validation", "validation, untrained"]

    def line(row: StudyRow) -> list[str]:
        tested = [row.figures.get(table.columns[-1]), *map(row.controls.get, names)]
        seeds = [*(figure and figure.by_seed for figure in tested), *map(row.validation.get, ("trained", "untrained"))]
        return [row.label, *(_spread(own) if own else "" for own in seeds)]

    return [table.swept.capitalize() or "Model", *(f">{column_title(h)}" for h in headers)], list(map(line, table.rows))


def notes(table: StudyTable) -> list[str]:
    source = "RecipeQA to CraftQA, and back" if table.study == "transfer" else "the full RecipeQA"
    return [
        f"Accuracy in percent on {table.questions:,} questions of {table.guides:,} guides, with 95% intervals.",
        "Two rows are not separated where the interval of their paired difference holds 0.",
        "The controls repeat the last column; in brackets is the range over the seeds.",
        *(f"{key.capitalize()}: {', '.join(found)}." for key in ("code", "data") if (found := _origins(table, key))),
        f"The published figures are the papers' own, on {source}.",
        *(f"Not run: {row.label}: {row.problem}." for row in table.rows if row.problem),
    ]


def markdown(table: StudyTable, conditions: Mapping[str, Any]) -> str:
    given = "; ".join(f"{key}: {_listed(value)}" for key, value in conditions.items() if value)
    plot = f"![The same, as a plot]({table.study}.png)"
    parts = [_markdown_table(*cells(table)), _markdown_table(*control_cells(table)), _escaped(" ".join(notes(table)))]
    return "\n\n".join([f"# {table.title}", *parts, _escaped(given), plot]) + "\n"


def _markdown_table(headers: list[str], rows: list[list[str]]) -> str:
    rule = "|" + "".join("--:|" if header.startswith(">") else "---|" for header in headers)
    return "\n".join([_line([header.lstrip(">") for header in headers]), rule, *map(_line, rows)])


def _spread(by_seed: list[float]) -> str:
    mean = f"{sum(by_seed) / len(by_seed):.1f}"
    return f"{mean} ({min(by_seed):.1f} to {max(by_seed):.1f})" if by_seed[1:] else mean


def _origins(table: StudyTable, key: str) -> list[str]:
    return sorted({run[key] for row in table.rows for run in row.provenance})


def _figure(figure: Figure) -> str:
    spread = f", seeds {min(figure.by_seed):.1f} to {max(figure.by_seed):.1f}" if figure.by_seed[1:] else ""
    return f"{figure.accuracy:.1f} ({figure.ci95[0]:.1f} to {figure.ci95[1]:.1f}{spread})"


def _listed(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{key}={given}" for key, given in value.items()]
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _line(row: list[str]) -> str:
    return "| " + " | ".join(map(_escaped, row)) + " |"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*<\[|]", r"\\\g<0>", " ".join(text.split()))
