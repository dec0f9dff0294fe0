"""Plots of training runs and studies."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stepsight.research.training.state import Epoch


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


def _png(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=120)
    return stream.getvalue()
