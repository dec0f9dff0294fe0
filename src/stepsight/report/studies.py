"""A study's tables as cells of text. A header that starts with ">" is that of a column of numbers."""

from collections.abc import Iterator

from stepsight.research.studies.tables import Figure, StudyRow, StudyTable


def column_title(column: str) -> str:
    return "p@2" if column == "p_at_2" else column.removeprefix("visual_").replace("_", " ").capitalize()


def sections(table: StudyTable) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Each table's title, headers and rows. The paper's figures stand apart, since they are of other questions."""
    yield table.title, *_cells(table)
    if any(row.controls or row.validation for row in table.rows):
        yield "Controls and validation", *_control_cells(table)
    if any(row.published for row in table.rows):
        source = "RecipeQA to CraftQA, and back" if table.study == "transfer" else "the full RecipeQA"
        yield f"Published, on {source}: not to be ranked against the above", *_published_cells(table)


def _cells(table: StudyTable) -> tuple[list[str], list[list[str]]]:
    numbers = {row.label: str(number) for number, row in enumerate(table.rows, 1)}

    def line(row: StudyRow) -> list[str]:
        return [
            numbers[row.label],
            row.label,
            *(_figure(row.figures[column]) if row.figures else "not run" for column in table.columns),
            "" if row.p_at_2 is None else f"{row.p_at_2:.1f}",
            ", ".join(numbers[label] for label in row.not_separated_from),
            f"{row.examples:,}" if row.examples else "",
        ]

    measured = [f">{column_title(column)}" for column in table.columns]
    headers = [">#", table.swept.capitalize() or "Model", *measured, ">p@2", "Not separated from", ">Examples seen"]
    return headers, list(map(line, table.rows))


def _control_cells(table: StudyTable) -> tuple[list[str], list[list[str]]]:
    """Each is a mean over the seeds, with their range."""
    names = list(dict.fromkeys(name for row in table.rows for name in row.controls))
    headers = [table.columns[-1], *names, "validation", "validation, untrained"]

    def line(row: StudyRow) -> list[str]:
        tested = [row.figures.get(table.columns[-1]), *map(row.controls.get, names)]
        seeds = [*(figure and figure.by_seed for figure in tested), *map(row.validation.get, ("trained", "untrained"))]
        return [row.label, *(_spread(own) if own else "" for own in seeds)]

    return [table.swept.capitalize() or "Model", *(f">{column_title(h)}" for h in headers)], list(map(line, table.rows))


def _published_cells(table: StudyTable) -> tuple[list[str], list[list[str]]]:
    rows = [row for row in table.rows if row.published]
    columns = list(dict.fromkeys(column for row in rows for column in row.published))
    headers = [table.swept.capitalize() or "Model", *(f">{column_title(column)}" for column in columns)]
    return headers, [
        [row.label, *(f"{row.published[c]:.2f}" if c in row.published else "" for c in columns)] for row in rows
    ]


def notes(table: StudyTable) -> list[str]:
    kind = "validation" if table.split == "val" else "test"
    return [
        f"Accuracy in percent on {table.questions:,} {kind} questions of {table.guides:,} guides, with 95% intervals.",
        "Two rows are not separated where the interval of their paired difference holds 0.",
        "The controls repeat the last column; in brackets is the range over the seeds.",
        *(f"{key.capitalize()}: {', '.join(found)}." for key in ("code", "data") if (found := _origins(table, key))),
        *(f"Not run: {row.label}: {row.problem}." for row in table.rows if row.problem),
    ]


def _spread(by_seed: list[float]) -> str:
    mean = f"{sum(by_seed) / len(by_seed):.1f}"
    return f"{mean} ({min(by_seed):.1f} to {max(by_seed):.1f})" if by_seed[1:] else mean


def _origins(table: StudyTable, key: str) -> list[str]:
    return sorted({run[key] for row in table.rows for run in row.provenance})


def _figure(figure: Figure) -> str:
    spread = f", seeds {min(figure.by_seed):.1f} to {max(figure.by_seed):.1f}" if figure.by_seed[1:] else ""
    return f"{figure.accuracy:.1f} ({figure.ci95[0]:.1f} to {figure.ci95[1]:.1f}{spread})"
