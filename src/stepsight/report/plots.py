"""Plots of training runs and studies."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stepsight.formats.writing import Kind
from stepsight.report.studies import column_title
from stepsight.research.studies.tables import StudyTable
from stepsight.research.training.state import Epoch

_CHANCE = 25
_MEASURED = "measured, with its 95% interval"
_CHANCE_STYLE: dict[str, Any] = {"color": "grey", "linestyle": ":", "label": "chance"}

PLOT = Kind("a plot", rb"\x89PNG.*Software\0Matplotlib", "name another folder")


def curves_png(epochs: Sequence[Epoch], best: Epoch) -> bytes:
    figure = Figure(figsize=(8, 3), layout="constrained")
    loss, accuracy = figure.subplots(1, 2, sharex=True)
    numbers = [epoch.epoch for epoch in epochs]
    loss.plot(numbers, [epoch.loss for epoch in epochs], marker=".")
    loss.set(xlabel="Epoch", title="Training loss")
    loss.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    accuracy.plot(numbers, [epoch.val_accuracy for epoch in epochs], marker=".")
    accuracy.plot(best.epoch, best.val_accuracy, "o", label="kept")
    accuracy.set(xlabel="Epoch", title="Validation accuracy, %")
    accuracy.legend(frameon=False)
    return _png(figure)


def study_png(table: StudyTable) -> bytes:
    """A panel a column: each row's accuracy with its interval."""
    height = 3.2 if table.swept else 1.5 + 0.32 * len(table.rows)
    figure = Figure(figsize=(max(7, 2 + 2.2 * len(table.columns)), height), layout="constrained")
    panels = figure.subplots(1, len(table.columns), sharex=True, sharey=True, squeeze=False)[0]
    places, labels = range(len(table.rows)), [row.label for row in table.rows]
    for axes, column in zip(panels, table.columns, strict=True):
        figures = [row.figures.get(column) for row in table.rows]
        accuracy, low, high = np.array([(f.accuracy, *f.ci95) if f else [np.nan] * 3 for f in figures]).T
        if table.swept:
            axes.axhline(_CHANCE, **_CHANCE_STYLE)
            axes.vlines(places, low, high)
            axes.plot(places, accuracy, "o-", label=_MEASURED)
            axes.set(xticks=places, xticklabels=labels, xlabel=table.swept.capitalize())
            panels[0].set_ylabel("Accuracy, %")
        else:
            axes.axvline(_CHANCE, **_CHANCE_STYLE)
            axes.hlines(places, low, high)
            axes.plot(accuracy, places, "o", label=_MEASURED)
            axes.set(yticks=places, yticklabels=labels, ylim=(len(places) - 0.5, -0.5), xlabel="Accuracy, %")
        axes.set_title(column_title(column), fontsize="medium", parse_math=False)
    figure.suptitle(table.title)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return _png(figure)


def _png(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=120)
    return stream.getvalue()
