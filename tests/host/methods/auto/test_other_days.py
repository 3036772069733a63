"""The default recipe on simulated sensors that drift, spike or cross zero."""

from dataclasses import replace

import numpy as np
import pytest

from enose_host.data.prediction import Judge
from enose_host.data.recording import Recording
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train

CHANNELS = tuple(f"s{n}" for n in range(8))
SIZES = np.random.default_rng(0).uniform(0.5, 4, (12, 8))
TRAINED, UNTRAINED = range(6), range(6, 12)


def sitting(labels, each, day):
    """Resistances that follow a power law, with gains that move by 10% from day to day."""
    rng = np.random.default_rng(day)
    gains, rise = 1e4 * rng.lognormal(0, 0.1, 8), 1 - np.exp(-np.arange(40)[:, None] / 8)
    recordings = []
    for label in np.repeat(labels, each):
        gas = rise * SIZES[label] * rng.lognormal(0, 0.1) * rng.lognormal(0, 0.02, 8)
        values = gains * rng.lognormal(0, 0.01, 8) * (1 + gas) ** -0.6 * rng.lognormal(0, 0.003, gas.shape)
        recordings.append(Recording(str(label), CHANNELS, values, f"c{label}"))
    return recordings


def later(labels):
    return [one for day in range(1, 6) for one in sitting(labels, 1, day)]


def verdicts(training, test, key="label"):
    judge = Judge(train(training, recipes.load("auto"), Job()))
    return np.array([judge(one)[key] for one in test])


def right(training, test, key="label"):
    return np.mean(verdicts(training, test, key) == [one.label for one in test])


def test_one_sitting_names_its_smells_on_later_days_and_no_others():
    training = sitting(TRAINED, 6, 0)
    assert right(training, later(TRAINED)) >= 0.9
    strangers = later(UNTRAINED) + sitting(UNTRAINED, 3, 0)
    assert np.mean(verdicts(training, strangers, "status") == "decided") <= 0.1


@pytest.mark.parametrize("each", [1, 2])
def test_too_few_recordings_to_validate_still_use_shape(each):
    assert right(sitting(TRAINED, each, 0), later(TRAINED), "best") >= 0.95


def test_spikes_are_filtered_out_where_training_has_them():
    def spiked(recordings):
        rng = np.random.default_rng(len(recordings))
        factors = (rng.choice([1, 0, 40], one.values.shape, p=[0.994, 0.003, 0.003]) for one in recordings)
        return [replace(one, values=one.values * next(factors)) for one in recordings]

    assert right(spiked(sitting(TRAINED, 6, 0)), spiked(later(TRAINED)), "best") >= 0.95


def test_channels_that_cross_zero_are_not_bent_by_the_logarithm():
    def centred(recordings):
        return [replace(one, values=np.log(one.values / 5500)) for one in recordings]

    assert right(centred(sitting(TRAINED, 6, 0)), centred(later(TRAINED)), "best") >= 0.95
