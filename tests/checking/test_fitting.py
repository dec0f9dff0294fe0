"""The fit of the decision's weights."""

import numpy as np
import pytest

from benchmarks.real_sites import fitting, priors
from benchmarks.real_sites.cases import Case, Ways
from stepsight.checking.decision import weights


def test_it_recovers_a_weight_and_the_rate_on_sites_from_an_enriched_sample():
    chance, cases = np.random.default_rng(0), []
    for is_wrong in [True, False] * 1000:
        # For two such normal distributions, the log-odds are 2 * number - 2, and those of the rate.
        ways = Ways("outdated", ("likeness",), np.array([[chance.normal(2 * is_wrong)]]), np.array([is_wrong]))
        cases.append(Case("p.md", (1,), (ways,)))
    fitted, rate = fitting.fitted(cases)["outdated"], priors.RATES["outdated"]
    assert fitted["likeness"] == pytest.approx(2, abs=0.2)
    assert fitted["bias"] == pytest.approx(np.log(rate / (1 - rate)) - 2, abs=0.2)


def test_the_shipped_weights_are_those_of_todays_numbers():
    assert {kind: set(own) for kind, own in weights().items()} == {
        k: {"bias", *own} for k, own in priors.PRIORS.items()
    }
