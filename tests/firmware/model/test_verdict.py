"""The rule that gives a name, a shortlist or unknown."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.model.stages.verdict import NEVER, VerdictStage

LABELS = ["gin", "rum", "tea", "vodka"]


def verdict(chances, excess=-1.0, sure=0.5, withheld="", **spec):
    stage = VerdictStage(spec)
    stage.evidence = np.array(chances), excess, sure
    return stage.result(LABELS, withheld)


def test_a_familiar_smell_with_a_clear_lead_is_named():
    assert verdict([0.02, 0.01, 0.96, 0.01]) == {
        "status": "decided",
        "label": "tea",
        "best": "tea",
        "confidence": 0.96,
        "candidates": ["tea"],
        "reason": None,
    }


@pytest.mark.parametrize(
    ("chances", "options", "candidates", "reason"),
    [
        ([0.33, 0.52, 0.01, 0.14], {}, ["rum", "gin", "vodka"], "more than one class"),
        ([0.95, 0.01, 0.01, 0.03], {"excess": 0.3}, ["gin", "vodka"], "drifted"),
        ([0.95, 0.01, 0.01, 0.03], {"excess": 9.0}, [], "like no trained class"),
        ([0.95, 0.01, 0.01, 0.03], {"excess": 9.0, "sure": NEVER}, ["gin", "vodka"], "too little"),
        ([0.88, 0.01, 0.01, 0.1], {"alike": [[0, 1], [1, 2]]}, ["gin", "vodka", "rum"], "apart"),
        ([0.95, 0.01, 0.01, 0.03], {"withheld": "No baseline."}, ["gin", "vodka"], "No baseline."),
    ],
)
def test_any_other_answer_has_its_reason(chances, options, candidates, reason):
    result = verdict(chances, **options)
    assert result["label"] is None and result["candidates"] == candidates and reason in result["reason"]
    assert result["status"] == ("undecided" if candidates else "unknown")


@given(st.lists(st.floats(1e-6, 1), min_size=4, max_size=4), st.floats(-2, 2), st.floats(0, 1))
def test_the_fields_always_agree(odds, excess, sure):
    result = verdict(np.divide(odds, sum(odds)), excess, sure)
    assert result["best"] == LABELS[np.argmax(np.divide(odds, sum(odds)))]
    assert result["candidates"][:1] == ([] if result["status"] == "unknown" else [result["best"]])
    assert (result["label"] is None) == bool(result["reason"]) == (len(result["candidates"]) != 1)
    assert excess <= 0 or (result["label"] is None and result["confidence"] <= 0.75)
