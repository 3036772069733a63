"""The report's sections: the maps, the table of odds, and the paper's four other methods."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator

from enose.model.stages.posterior_odds import PosteriorOdds
from enose_host.data.prediction import Judge
from enose_host.data.recording import Array, Recording
from enose_host.methods.factor_map import peers
from enose_host.methods.factor_map.fitting import FactorMaps, fit_maps
from enose_host.methods.factor_map.settings import Settings
from enose_host.tasks import page
from enose_host.tasks.interface import Findings, Trial
from enose_host.tasks.page import Section
from enose_host.tasks.plots import LINE_IN, Plot
from enose_host.training.job import Job
from enose_host.wording import listed

MAPS = "Factor maps"
MAX_COLUMNS = 8  # of the table of odds; with more classes, it shows each one's nearest rival
MAX_LEGEND = 12


@dataclass(frozen=True)
class MapFold:
    fitted: FactorMaps
    truths: Array  # these three have an entry for each held-out recording
    statuses: list[str]
    odds: list[dict[str, float]]  # log10, by label
    answers: dict[str, peers.Answer]

    def right(self, method: str) -> int:
        if method == MAPS:
            return int(np.sum(self.truths == [max(odds, key=odds.__getitem__) for odds in self.odds]))
        return int(np.sum(self.truths == np.array(self.fitted.labels)[self.answers[method].best]))

    def components(self, method: str) -> int:
        return self.fitted.windows[0].profiles.shape[1] if method == MAPS else self.answers[method].components


def analyse(trials: list[Trial], settings: Settings, job: Job) -> Findings:
    return Findings(lambda: _sections(trials, settings, job))


def _sections(trials: list[Trial], settings: Settings, job: Job) -> list[Section]:
    """The tables pool all the folds. The plots show the first."""
    folds: list[MapFold] = []
    for trial in trials:
        job.progress("Fitting PCA, SIMCA, PARAFAC and PARAFAC2", len(folds), len(trials))
        folds.append(_fold(trial, settings, job))
    return [_maps(folds[0].fitted, trials[0].training[0]), _odds(folds), _peers(folds)]


def _fold(trial: Trial, settings: Settings, job: Job) -> MapFold:
    fitted, judge, test = fit_maps(trial.training, settings, job.quiet()), Judge(trial.model), trial.test
    head, statuses, odds = cast(PosteriorOdds, judge.runner.head), [], []
    for recording in test:
        statuses.append(judge(recording)["status"])
        odds.append(dict(zip(trial.model.labels, head.odds / np.log(10), strict=True)))
    spelt = {label.casefold(): label for label in fitted.labels}
    truths = np.array([spelt.get(str(one.label).casefold(), str(one.label)) for one in test])
    return MapFold(fitted, truths, statuses, odds, peers.compare(fitted, test))


def _maps(fitted: FactorMaps, example: Recording) -> Section:
    profiles = fitted.windows[0].profiles
    if not profiles.size:
        return Section("Factor maps", [page.text("The exposures have one row, so only levels are compared.")])
    origin = "the onset" if fitted.traces.stage["weights"] is not None else "the start"
    step = fitted.traces.stage["width"] * ((example.period_ms or 0) / 1000 or 1)
    plot = Plot(9, 2.6)
    [axes] = plot.panels
    for number, profile in enumerate(profiles.T, 1):
        axes.plot(np.arange(len(profile)) * step, profile, label=f"factor {number}")
    axes.set(xlabel=f"{'seconds' if example.period_ms else 'rows'} from {origin}", ylabel="profile")
    plot.take_legend(axes)
    tried = [
        (one.profiles.shape[1], f"{one.loss:.3f}", "none" if one.accuracy is None else f"{one.accuracy:.1%}")
        for one in fitted.tried
    ]
    maps = _mean_maps(fitted)
    parts = [
        page.text(
            f"The first fold's model has p = {profiles.shape[1]}, chosen among its "
            f"{len(fitted.classes)} training recordings alone."
        ),
        page.table(("p", "Validation loss", "Validation accuracy"), tried) if fitted.folds else "",
        page.picture(plot, "The time profiles"),
        page.text(
            "Each class's mean map. Time runs down through each factor in turn. Red rises from the start "
            "level, and blue falls. Each column is one channel, with its own scale: "
            f"{listed(f'{name} ({n})' for n, name in enumerate(example.channels, 1))}."
        ),
        _draw_maps(maps, fitted, "Each class's mean abstract odour factor map"),
    ]
    if 1 < len(maps) <= MAX_COLUMNS:
        words = "Each map less the mean of them all, which shows where look-alikes differ."
        parts += [page.text(words), _draw_maps(maps - maps.mean(axis=0), fitted, words)]
    return Section("Factor maps", parts)


def _mean_maps(fitted: FactorMaps) -> Array:
    """Equation 13 for each class: (classes, factors * bins, channels)."""
    profiles, logs = fitted.windows[0].profiles, fitted.traces.logs
    means = np.array([logs[fitted.classes == one].mean(axis=0) for one in range(len(fitted.labels))])
    products = np.linalg.pinv(profiles) @ (means - means[:, :1])
    return np.einsum("tp,npk->nptk", profiles, products).reshape(len(means), -1, logs.shape[2])


def _draw_maps(maps: Array, fitted: FactorMaps, description: str) -> str:
    factors = fitted.windows[0].profiles.shape[1]
    maps = maps / (np.abs(maps).max(axis=(0, 1)) + peers.TINY)
    plot = Plot(9, 1 + 2 * LINE_IN * factors, fitted.labels, across=(5, 2))
    extent = (0.5, maps.shape[2] + 0.5, factors + 0.5, 0.5)
    for axes, one in zip(plot.panels, maps, strict=True):
        axes.imshow(
            one, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="nearest", extent=extent
        )
        axes.hlines(np.arange(1, factors) + 0.5, *extent[:2], "black", linewidth=0.5)
        axes.set(yticks=range(1, factors + 1), ylabel="factor")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    return page.picture(plot, description)


def _odds(folds: list[MapFold]) -> Section:
    labels = sorted({label for fold in folds for label in fold.fitted.labels})
    truths = np.concatenate([fold.truths for fold in folds])
    statuses = np.concatenate([fold.statuses for fold in folds])
    powers = np.array(
        [[odds.get(label, -np.inf) for label in labels] for fold in folds for odds in fold.odds]
    )
    wide, rows = len(labels) <= MAX_COLUMNS, []
    for truth in np.unique(truths):
        own = truths == truth
        if wide:
            cells = [_span(column) for column in powers[own].T]
        else:
            rival = np.where(np.array(labels) == truth, -np.inf, np.median(powers[own], axis=0)).argmax()
            same = _span(powers[own][:, np.array(labels) == truth])
            cells = [same, labels[rival], _span(powers[own, rival])]
        rows.append((truth, own.sum(), *cells, np.sum(statuses[own] == "unknown")))
    columns = (
        [f"Against {label}" for label in labels]
        if wide
        else ["Against its own", "Nearest rival", "Against that"]
    )
    words = (
        "Each cell is log10 of the posterior odds ratio of held-out recordings against a class: the median, "
        "and then the range. Above 0 they count as the same smell. Below 0 for every class is unknown."
    )
    return Section(
        "Posterior odds", [page.text(words), page.table(("Smell", "Recordings", *columns, "Unknown"), rows)]
    )


def _span(values: Array) -> str:
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return f"{values[0]:+.1f}" if len(values) else "not trained"
    return f"{np.median(values):+.1f} ({values.min():+.1f} to {values.max():+.1f})"


def _peers(folds: list[MapFold]) -> Section:
    first = folds[0]
    trained = sum(np.isin(fold.truths, fold.fitted.labels).sum() for fold in folds)
    rows = [
        (
            method,
            ", ".join(map(str, sorted({fold.components(method) for fold in folds}))),
            f"{sum(fold.right(method) for fold in folds)} of {trained}",
        )
        for method in (MAPS, *first.answers)
    ]
    names = np.concatenate([np.array(first.fitted.labels)[first.fitted.classes], first.truths])
    parts = [
        page.text(
            "The same split and the same traces, with each method's components chosen by validation among "
            "the training recordings. The plots show the first fold: dots trained, and rings were held out."
        ),
        page.table(("Method", "Components", "Named right"), rows) if len(first.fitted.labels) > 1 else "",
        _draw_scores(first.answers, names, len(first.fitted.classes)),
    ]
    return Section("Beside PCA, SIMCA, PARAFAC and PARAFAC2", parts)


def _draw_scores(answers: dict[str, peers.Answer], names: Array, training: int) -> str:
    plot = Plot(9, 3, list(answers), across=(2, 1))
    labels, held = np.unique(names), np.arange(len(names)) >= training
    colours = colormaps["tab10" if len(labels) <= 10 else "tab20"]
    for axes, answer in zip(plot.panels, answers.values(), strict=True):
        dots = []
        for index, label in enumerate(labels):
            colour, own = colours(index % colours.N), names == label
            x, y = answer.points.T
            dots.append(axes.scatter(x[own & ~held], y[own & ~held], s=12, color=colour))
            axes.scatter(x[own & held], y[own & held], s=45, facecolor="none", edgecolor=colour)
        axes.set(xlabel=answer.axes[0], ylabel=answer.axes[1])
    if len(labels) <= MAX_LEGEND:
        plot.legend = dict(zip(labels, dots, strict=True))
    return page.picture(plot, "The scores of PCA, SIMCA, PARAFAC and PARAFAC2")
