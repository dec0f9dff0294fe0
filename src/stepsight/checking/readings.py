"""Where a page's markup leaves open which text its photos go with, the alignment decides."""

from dataclasses import replace

from stepsight.checking.faults import log_fit
from stepsight.checking.inventory import Inventory
from stepsight.features.store import Features
from stepsight.guide import Guide
from stepsight.models.base import AffinityModel

_MARKUP_HEAD_START = 1.0  # in log-odds, for the reading that the markup makes likeliest


def best_reading(guide: Guide, inventory: Inventory, model: AffinityModel, features: Features) -> Guide:
    if not guide.other_readings:
        return guide
    readings = [replace(guide, other_readings=()), *guide.other_readings]
    fits = []
    for reading in readings:
        shown = inventory.comparison(reading)
        features.prepare(model.affinity_needs(shown.steps, [picture for _, picture in shown.placed]))
        fits.append(log_fit(shown.steps, shown.placed, model, features))
    fits[0] += _MARKUP_HEAD_START
    return readings[fits.index(max(fits))]
