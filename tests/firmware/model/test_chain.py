"""The one loop that passes rows through stages."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import enose_host
from enose.errors import EnoseError
from enose.model.chain import Chain
from support import smells

FRONT = [{"kind": "despike"}, {"kind": "baseline", "rows": 10}]


def spiked(one, rng):
    values = one.values.copy()
    values[len(values) - rng.integers(5, 40), rng.integers(4)] *= 300
    return replace(one, values=values)


@pytest.fixture(scope="module")
def spiky():
    rng = np.random.default_rng(0)
    return [spiked(one, rng) for one in smells.exposures(5, baseline=10)]


@given(st.integers(1, 5), st.lists(st.integers(1, 4), min_size=1, max_size=4))
def test_a_baseline_and_an_exposure_of_any_length_count_however_they_are_split(clean_rows, sizes):
    chain = Chain([*FRONT, {"kind": "blocks", "rows": 2}])
    for _ in range(clean_rows):
        chain.baseline(np.full((1, 2), 10.0))
    blocks = [chain.step(np.full((size, 2), 13.0)) for size in sizes] + chain.flush()
    streamed = np.vstack([block for block in blocks if block is not None])
    assert (streamed == 3).all()
    np.testing.assert_array_equal(
        streamed, chain.run(np.full((sum(sizes), 2), 13.0), np.full((clean_rows, 2), 10.0))
    )


def test_spiky_data_trains_with_a_two_row_exposure(spiky):
    assert enose_host.train([*spiky, spiky[0].take(slice(0, 12))]).labels == sorted(smells.PATTERNS)


@pytest.mark.parametrize("clean_rows", [1, 2])
def test_a_short_baseline_is_used_by_a_model_that_despikes(spiky, clean_rows):
    fresh = smells.exposures(10, seed=1, baseline=clean_rows)
    results = enose_host.train(spiky).predict(fresh)
    assert [result.best for result in results] == [one.label for one in fresh]
    assert sum(result.status == "decided" for result in results) >= 24


def test_the_self_test_compares_the_status_and_uses_the_baseline(spiky):
    model = enose_host.train(spiky)
    vector = model.vectors[0]
    for changed in (
        {"expect": vector["expect"] | {"status": "other"}},
        {"baseline": vector["baseline"] * 0.7},
    ):
        with pytest.raises(EnoseError, match="wrong answer"):
            model.runner().check([vector | changed])
