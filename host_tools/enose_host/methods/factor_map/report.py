"""The report's sections: the maps, the table of odds, and the paper's four other methods."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from matplotlib import colormaps

from enose.model.stages.posterior_odds import PosteriorOdds
from enose_host.data.prediction import Judge
from enose_host.data.recording import Array, Recording
from enose_host.methods.factor_map import peers
from enose_host.methods.factor_map.fitting import FactorMaps, fit_maps
from enose_host.methods.factor_map.settings import Settings
from enose_host.tasks import page
from enose_host.tasks.interface import Findings, Trial
from enose_host.tasks.page import Section
from enose_host.training.job import Job

MAPS = "Factor maps"
MAPS_A_ROW = 5
MAX_NAMED_CHANNELS = 20
MAX_COLUMNS = 8  # of the table of odds; with more classes, it shows each one's nearest rival
MAX_LEGEND = 12
NAME_LETTERS = 24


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
    drawn = page.figure(9, 2.8)
    axes = drawn.subplots()
    for number, profile in enumerate(profiles.T, 1):
        axes.plot(np.arange(len(profile)) * step, profile, label=f"factor {number}")
    axes.set(xlabel=f"{'seconds' if example.period_ms else 'rows'} from {origin}", ylabel="profile")
    drawn.legend(loc="outside right upper", frameon=False)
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
        page.picture(drawn, "The time profiles"),
        page.text(
            "Each class's mean map. Time runs down through each factor in turn, and each column is a "
            "channel. Red rises from the start level and blue falls; each channel has its own scale."
        ),
        _draw_maps(maps, fitted, example.channels, "Each class's mean abstract odour factor map"),
    ]
    if 1 < len(maps) <= MAX_COLUMNS:
        words = "Each map less the mean of them all, which shows where look-alikes differ."
        parts += [page.text(words), _draw_maps(maps - maps.mean(axis=0), fitted, example.channels, words)]
    return Section("Factor maps", parts)


def _mean_maps(fitted: FactorMaps) -> Array:
    """Equation 13 for each class: (classes, factors * bins, channels)."""
    profiles, logs = fitted.windows[0].profiles, fitted.traces.logs
    means = np.array([logs[fitted.classes == one].mean(axis=0) for one in range(len(fitted.labels))])
    products = np.linalg.pinv(profiles) @ (means - means[:, :1])
    return np.einsum("tp,npk->nptk", profiles, products).reshape(len(means), -1, logs.shape[2])


def _draw_maps(maps: Array, fitted: FactorMaps, channels: tuple[str, ...], description: str) -> str:
    bins, factors = fitted.windows[0].profiles.shape
    maps = maps / (np.abs(maps).max(axis=(0, 1)) + peers.TINY)
    columns = min(len(maps), MAPS_A_ROW)
    rows = -(-len(maps) // columns)
    drawn = page.figure(min(9, 1.5 + 2.5 * columns), 1.2 + rows * (2.2 if rows < 3 else 1.4))
    grid = drawn.subplots(rows, columns, squeeze=False).ravel()
    for index, (axes, label, one) in enumerate(zip(grid, fitted.labels, maps, strict=False)):
        image = axes.imshow(one, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
        axes.set_title(label[:NAME_LETTERS], fontsize=9)
        axes.hlines(np.arange(1, factors) * bins - 0.5, -0.5, len(channels) - 0.5, "black", linewidth=0.5)
        axes.set(xticks=[], yticks=[])
        if index % columns == 0:
            axes.set_yticks(
                (np.arange(factors) + 0.5) * bins, [f"factor {n + 1}" for n in range(factors)], size=8
            )
        if index >= len(maps) - columns and len(channels) <= MAX_NAMED_CHANNELS:
            axes.set_xticks(
                range(len(channels)), [name[:NAME_LETTERS] for name in channels], rotation=90, size=8
            )
    for axes in grid[len(maps) :]:
        axes.remove()
    drawn.colorbar(image, ax=grid[:columns].tolist(), label="share of the largest")
    return page.picture(drawn, description)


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
    drawn = page.figure(9, 7)
    labels, held = np.unique(names), np.arange(len(names)) >= training
    colours = colormaps["tab10" if len(labels) <= 10 else "tab20"]
    for axes, (method, answer) in zip(drawn.subplots(2, 2).ravel(), answers.items(), strict=True):
        dots = []
        for index, label in enumerate(labels):
            colour, own = colours(index % colours.N), names == label
            dots.append(axes.scatter(*answer.points[own & ~held].T, s=12, color=colour))
            axes.scatter(*answer.points[own & held].T, s=45, facecolor="none", edgecolor=colour)
        axes.set(title=method, xlabel=answer.axes[0], ylabel=answer.axes[1])
    if len(labels) <= MAX_LEGEND:
        drawn.legend(
            dots,
            [label[:NAME_LETTERS] for label in labels],
            loc="outside lower center",
            ncols=4,
            frameon=False,
        )
    return page.picture(drawn, "The scores of PCA, SIMCA, PARAFAC and PARAFAC2")
