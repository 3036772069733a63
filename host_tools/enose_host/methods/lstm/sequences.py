"""What the LSTM recipes share: the network's settings, its size, and its bounds for unknown smells."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from enose.errors import EnoseError
from enose.model.stages import build
from enose_host.data.recording import Array, Recording
from enose_host.training.job import Draft, Job, RecipeSettings
from enose_host.training.packing import pack
from enose_host.training.vectors import VECTOR_VALUES, VECTORS

LEAST_WEIGHT = 0.25  # the share of a window that a network is trained to judge from
SHRINK = 0.85
MIN_UNITS = 4
ABOUT_BYTES = 1200  # room for provenance, and for the test vectors' part of the header

Units = Annotated[int, Field(ge=1, le=4096)]


class NetworkSettings(RecipeSettings):
    lstm_units: list[Units] = Field(min_length=1, max_length=8)
    bidirectional: bool
    pool: Literal["last", "mean"]
    dense_units: list[Units] = Field(max_length=8)
    dropout: float = Field(ge=0, lt=1)
    epochs: int = Field(ge=1)
    min_steps: int = Field(ge=1)
    max_steps: int = Field(ge=1)
    learning_rate: float = Field(gt=0, le=1)
    threshold: float = Field(ge=0, le=1)
    reach: float = Field(gt=0)

    def steps(self, batches_an_epoch: float) -> int:
        return min(max(round(self.epochs * batches_an_epoch), self.min_steps), self.max_steps)


def draft(
    recordings: Sequence[Recording],
    front: Draft,
    sequences: Sequence[Array],
    window: int,
    settings: NetworkSettings,
    job: Job,
    jitter: Any = 0.0,
) -> Draft:
    """Adds a network to `front`, whose stages turned the recordings into `sequences`."""
    from enose_host.methods.lstm import networks

    labels, classes = np.unique([str(recording.label) for recording in recordings], return_inverse=True)
    front = replace(front, labels=labels.tolist())
    if job.budget_bytes:
        settings = _within_budget(recordings[0], front, sequences[0].shape[1], window, settings, job)
    network = networks.fit_lstm(sequences, classes, window, settings, job, jitter)
    *layers, head = networks.stages(network, window)
    summaries = np.array([_summary(layers, sequence) for sequence in sequences])
    head |= bounds(summaries, classes, settings)
    about = {"lstm_units": settings.lstm_units, "dense_units": settings.dense_units, "window_rows": window}
    return replace(front, stages=[*front.stages, *layers, head], about=about)


def _summary(layers: list[dict[str, Any]], rows: Array) -> Array:
    """The weighted mean of a sequence's windows, as the `network` stage takes it."""
    for layer in layers:
        stage = build(layer)
        stage.start()
        rows = np.vstack([part for part in (stage.step(rows), stage.flush()) if part is not None])
    return np.average(rows[:, :-1], axis=0, weights=rows[:, -1])


def bounds(summaries: Array, classes: Array, settings: NetworkSettings) -> dict[str, Any]:
    """What the `network` stage needs to say undecided or unknown."""
    centres = np.array([summaries[classes == index].mean(axis=0) for index in range(classes.max() + 1)])
    away = summaries - centres[classes]
    # Training recordings huddle closer than new ones will, so a part of the spread between classes is added.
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
        "least_weight": LEAST_WEIGHT,
    }


def _within_budget(
    first: Recording, front: Draft, inputs: int, window: int, wanted: NetworkSettings, job: Job
) -> NetworkSettings:
    """The widest network of this shape that the board has room for, found before any training."""
    from enose_host.methods.lstm import networks

    whole = front.stages[0]["kind"] == "scan"  # its test vector is a whole scan
    vector_bytes = 4 * (first.exposure.size if whole else VECTORS * (VECTOR_VALUES + 3 * len(first.channels)))
    settings, classes = wanted, np.arange(len(front.labels))
    while True:
        *layers, head = networks.stages(networks.LstmNetwork(inputs, len(classes), settings), window)
        head |= bounds(np.zeros((len(classes), len(head["layers"][0]["weights"]) - 1)), classes, settings)
        model = pack(replace(front, stages=[*front.stages, *layers, head]), first.channels)
        size = len(model.data) + vector_bytes + ABOUT_BYTES
        if size <= (job.budget_bytes or size):
            break
        if max(settings.lstm_units + settings.dense_units) <= MIN_UNITS:
            raise EnoseError(
                f"even the narrowest network takes {size:,} bytes, and the board has room for "
                f"{job.budget_bytes:,}. Use fewer channels or classes, or a larger board"
            )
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
