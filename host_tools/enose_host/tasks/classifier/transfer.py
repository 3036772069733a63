"""Carrying a model to another device, from logs that both made of the same air at the same time."""

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from enose.errors import EnoseError
from enose.model.file import Model
from enose_host.data.recording import Array, Recording
from enose_host.tasks.classifier import KIND
from enose_host.training.train import revise

LEAST_ROWS = 30
LEAST_EXPLAINED = 0.5
RIDGES = np.logspace(-5, 2, 8)  # for each row


def transfer(model: Model, logs: list[Recording]) -> tuple[Model, str]:
    """Put a matrix before the model that turns the first log's rows into the second's, and say how well."""
    if len(logs) != 2:
        raise EnoseError(f"a transfer takes one log from each device, and these are {len(logs)} files")
    new, reference = logs
    inputs, targets = _paired(new, reference)
    cut = len(inputs) * 3 // 4
    trial = _fit(inputs[:cut], targets[:cut])
    guesses = (inputs[cut:] - trial["centre"]) @ trial["matrix"] + trial["offset"]
    spread = np.where(np.ptp(targets, axis=0) > 0, targets.std(axis=0), np.inf)
    before, after = (
        float(np.mean(((rows - targets[cut:]) / spread) ** 2)) for rows in (inputs[cut:], guesses)
    )
    if after > 1 - LEAST_EXPLAINED or np.isinf(spread).all():
        raise EnoseError(
            f"{new.source} does not follow {reference.source} closely enough for a transfer. Log both "
            "devices side by side, with their clocks set, through several smells"
        )
    record = {
        "rows": len(inputs),
        "mismatch_before": round(before**0.5, 3),
        "mismatch_after": round(after**0.5, 3),
    }
    examples = [one for one in new.exposures() if len(one.exposure)] or [
        Recording(new.source, new.channels, inputs)
    ]
    stages = [{"kind": "affine", **_fit(inputs, targets)}, *model.stages]
    return revise(model, KIND, stages, examples, {"transfer": record}), (
        f"On held-out rows, the devices differed by {before**0.5:.0%} of a channel's spread, "
        f"and now by {after**0.5:.0%}."
    )


def _paired(new: Recording, reference: Recording) -> tuple[Array, Array]:
    """Complete rows of both at the same moments: by time where both have it, and else by row."""
    if new.time_s is not None and reference.time_s is not None:
        targets = _at(new.time_s, reference.time_s, reference.values)
    elif len(new.values) == len(reference.values):
        targets = reference.values
    else:
        raise EnoseError(
            f"{new.source} has {len(new.values)} rows and {reference.source} has {len(reference.values)}: "
            "without a time column in both, they must match row for row"
        )
    whole = ~np.isnan(new.values + targets).any(axis=1)
    if whole.sum() < LEAST_ROWS:
        raise EnoseError(
            f"{new.source} and {reference.source} have {whole.sum()} complete rows at the same times, "
            f"and a transfer needs {LEAST_ROWS}"
        )
    return new.values[whole], targets[whole]


def _at(wanted_s: Array, times_s: Array, values: Array) -> Array:
    """Interpolated rows; NaN outside the log and in its gaps."""
    times_s, first = np.unique(times_s, return_index=True)
    values, times_s = values[first][~np.isnan(times_s)], times_s[~np.isnan(times_s)]
    if len(times_s) < 2:
        return np.full((len(wanted_s), values.shape[1]), np.nan)
    rows = np.column_stack([np.interp(wanted_s, times_s, column, np.nan, np.nan) for column in values.T])
    steps = np.diff(times_s)
    rows[steps[np.clip(np.searchsorted(times_s, wanted_s) - 1, 0, len(steps) - 1)] > 3 * np.median(steps)] = (
        np.nan
    )
    return rows


def _fit(inputs: Array, targets: Array) -> dict[str, Array]:
    """A gain for each channel, and as much mixing of channels as held-out stretches of the log support."""
    centre, offset, spread = inputs.mean(axis=0), targets.mean(axis=0), inputs.std(axis=0)
    scale, size = np.where(spread > 0, spread, np.inf), targets.std(axis=0) + 1e-30
    scaled, wanted = (inputs - centre) / scale, (targets - offset) / size
    gains = (scaled * wanted).mean(axis=0)
    mixing = RidgeCV(RIDGES * len(inputs), fit_intercept=False, cv=KFold(4), scoring="neg_mean_squared_error")
    mixing.fit(scaled, wanted - scaled * gains)
    matrix = (np.diag(gains) + mixing.coef_.T) / scale[:, None] * size
    return {"centre": centre, "matrix": matrix, "offset": offset}
