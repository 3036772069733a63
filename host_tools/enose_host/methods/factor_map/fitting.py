"""Choosing p and the windows, within a board's budget."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from enose_host.data.recording import Array, Recording
from enose_host.methods.factor_map.settings import Settings
from enose_host.methods.factor_map.traces import Traces, fit_traces
from enose_host.methods.factor_map.windows import MIN_SITTINGS, Fitter, Window, make_folds
from enose_host.tasks.classifier import KIND, alike
from enose_host.tasks.classifier.labels import classes_of, with_baselines
from enose_host.training.job import Draft, Job
from enose_host.training.packing import stage_bytes

SHORTER = (0.7, 0.45, 0.25)  # windows for exposures that end early, as shares of the full one
MIN_SHORT_BINS = 3
TOLERANCE = 0.03  # a smaller p wins when its loss is within this share of the lowest
NEGLIGIBLE_LOSS = 0.003
SIMPLER = ({"repeats": 1}, {"repeats": 1, "shrinkage": 1})  # settings that make a smaller model
MIN_NUMBERED = 3


@dataclass(frozen=True)
class FactorMaps:
    labels: list[str]
    classes: Array
    traces: Traces
    folds: list[Array]
    tried: list[Window]  # the full window at each p
    windows: list[Window]  # those kept, the longest first
    min_share: float

    def draft(self) -> Draft:
        odds = {
            "kind": "posterior_odds",
            "windows": [one.spec for one in self.windows],
            "min_share": self.min_share,
            "alike": self.windows[0].confused,
        }
        chosen = self.windows[0]
        about = {
            "factors": chosen.profiles.shape[1],
            "aligned": self.traces.stage["weights"] is not None,
            "window_rows": [self.rows(one) for one in self.windows],
            "validation_accuracy": chosen.accuracy and round(chosen.accuracy, 3),
        }
        return Draft(KIND, [self.traces.stage, odds], self.labels, self.traces.has_baseline, about=about)

    def rows(self, window: Window) -> int:
        return (len(window.profiles) - self.traces.has_baseline) * self.traces.stage["width"]


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    fitted = fit_maps(_numbered_as_one(recordings, job), settings, job)
    alike.report(job, fitted.labels, fitted.windows[0].confused)
    return fitted.draft()


def _numbered_as_one(recordings: list[Recording], job: Job) -> list[Recording]:
    """One folder of run1.csv, run2.csv and so on holds repeats of one reference, not many classes."""
    paths = [Path(one.source).absolute() for one in recordings]
    patterns = {(path.parent, re.sub(r"\d+", "", path.name)) for path in paths}
    by_name = all(one.label == path.stem for one, path in zip(recordings, paths, strict=True))
    if len(set(paths)) < MIN_NUMBERED or len(patterns) > 1 or not by_name:
        return recordings
    label = paths[0].parent.resolve().name
    job.say(
        f"the files' names differ only in number, so they count as repeats of one reference, '{label}'. "
        "If they are different smells, give each its own folder"
    )
    return [replace(one, label=label) for one in recordings]


def fit_maps(recordings: list[Recording], settings: Settings, job: Job) -> FactorMaps:
    recordings, relative = with_baselines(recordings, job, settings.baseline_rows > 0)
    labels, classes = classes_of(recordings)
    traces = fit_traces(recordings, classes, relative, settings)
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
    fitted = FactorMaps(labels, classes, traces, folds, tried, [best, *shorter], settings.min_share)
    return _within_budget(fitted, fitter, job) if job.budget_bytes else fitted


def _best(windows: list[Window]) -> Window:
    lowest = min(window.loss for window in windows)
    return next(window for window in windows if window.loss <= lowest * (1 + TOLERANCE) + NEGLIGIBLE_LOSS)


def _within_budget(fitted: FactorMaps, fitter: Fitter, job: Job) -> FactorMaps:
    """Give up the shortest windows first. Then give up factors, repeats or the covariance, by least cost."""

    def needed(windows: list[Window]) -> int:
        return stage_bytes(replace(fitted, windows=windows).draft().stages)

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
    best = _best(small) if small else min(plain, key=lambda one: needed([one]))
    cost = (
        f": held-out accuracy goes from {wanted[0].accuracy:.0%} to {best.accuracy:.0%}"
        if best.accuracy
        else ""
    )
    job.say(f"to fit the board, the maps are simplified and short exposures are left undecided{cost}")
    return replace(fitted, windows=[best])
