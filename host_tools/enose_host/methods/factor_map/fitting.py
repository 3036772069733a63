"""Choosing p and the windows, within a board's budget."""

from dataclasses import dataclass, replace

import numpy as np

from enose.errors import EnoseError
from enose_host.data.recording import Array, Recording
from enose_host.methods.factor_map.settings import Settings
from enose_host.methods.factor_map.traces import Traces, fit_traces
from enose_host.methods.factor_map.windows import MIN_SITTINGS, Fitter, Window, make_folds
from enose_host.training.job import Draft, Job
from enose_host.training.packing import pack
from enose_host.training.vectors import VECTOR_VALUES, VECTORS

SHORTER = (0.7, 0.45, 0.25)  # windows for exposures that end early, as shares of the full one
MIN_SHORT_BINS = 3
TOLERANCE = 0.03  # a smaller p wins when its loss is within this share of the lowest
NEGLIGIBLE_LOSS = 0.003
SIMPLER = ({"repeats": 1}, {"repeats": 1, "shrinkage": 1})  # settings that make a smaller model
PROVENANCE_BYTES = 1100  # with the test vectors' part of the header


@dataclass(frozen=True)
class Fitted:
    labels: list[str]
    classes: Array
    traces: Traces
    folds: list[Array]
    tried: list[Window]  # the full window at each p
    windows: list[Window]  # those kept, the longest first
    min_share: float

    def draft(self) -> Draft:
        odds = {"kind": "odds", "windows": [one.spec for one in self.windows], "min_share": self.min_share}
        chosen = self.windows[0]
        about = {
            "factors": chosen.profiles.shape[1],
            "aligned": self.traces.stage["weights"] is not None,
            "window_rows": [self.rows(one) for one in self.windows],
            "validation_accuracy": chosen.accuracy and round(chosen.accuracy, 3),
        }
        return Draft([self.traces.stage, odds], self.labels, self.traces.has_baseline, about=about)

    def rows(self, window: Window) -> int:
        return (len(window.profiles) - self.traces.has_baseline) * self.traces.stage["width"]


def fit_maps(recordings: list[Recording], settings: Settings, job: Job) -> Fitted:
    labels, classes = np.unique([str(recording.label) for recording in recordings], return_inverse=True)
    traces = fit_traces(recordings, classes, settings, job)
    folds = make_folds(classes, [recording.sitting for recording in recordings], job.seed)
    if not folds:
        job.say(
            "no class has a second recording, so how far repeats may differ is guessed: record three or more"
        )
    if len(labels) == 1 and len({recording.sitting for recording in recordings}) < MIN_SITTINGS:
        job.say(f"another day may differ from this reference: give {MIN_SITTINGS} days, each as its own DATA")
    fitter, bins = Fitter(traces, classes, folds, settings), traces.stage["bins"]
    choices = sorted({min(factors, bins - 1) for factors in settings.factors})
    tried = []
    for done, factors in enumerate(choices):
        job.progress("Validating factors", done, len(choices))
        tried.append(fitter.window(bins, factors))
    best = _best(tried)
    lengths = sorted({round(share * bins) for share in SHORTER}, reverse=True)
    shorter = [fitter.window(n, best.profiles.shape[1]) for n in lengths if n >= MIN_SHORT_BINS]
    fitted = Fitted(labels.tolist(), classes, traces, folds, tried, [best, *shorter], settings.min_share)
    return _within_budget(fitted, fitter, recordings[0].channels, job) if job.budget_bytes else fitted


def _best(windows: list[Window]) -> Window:
    lowest = min(window.loss for window in windows)
    return next(window for window in windows if window.loss <= lowest * (1 + TOLERANCE) + NEGLIGIBLE_LOSS)


def _within_budget(fitted: Fitted, fitter: Fitter, channels: tuple[str, ...], job: Job) -> Fitted:
    """Give up the shortest windows first, and then factors, repeats or the covariance: what costs least."""
    vectors = 4 * VECTORS * (max(VECTOR_VALUES, 2 * len(channels)) + len(channels))

    def needed(windows: list[Window]) -> int:
        return PROVENANCE_BYTES + vectors + len(pack(replace(fitted, windows=windows).draft(), channels).data)

    budget, wanted = job.budget_bytes or 0, fitted.windows
    for count in range(len(wanted), 0, -1):
        if needed(wanted[:count]) <= budget:
            if count < len(wanted):
                rows = fitted.rows(wanted[count - 1])
                job.say(f"to fit the board, exposures much shorter than {rows} rows are left undecided")
            return replace(fitted, windows=wanted[:count])
    bins = len(wanted[0].profiles)
    fitters = [replace(fitter, settings=fitter.settings.model_copy(update=less)) for less in SIMPLER]
    plain = [each.window(bins, one.profiles.shape[1]) for each in fitters for one in fitted.tried]
    small = [one for one in plain + fitted.tried if needed([one]) <= budget]
    if not small:
        least = min(needed([one]) for one in plain)
        raise EnoseError(
            f"the smallest factor map of these recordings takes {least:,} bytes, and the board has room "
            f"for {budget:,}. Use fewer channels or classes, or a larger board"
        )
    best = _best(small)
    cost = (
        f": held-out accuracy goes from {wanted[0].accuracy:.0%} to {best.accuracy:.0%}"
        if best.accuracy
        else ""
    )
    job.say(f"to fit the board, the maps are simplified and short exposures are left undecided{cost}")
    return replace(fitted, windows=[best])
