import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.model.stages import build
from enose_host.methods.paper_knn.neighbours import knn_stage


def started(spec):
    stage = build(spec)
    stage.start()
    return stage


@given(
    st.integers(0, 10**6),
    st.integers(1, 400),
    st.integers(1, 8),
    st.integers(1, 5),
    st.sampled_from([2, 50, 32000]),
    st.sampled_from([2, 8, 64]),
)
def test_the_tree_agrees_with_brute_force(seed, rows, dimensions, k, span, leaf_rows):
    rng = np.random.default_rng(seed)
    spec = knn_stage(rng.integers(-span, span, (rows, dimensions)), np.zeros(rows, int), k, leaf_rows)
    knn = started(spec)
    for query in [*rng.uniform(-2 * span, 2 * span, (5, dimensions)), spec["table"][0].astype(float)]:
        squares = ((spec["table"] - query) ** 2).sum(axis=1)
        found = knn.nearest(query)
        assert np.allclose([square for square, _ in found], np.sort(squares)[:k])
        assert np.allclose([squares[index] for _, index in found], np.sort(squares)[:k])


@pytest.mark.parametrize(("classes", "winner"), [([2, 0, 1], 2), ([2, 1, 1], 1)])
def test_the_majority_wins_and_a_tie_goes_to_the_nearest(classes, winner):
    knn = started(knn_stage(np.array([[1], [2], [6]]), np.array(classes), 3))
    assert knn.step(np.array([[0.0]])).tolist() == [[winner, 3]]


def voted(votes):
    vote = started({"kind": "vote", "min_blocks": 5, "threshold": 0.8})
    vote.step(np.array(votes, float))
    result = vote.result([0, 1], "")
    return result["status"], result["best"], result["confidence"]


def test_votes_weigh_the_inverse_of_distance():
    assert voted([[0, 30], [0, 30], [1, 10]]) == ("undecided", 1, pytest.approx(0.6))


def test_five_blocks_at_eighty_percent_decide_and_stop():
    assert voted([[1, 7]] * 4)[0] == "undecided"
    assert voted([[1, 7]] * 4 + [[0, 7]] + [[0, 1]] * 9) == ("decided", 1, pytest.approx(0.8))


def test_a_distance_of_zero_is_ordinary():
    assert voted([[0, 100], [1, 0]]) == ("undecided", 1, pytest.approx(200 / 201, abs=1e-4))


def test_the_baseline_is_the_mean_of_its_last_rows():
    stage = started({"kind": "baseline", "rows": 3})
    assert stage.step(np.array([[5.0]])).tolist() == [[5]]
    for rows in ([[100.0], [100.0], [1.0]], [[2.0], [3.0]]):
        stage.baseline(np.array(rows))
    assert stage.step(np.array([[5.0]])).tolist() == [[3]]
