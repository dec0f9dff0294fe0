"""Weights keep their answers when the model gains an input."""

import numpy as np
import pytest

from stepsight.errors import StepsightError
from stepsight.models.base import ModelOptions, Reading
from stepsight.models.ordered.columns import with_columns
from stepsight.models.ordered.head_inputs import Kinds, Table, input_names
from stepsight.models.ordered.heads import Heads, roll_inputs
from stepsight.models.ordered.model import Ordered, shipped_weights
from stepsight.models.ordered.photos import Photos

WIDER = Kinds(("whole", "new", *Photos.kinds.fits[:0:-1]), ("newer", *Photos.kinds.pairs))


def table(kinds):
    def drawn(names, *shape):
        return np.stack([np.random.default_rng(list(name.encode())).normal(0, 0.02, shape) for name in names], -1)

    return Table(drawn(kinds.fits, 5, 4), drawn(kinds.pairs, 5, 5), drawn("abc", 5), drawn("de", 4))


def evidence(weights, kinds):
    return vars(Heads(weights).evidence(roll_inputs(table(kinds), np.arange(5)), Reading.SHUFFLED))


def test_new_and_reordered_inputs_change_no_answer():
    weights = Ordered().weights["photos"]
    before, after = (
        evidence(weights, Photos.kinds),
        evidence(with_columns(weights, "photos", input_names(WIDER)), WIDER),
    )
    for name in ("fit", "gaps", "links", "cover"):
        np.testing.assert_allclose(after[name], before[name], atol=1e-9)


def test_weights_for_an_unknown_input_are_refused():
    wider = with_columns(Ordered().weights["photos"], "photos", input_names(WIDER))
    with pytest.raises(StepsightError, match=r"an input that this version lacks \(row.new\)"):
        with_columns(wider, "photos", input_names(Photos.kinds))


@pytest.mark.parametrize("name", ["photos_fit_mean", "photos_pair_hidden", "headings_foreign_out", "photos_cover"])
def test_weights_of_another_shape_are_refused(name):
    weights = shipped_weights() | {name: shipped_weights()[name].ravel()[1:]}
    with pytest.raises(StepsightError, match="not those of the model"):
        Ordered.from_checkpoint({}, weights, ModelOptions())
