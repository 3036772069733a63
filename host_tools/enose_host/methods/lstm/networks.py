"""Fitting networks with PyTorch, and turning an LSTM network into firmware stages."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.lstm.settings import NetworkSettings
from enose_host.training.job import Job

BATCH = 32
LEAST_WEIGHT = 0.25  # the least share of a window that a network is trained to judge from


class LstmNetwork(nn.Module):
    """(batch, rows, inputs) to logits: LSTM layers, one summary of each sequence, then dense layers."""

    def __init__(self, inputs: int, classes: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.pool = settings.pool
        ways = 1 + settings.bidirectional
        widths = [inputs] + [ways * units for units in settings.lstm_units]
        self.layers: Any = nn.ModuleList(
            nn.LSTM(width, units, batch_first=True, bidirectional=settings.bidirectional)
            for width, units in zip(widths, settings.lstm_units, strict=False)
        )
        summary = widths[-1] + (widths[-2] if self.pool == "mean" else 0)
        self.dense = dense([summary, *settings.dense_units, classes], settings.dropout)

    def summary(self, rows: torch.Tensor) -> torch.Tensor:
        for layer in self.layers:
            given = rows
            rows, (last, _) = layer(given)
        return torch.cat([given.mean(1), rows.mean(1)] if self.pool == "mean" else list(last), dim=1)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.dense(self.summary(rows))


def dense(widths: Sequence[int], dropout: float, normalised: bool = False) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in zip(widths[:-2], widths[1:-1], strict=True):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]
        if normalised:
            layers.append(nn.BatchNorm1d(outputs))
    return nn.Sequential(*layers, nn.Linear(widths[-2], widths[-1]))


@torch.random.fork_rng([])  # the caller's random numbers are left as they were
def fit(
    make: Callable[[], nn.Module],
    batch: Callable[[], tuple[Array, Array]],
    steps: int,
    learning_rate: float,
    job: Job,
) -> Any:
    """Adam for a fixed number of steps, so that nothing is held back from few recordings to stop it early."""
    torch.manual_seed(job.seed)
    network = make()
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=0.05, fused=True)
    for step in range(steps):
        job.progress("Training the network", step, steps)
        warm, cool = min(1, 10 * (step + 1) / steps), (1 + math.cos(math.pi * step / steps)) / 2
        optimiser.param_groups[0]["lr"] = learning_rate * warm * cool
        inputs, classes = batch()
        logits = network(torch.as_tensor(inputs, dtype=torch.float32))
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, torch.as_tensor(classes), label_smoothing=0.02).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
    return network.eval()


def predict(network: nn.Module, inputs: Array) -> Array:
    with torch.inference_mode():
        return network(torch.as_tensor(inputs, dtype=torch.float32)).numpy()


def fit_lstm(
    sequences: Sequence[Array],
    classes: Array,
    window: int,
    settings: NetworkSettings,
    job: Job,
    jitter: Array | float = 0.0,
) -> LstmNetwork:
    """Learns from random stretches of up to `window` rows, each class as often.

    Each stretch is shifted by a random offset of deviation `jitter` (one number, or one for each input), as
    drift would.
    """
    rng = np.random.default_rng(job.seed)
    lengths = np.array([len(sequence) for sequence in sequences])
    least = math.ceil(window * LEAST_WEIGHT) if (lengths != window).any() else window
    inputs = sequences[0].shape[1]

    def batch() -> tuple[Array, Array]:
        rows = window if rng.random() < 0.75 else rng.integers(least, window + 1)
        fits = np.flatnonzero(lengths >= rows)
        odds = 1 / np.bincount(classes[fits])[classes[fits]]
        chosen = rng.choice(fits, BATCH, p=odds / odds.sum())
        starts = rng.integers(lengths[chosen] - rows + 1)
        stretches = np.array([sequences[i][at : at + rows] for i, at in zip(chosen, starts, strict=True)])
        return stretches + jitter * rng.standard_normal((BATCH, 1, inputs)), classes[chosen]

    def make() -> LstmNetwork:
        return LstmNetwork(inputs, int(classes.max()) + 1, settings)

    return fit(make, batch, settings.steps(lengths.sum() / window / BATCH), settings.learning_rate, job)


def stages(network: LstmNetwork, window: int, quantised: bool = True) -> list[Table]:
    """An `lstm` stage for each layer, then the weights of the `dense` stage."""
    found: list[Table] = []
    for layer in network.layers:
        directions = [_matrix(_gates(*weights), quantised) for weights in layer.all_weights]
        found.append({"kind": "lstm", "window": window, "output": "rows", "directions": directions})
    found[-1]["output"] = network.pool
    linear = [layer for layer in network.dense if isinstance(layer, nn.Linear)]
    layers = [_matrix(torch.vstack([layer.weight.T, layer.bias]), quantised) for layer in linear]
    return [*found, {"kind": "dense", "layers": layers}]


@torch.random.fork_rng([])
def untrained_stages(inputs: int, classes: int, window: int, settings: NetworkSettings) -> list[Table]:
    return stages(LstmNetwork(inputs, classes, settings), window)


def _gates(
    inputs: torch.Tensor, units: torch.Tensor, bias: torch.Tensor, other_bias: torch.Tensor
) -> torch.Tensor:
    """The weights in the stage's order of gates, with the sigmoid gates halved."""
    add, keep, cell, show = torch.vstack([inputs.T, units.T, bias + other_bias]).chunk(4, dim=1)
    return torch.hstack([show / 2, add / 2, keep / 2, cell])


def _matrix(weights: torch.Tensor, quantised: bool) -> dict[str, Array]:
    """The weights as int8, with a scale for each column."""
    values = weights.detach().numpy()
    if not quantised:
        return {"weights": values, "scale": np.ones(values.shape[1])}
    scale = np.maximum(np.abs(values).max(axis=0), 1e-12) / 127
    return {"weights": np.round(values / scale).astype(np.int8), "scale": scale}
