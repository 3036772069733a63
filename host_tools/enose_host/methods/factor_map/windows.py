"""Fitting and validating one window of the `posterior_odds` stage: the first so many bins of every trace."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit

from enose.model.stages.posterior_odds import loadings, log_odds
from enose.types import Table
from enose_host.data.folds import FOLDS, deal, group_numbers, hold_out
from enose_host.data.recording import Array
from enose_host.methods.factor_map import likelihood
from enose_host.methods.factor_map.decomposition import decompose
from enose_host.methods.factor_map.settings import Settings
from enose_host.methods.factor_map.traces import MIN_NOISE, Traces, noise
from enose_host.tasks.classifier import alike
from enose_host.tasks.classifier.leads import needed_share

HELD_OUT = 150  # folds are dealt again until about this many recordings have been held out
MAX_DEALS = 4
MIN_SITTINGS = 3  # with two, no fold would learn how sittings differ
MAX_DECOMPOSED = 400  # recordings; more do not move the profiles
MAX_FULL_COLUMNS = 400  # of a covariance; beyond it only the diagonal is kept
DRIFT_WEIGHT = 0.25  # in choosing p, of the loss with moved levels, which stands for another day
DECOY_CHANGES = (0.4, 0.05)  # deviations of the log of speed and of size
FACTOR_COST = 0.05  # a further factor of a lone reference must rule out this share of the decoys
UNTESTED_FACTORS = 2  # where no recording can be held out
MOST_LEAD = 100  # in log odds: the lead over a class that a fold lacks
GUESSED_SPREAD = 0.1  # of a response, between repeats


@dataclass(frozen=True)
class Window:
    spec: Table
    profiles: Array  # C, (bins, p)
    loss: float  # on held-out data: lower is better
    accuracy: float | None  # on held-out recordings, where there are any and two classes or more
    confused: alike.Pairs = field(default_factory=list)


@dataclass(frozen=True)
class Fitter:
    traces: Traces
    classes: Array
    folds: list[Array]  # each marks the recordings held out
    settings: Settings

    def window(self, bins: int, factors: int) -> Window:
        logs = self.traces.logs[:, :bins]
        responses = _responses(logs)
        profiles = _profiles(responses, min(factors, bins - 1), self.settings.molecules)
        project, levels = self._projection(profiles)
        values = np.array([loadings(trace, project) for trace in logs])
        found = likelihood.Loadings(values, _spread(logs, values, project, levels), levels)
        alone = self.classes.max() == 0
        changed = [loadings(trace, project) for trace in _decoys(logs)] if alone else _drifted(values, levels)
        densities, others, truth = self._held_out(found, changed)
        spec = self._fit(found, np.ones(len(logs), bool))
        spec["project"] = project
        spec["temper"], loss = likelihood.temper(densities, truth)
        once = densities[: len(logs)]  # later deals repeat the same recordings
        spec["prior"] = likelihood.prior(once, spec["maps"].shape[1], self.settings.false_alarms)
        if not len(truth):
            return Window(spec, profiles, float(abs(factors - UNTESTED_FACTORS)), None)
        if alone:
            belief = float(expit(spec["temper"] * (others + spec["prior"])).mean())
            return Window(spec, profiles, belief + FACTOR_COST * factors, None)
        spec["min_share"] = self._needed_share(densities * spec["temper"], truth)
        loss += DRIFT_WEIGHT * likelihood.temper(others, truth)[1]
        confused = alike.swapped(truth[: len(once)].tolist(), once.argmax(axis=1).tolist())
        return Window(spec, profiles, loss, float(np.mean(densities.argmax(axis=1) == truth)), confused)

    def _needed_share(self, densities: Array, truth: Array) -> float:
        costs = np.minimum(densities.max(axis=1, keepdims=True) - densities, MOST_LEAD)
        return needed_share(
            costs, truth, self.settings.usual_lead, self.settings.wrong, self.settings.min_share
        )

    def _projection(self, profiles: Array) -> tuple[Array, int]:
        """The matrix from a trace to N Gamma and its level, and how many columns the level takes."""
        bins = len(profiles)
        project = np.linalg.pinv(profiles, rcond=1e-3) if profiles.size else np.zeros((0, bins))
        project[:, 0] -= project.sum(axis=1)  # responses count from the start level
        if self.settings.statistic == "signed-mean" and profiles.size:
            return profiles.mean(axis=0, keepdims=True) @ project, 0
        if self.traces.has_baseline:  # the level would then only tell the day
            return project, 0
        late = np.arange(bins) >= bins * 2 // 3
        return np.vstack([project, late / late.sum()]), self.traces.logs.shape[2]

    def _fit(self, found: likelihood.Loadings, rows: Array) -> Table:
        if self.settings.statistic == "signed-mean":
            return likelihood.fit_signed_mean(found, rows, self.classes[rows])
        shrinkage = self.settings.shrinkage if found.values.shape[1] <= MAX_FULL_COLUMNS else 1
        return likelihood.fit_distance(found, rows, self.classes[rows], shrinkage, self.settings.repeats)

    def _held_out(self, found: likelihood.Loadings, changed: Any) -> tuple[Array, Array, Array]:
        """Log densities, (recordings, classes), as recorded and as changed; and the true classes."""
        densities, truth = [], []
        count = self.classes.max() + 1
        for held in self.folds:
            known = np.unique(self.classes[~held])
            spec = self._fit(found, ~held)
            for index in np.flatnonzero(held & np.isin(self.classes, known)):
                densities.append(np.full((2, count), -np.inf))
                densities[-1][:, known] = [
                    log_odds(one[index], spec, spec["maps"].size)[0] for one in (found.values, changed)
                ]
                truth.append(self.classes[index])
        both = np.reshape(densities, (-1, 2, count))
        return both[:, 0], both[:, 1], np.array(truth, int)


def make_folds(classes: Array, sittings: list[str], seed: int) -> list[Array]:
    """Whole sittings are held out where most classes recur in others; else each class is dealt evenly."""
    groups = group_numbers(sittings, FOLDS)
    if np.median([len(set(groups[classes == one])) for one in np.unique(classes)]) >= MIN_SITTINGS:
        return [groups == group for group in np.unique(groups)]
    rng, deals = np.random.default_rng(seed), np.clip(round(HELD_OUT / len(classes)), 1, MAX_DEALS)
    return [held for _ in range(deals) for held in hold_out(classes, deal(classes, FOLDS, rng), 1)]


def _responses(logs: Array) -> Array:
    """Changes from the start, scaled so that no strong sensor or recording sets the profiles alone."""
    responses = (logs - logs[:, :1])[:: 1 + len(logs) // MAX_DECOMPOSED]
    limits = 2 * np.abs(median_filter(responses, (1, 3, 1))).max(axis=1, keepdims=True)
    responses = np.clip(responses, -limits, limits)  # a glitch would otherwise take a profile for itself
    responses /= np.median(np.sqrt(np.mean(responses**2, axis=1)), axis=0) + 3 * noise(logs)
    return responses / (np.sqrt(np.mean(responses**2, axis=(1, 2), keepdims=True)) + MIN_NOISE)


def _profiles(responses: Array, factors: int, molecules: int) -> Array:
    """Each sensor enters twice, as its rise and as its fall, so that the array is non-negative."""
    if not factors:
        return np.zeros((responses.shape[1], 0))
    parts = np.maximum(np.concatenate([responses, -responses], axis=2), 0)
    return np.vstack([np.zeros(factors), decompose(parts[:, 1:], factors, molecules).profiles])


def _spread(logs: Array, values: Array, project: Array, levels: int) -> Array:
    from_noise = np.outer(np.linalg.norm(project, axis=1), noise(logs)).ravel()
    sizes = np.median(np.abs(values), axis=0)
    if levels:
        sizes[-levels:] = logs.std(axis=(0, 1))
    # A value that never moved is no surer for being seen often: the sensor is coarse.
    from_noise[np.ptp(values, axis=0) < MIN_NOISE / 100] *= np.sqrt(len(values))
    return np.hypot(from_noise, GUESSED_SPREAD * sizes)


def _drifted(values: Array, levels: int) -> Array:
    """The same smells on another day, at its worst: each has the levels of some other recording."""
    moved, first = values.copy(), values.shape[1] - levels
    moved[:, first:] = np.random.default_rng(0).permutation(values[:, first:])  # the same for every p
    return moved


def _decoys(logs: Array) -> Array:
    """Look-alikes of a lone reference, to choose p by: each sensor responds sooner or later, less or more."""
    count, bins, channels = logs.shape
    speeds, gains = np.exp(np.random.default_rng(0).normal(size=(2, count, 1, channels)).T * DECOY_CHANGES).T
    places = np.minimum(np.arange(bins)[:, None] * speeds, bins - 1)
    below, above = (np.take_along_axis(logs, end(places).astype(int), 1) for end in (np.floor, np.ceil))
    return logs[:, :1] + gains * (below + (above - below) * (places % 1) - logs[:, :1])
