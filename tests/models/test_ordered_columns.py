"""Weights keep their answers when the model gains an input."""

import numpy as np
import pytest

from stepsight.errors import StepsightError
from stepsight.features.encoder import Runtime
from stepsight.features.store import Features
from stepsight.models.base import ModelOptions, Reading
from stepsight.models.ordered.columns import with_columns
from stepsight.models.ordered.head_inputs import Kinds, Table, input_names
from stepsight.models.ordered.heads import Heads, roll_inputs
from stepsight.models.ordered.model import ENCODER_WEIGHTS, Ordered, shipped_weights
from stepsight.models.ordered.photos import Photos
from stepsight.models.ordered.training import OrderedConfig, TrainableOrdered
from stepsight.research.training.optimizing import Updater, start_accelerator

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


def narrow_screens():
    """Weights from before the grounding: heads for screenshots with fewer inputs, and no probes of their own."""
    kept = {name: own for name, own in shipped_weights().items() if name.startswith(("photos", "headings"))}
    heads = {
        name: own for name, own in kept.items() if name.startswith("photos") and not name.endswith(ENCODER_WEIGHTS)
    }
    return kept | {name.replace("photos", "screens"): own for name, own in heads.items()}


def test_heads_without_probes_of_their_own_use_those_for_photos():
    model = Ordered.from_checkpoint({}, narrow_screens(), ModelOptions())
    assert model.probes(model.screens).adapter is model.weights["photos"]["adapter"]


@pytest.mark.parametrize("name", ["grounding_falloff", "screens_adapter"])
def test_a_part_that_is_not_whole_is_refused(name):
    weights = {other: own for other, own in shipped_weights().items() if other != name}
    with pytest.raises(StepsightError, match="not those of the model"):
        Ordered.from_checkpoint({}, weights, ModelOptions())


def test_a_run_that_began_with_fewer_inputs_goes_on():
    twin, stored = TrainableOrdered(OrderedConfig()), narrow_screens()
    twin.initialize([], Features())
    updater = Updater(twin, start_accelerator(Runtime(device="cpu")), bfloat16=False)
    index = [name for name, _ in twin.named_parameters()].index("screens_fit_out")
    moments = {"step": np.array(1, "f"), "exp_avg": stored["screens_fit_out"], "exp_avg_sq": stored["screens_fit_out"]}
    state = {f"model/{name}": own for name, own in stored.items()} | {f"{index}/{k}": v for k, v in moments.items()}
    updater.restore(state, None)
    assert np.array_equal(twin.screens_fit_out.detach(), Ordered(weights=stored).weights["screens"]["fit_out"])
    assert f"{index}/exp_avg" not in updater.state()
