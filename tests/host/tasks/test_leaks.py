"""Each leak control fires on its own leak, and stays quiet on sound data."""

from dataclasses import replace

import numpy as np
import pytest

from enose_host.data import folds
from enose_host.data.recording import Recording
from enose_host.tasks.classifier import leaks

CHANNELS = ("a", "b", "c", "d")
LABELS = ["mint", "clove", "tea"] * 12


def made(blocks, labels=LABELS, **fields):
    pairs = enumerate(zip(blocks, labels, strict=True))
    return [Recording(f"{n}.csv", CHANNELS, block, label, **fields) for n, (block, label) in pairs]


def sound(rows=20, seed=0):
    rng = np.random.default_rng(seed)
    levels = {label: rng.uniform(100, 400, 4) for label in LABELS[:3]}
    return made([levels[label] * rng.normal(1, 0.03) + rng.normal(0, 3, (rows, 4)) for label in LABELS])


def fires(control, recordings, *seed):
    found = control(recordings, folds.choose(recordings, 0).folds, *seed)
    assert bool(leaks.warnings([found])) == found.leaks == str(found).endswith("LEAK")
    return found.leaks


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize("noise", [0.01, 1])
def test_near_copies_with_meaningless_labels(rows, noise):
    rng = np.random.default_rng(0)
    originals = rng.normal(300, 30, (12, 1, 4)) + rng.normal(0, 1, (12, rows, 4))
    blocks = [one + rng.normal(0, noise, one.shape) for one in [*originals] * 3]
    assert fires(leaks.copies, made(blocks))


def test_copies_of_one_recording_for_each_class_and_overlapping_cuts():
    rng = np.random.default_rng(0)
    logs = [one.values for one in sound(rows=100)[:3]]
    assert fires(leaks.copies, made([log + rng.normal(0, 0.1, log.shape) for log in logs * 12]))
    assert fires(leaks.copies, made([log[5 * n : 5 * n + 20] for n in range(12) for log in logs]))


@pytest.mark.parametrize("rows", [1, 20])
def test_sound_data_has_no_copies_and_no_giveaway(rows):
    assert not any(fires(leaks.copies, sound(rows, seed)) for seed in range(5))
    assert not fires(leaks.one_column, sound(rows), 0)


def test_classes_in_blocks_of_time_but_not_in_turns():
    def timed(recordings):
        return [replace(one, time_s=1.7e9 + 60 * n + np.arange(20)) for n, one in enumerate(recordings)]

    assert fires(leaks.time_alone, timed(sorted(sound(), key=lambda one: one.label)))
    assert not fires(leaks.time_alone, timed(sound()))


def test_stages_that_follow_the_time_since_each_log_began():
    days = [
        replace(
            one,
            source=f"{n // 3}.csv#{n % 3}",
            sitting=str(n // 3),
            time_s=1e5 * (n // 3) + 600 * (n % 3) + np.arange(20),
        )
        for n, one in enumerate(sound())
    ]
    assert fires(leaks.time_alone, days)


@pytest.mark.parametrize("drift", [0, 1])
def test_a_sorted_table_leaks_only_if_its_readings_follow_its_order(drift):
    values = np.random.default_rng(0).normal(0, 1, (36, 1, 4)) + drift * np.arange(36)[:, None, None]
    rows = [
        replace(one, source=f"x.csv#{n}")
        for n, one in enumerate(made(values, sorted(LABELS), row_is_sample=True))
    ]
    assert fires(leaks.time_alone, rows) == bool(drift)


def test_one_column_that_gives_the_label_away():
    blocks = np.random.default_rng(0).normal(300, 3, (36, 20, 4))
    blocks[:, :, 2] += 50 * (np.arange(36) % 3)[:, None]
    found = leaks.one_column(made(blocks), folds.choose(made(blocks), 0).folds, 0)
    assert found.leaks and "--ignore c" in leaks.warnings([found])[0]
