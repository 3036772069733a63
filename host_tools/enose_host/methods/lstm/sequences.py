"""What the LSTM recipes share: the network's size, and its bounds for unknown smells."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from enose.model.chain import Chain
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.methods.lstm import networks, second_opinion
from enose_host.methods.lstm.settings import NetworkSettings
from enose_host.tasks.classifier.labels import classes_of
from enose_host.training.job import Draft, Job
from enose_host.training.packing import stage_bytes

SHRINK = 0.85
MIN_UNITS = 4
DIGITS_BYTES = 20  # a trained network's numbers print longer than an untrained one's


def draft(
    recordings: list[Recording],
    front: Draft,
    sequences: Sequence[Array],
    window: int,
    settings: NetworkSettings,
    job: Job,
    jitter: Array | float = 0.0,
    checked: bool = False,
) -> Draft:
    """Adds a network to `front`, whose stages turned the recordings into `sequences`.

    A network that is `checked` gets a second opinion. Its summary must begin with its mean inputs.
    """
    labels, classes = classes_of(recordings)
    front = replace(front, labels=labels)
    check = second_opinion.fit(recordings, sequences, classes, job) if checked else {}
    if job.budget_bytes:
        settings = _within_budget(front, check, sequences[0].shape[1], window, settings, job)
    network = networks.fit_lstm(sequences, classes, window, settings, job, jitter)
    *layers, head = networks.stages(network, window)
    windows = map(Chain(layers).run, sequences)  # each row is a window's summary, then its weight
    summaries = np.array([np.average(rows[:, :-1], axis=0, weights=rows[:, -1]) for rows in windows])
    head |= bounds(summaries, classes, settings) | check
    about = {"lstm_units": settings.lstm_units, "dense_units": settings.dense_units, "window_rows": window}
    return replace(front, stages=[*front.stages, *layers, head], about=about)


def bounds(summaries: Array, classes: Array, settings: NetworkSettings) -> Table:
    """What the `dense` stage needs to say undecided or unknown."""
    centres = np.array([summaries[classes == index].mean(axis=0) for index in range(classes.max() + 1)])
    away = summaries - centres[classes]
    # Training recordings lie closer together than new ones will, so some spread between classes is added.
    variance = away.var(axis=0) + summaries.var(axis=0) / 16
    spread = np.sqrt(variance + variance.mean() / 100 + 1e-12)
    distances = np.sqrt(np.mean((away / spread) ** 2, axis=1))
    # A centre made from few recordings is itself off, so new ones lie further from it.
    usual = max(1 + 2 * len(centres) / len(classes), float(np.quantile(distances, 0.9)))
    origin, step = centres.mean(axis=0), np.maximum(np.ptp(centres, axis=0), 1e-12) / 127
    return {
        "centres": np.round((centres - origin) / step).astype(np.int8),
        "origin": origin,
        "step": step,
        "spread": spread,
        "reach": settings.reach * usual,
        "threshold": settings.threshold,
        "least_weight": networks.LEAST_WEIGHT,
    }


def _within_budget(
    front: Draft, check: Table, inputs: int, window: int, wanted: NetworkSettings, job: Job
) -> NetworkSettings:
    """The widest network of this shape that the board has room for, found before any training."""
    settings, classes = wanted, np.arange(len(front.labels))
    while max(settings.lstm_units + settings.dense_units) > MIN_UNITS:
        *layers, head = networks.untrained_stages(inputs, len(classes), window, settings)
        head |= bounds(np.zeros((len(classes), len(head["layers"][0]["weights"]) - 1)), classes, settings)
        if stage_bytes([*front.stages, *layers, head | check]) + DIGITS_BYTES <= (job.budget_bytes or 0):
            break
        settings = _narrower(settings)
    if settings is not wanted:
        job.say(f"to fit the board, the layers have {settings.lstm_units + settings.dense_units} units")
    return settings


def _narrower(settings: NetworkSettings) -> NetworkSettings:
    """Only the widest layers shrink, since they hold most of the weights."""
    most = max(MIN_UNITS, int(SHRINK * max(settings.lstm_units + settings.dense_units)))
    names = ("lstm_units", "dense_units")
    return settings.model_copy(
        update={n: [min(units, most) for units in getattr(settings, n)] for n in names}
    )
