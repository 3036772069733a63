"""Exposures that would spoil a model: those cut short, and sittings in other units."""

from dataclasses import replace

import numpy as np
import pytest

import enose_host
from enose.errors import EnoseError
from enose_host.data import dataset
from support import smells

WHOLE = smells.exposures(3, baseline=10)


def changed(recordings, change):
    return [replace(one, values=change(one.values), sitting="other") for one in recordings]


@pytest.mark.parametrize("others", [WHOLE, WHOLE[3:4]], ids=["with repeats", "with one other class"])
@pytest.mark.parametrize("sitting", ["day", "another"])
def test_an_exposure_that_was_cut_short_is_left_out_with_a_note(others, sitting):
    cut = replace(WHOLE[0].take(slice(13)), source="cut.csv", sitting=sitting)
    found = dataset.load([[*others, cut]])
    assert len(found.recordings) == len(others) and "left out, as cut short: cut.csv" in found.notes


def test_a_short_exposure_that_was_finished_stays_and_so_does_a_class_of_short_files():
    short = WHOLE[0].take(slice(40))
    finished = replace(short, phase=np.r_[short.phase[:-5], ["purge"] * 5])
    assert len(dataset.load([[*WHOLE, finished]]).recordings) == len(WHOLE) + 1
    mixed = [one.take(slice(6)) if one.label == "mint" else one for one in smells.exposures(3)]
    assert len(dataset.load([mixed]).recordings) == len(mixed)


@pytest.mark.parametrize(
    ("days", "change", "said"),
    [
        (WHOLE, lambda volts: 100 / volts, "opposite directions"),
        (smells.exposures(3), lambda volts: 10 / volts, "opposite directions"),
        ([one.take(slice(-1, None)) for one in WHOLE], lambda volts: 10 / volts, "read high in one"),
        (WHOLE, lambda kilohms: 1000 * kilohms, "over 100 times"),
    ],
)
@pytest.mark.parametrize("action", [enose_host.train, enose_host.evaluate])
def test_sittings_in_other_units_are_refused(days, change, said, action):
    with pytest.raises(EnoseError, match=f"day and other seem to be in different units.*{said}"):
        action(days, changed(days, change))


@pytest.mark.parametrize("change", [lambda one: one * [8, 0.2, 3, 5], lambda one: one + 30])
def test_another_device_is_not_another_unit(change):
    assert enose_host.train(WHOLE, changed(WHOLE, change)).about()["sittings"] == 2
