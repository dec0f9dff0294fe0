"""Where a page's markup leaves open which text its photos go with, the alignment decides."""

from dataclasses import replace

import numpy as np

from stepsight.align.arrays import log_normalised
from stepsight.checking.comparison import Comparison
from stepsight.checking.inventory import Inventory
from stepsight.checking.uses import uses_in
from stepsight.features.store import Features
from stepsight.guide import Guide
from stepsight.models.base import AffinityModel, Reading

_MARKUP_HEAD_START = 1.0  # in log-odds, for the reading that the markup makes likeliest


def best_reading(guide: Guide, inventory: Inventory, model: AffinityModel, features: Features) -> Guide:
    if not guide.other_readings:
        return guide
    readings = [replace(guide, other_readings=()), *guide.other_readings]
    fits = [_log_fit(reading, inventory, model, features) for reading in readings]
    fits[0] += _MARKUP_HEAD_START
    return readings[fits.index(max(fits))]


def _log_fit(guide: Guide, inventory: Inventory, model: AffinityModel, features: Features) -> float:
    """How much better than chance the photos fit their steps."""
    uses = [use for use in uses_in(guide) if use.photo in inventory.pictures and not use.is_cover]
    if not uses:
        return 0.0
    shown, pictures = Comparison.of([guide], uses), [inventory.pictures[use.photo] for use in uses]
    features.prepare(model.affinity_needs(shown.steps, pictures))
    fit = model.evidence(shown.steps, pictures, features, Reading.PUBLISHED).fit
    return float((log_normalised(fit[:, :-1])[np.arange(len(uses)), shown.at] + np.log(len(shown.steps))).sum())
