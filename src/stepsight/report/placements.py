"""What `place` proposes, as tables."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.table import Table
from rich.text import Text

from stepsight.formats.media.video_names import clock
from stepsight.guide import Photo
from stepsight.placing.roll import SURE, Placement
from stepsight.report.terminal import one_line, shorten, table

_HEADERS = ("Photo", ">Step", "", ">Confidence", "Runner-up", "Note")


def placement_tables(placements: Iterable[Placement]) -> Iterator[Table]:
    """One for each guide."""
    for guide, group in groupby(placements, key=lambda said: said.guide):
        by_step = sorted(group, key=lambda said: (said.step is None, said.step))
        rows = [_row(said) for said in by_step]
        columns = len(_HEADERS) if any(row[-1] for row in rows) else -1
        title = f"{guide} (not judged)" if by_step[0].judged is False else guide
        yield table(_HEADERS[:columns], [row[:columns] for row in rows], title)


def _moment(video: str, time: float, start: float | None, end: float | None) -> str:
    return f"{video} at {clock(time)} ({clock(start or 0)} to {clock(end or 0)})"


def _row(said: Placement) -> list[Text]:
    doubtful = said.confidence < SURE and not said.repeats
    state = "in the guide already" if said.in_guide else said.replaces and f"replaces {Photo(said.replaces).label}"
    note = ", ".join(filter(None, [state, "doubtful" if doubtful else None]))
    rival = "no step" if said.runner_up is None else f"step {said.runner_up}"
    cells = [
        Photo(said.photo).label if said.time is None else _moment(said.photo, said.time, said.start, said.end),
        said.step or "-",
        "no step" if said.step is None else shorten(said.step_title, 40),
        f"{said.confidence:.0%}",
        f"{rival} ({said.runner_up_confidence:.0%})" if said.runner_up_confidence >= 0.005 else "-",
        f"repeats {said.repeats}" if said.repeats else note,
    ]
    style = "yellow" if doubtful else "dim" if said.repeats or said.in_guide else ""
    return [Text(one_line(cell), style) for cell in cells]
