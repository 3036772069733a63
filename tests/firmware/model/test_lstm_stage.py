"""The `lstm` and `network` stages against PyTorch."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from enose.model.stages import build
from enose_host.methods.lstm import networks
from enose_host.tasks.classifier import KIND
from enose_host.training.job import Draft
from enose_host.training.packing import pack
from support import scans

units = st.integers(1, 12)
SHAPES = st.fixed_dictionaries(
    {
        "lstm_units": st.lists(units, min_size=1, max_size=3),
        "dense_units": st.lists(units, max_size=2),
        "bidirectional": st.booleans(),
        "pool": st.sampled_from(["last", "mean"]),
    }
)


def random_network(inputs, recipe="lstm", gain=3, **shape):
    """Larger weights than PyTorch starts with, so that the gates saturate as trained ones do."""
    torch.manual_seed(0)
    network = networks.LstmNetwork(inputs, 4, scans.recipe(recipe, **shape).settings).eval()
    for weights in network.parameters():
        weights.data *= gain
    return network


def logits(network, rows, window, chunk=1000, quantised=False):
    """A row a window, from stages that have been through a model file."""
    specs = pack(Draft(KIND, networks.stages(network, window, quantised), list("abcd")), ["x"]).stages
    *layers, head = map(build, specs)
    for layer in layers:
        layer.start()
        parts = [layer.step(rows[at : at + chunk]) for at in range(0, len(rows), chunk)] + [layer.flush()]
        rows = np.vstack([part for part in parts if part is not None])
    return np.array([head.scores(row[:-1]) for row in rows])


@settings(max_examples=40)
@given(SHAPES, units, st.integers(1, 30), st.integers(1, 30), st.integers(1, 30))
def test_any_shape_matches_pytorch_in_any_windows_and_chunks(shape, inputs, count, window, chunk):
    network, rows = random_network(inputs, **shape), np.random.default_rng(0).normal(size=(count, inputs))
    expected = [networks.predict(network, rows[None, at : at + window])[0] for at in range(0, count, window)]
    assert np.abs(logits(network, rows, window, chunk) - expected).max() < 1e-4


@pytest.mark.parametrize(
    ("recipe", "count", "inputs"), [("dms-lstm", 30, 180), ("dms-lstm-small", 30, 180), ("lstm", 100, 12)]
)
def test_the_presets_match_pytorch_and_int8_stays_close(recipe, count, inputs):
    network, rows = random_network(inputs, recipe, 2), np.random.default_rng(0).normal(size=(count, inputs))
    expected = networks.predict(network, rows[None])
    assert np.abs(logits(network, rows, count) - expected).max() < 1e-4
    assert 0 < np.abs(logits(network, rows, count, quantised=True) - expected).max() < 0.05 * np.ptp(expected)


def test_dms_lstm_is_the_papers_network():
    *layers, head = networks.stages(random_network(100, "dms-lstm"), 20)
    shapes = [[one["weights"].shape for one in layer["directions"]] for layer in layers]
    assert shapes == [[(100 + 8 + 1, 4 * 8)] * 2, [(16 + 256 + 1, 4 * 256)] * 2]
    assert [layer["weights"].shape for layer in head["layers"]] == [(513, 700), (701, 500), (501, 4)]


def test_huge_inputs_saturate_without_overflow():
    with np.errstate(over="raise", invalid="raise"):
        assert np.isfinite(logits(random_network(3), np.full((5, 3), -1e30), 5)).all()
