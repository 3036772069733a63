"""What `paper-barn` adds to an evaluation: the paper's own analysis of the log."""

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator
from scipy import signal

from enose.errors import EnoseError
from enose_host.durations import HOUR_MS
from enose_host.methods.paper_barn.fitting import Settings, Unmixing, unmix
from enose_host.tasks import page
from enose_host.tasks.curve import logs
from enose_host.tasks.curve.evaluation import CurveFindings, CurveTrial
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.page import Section
from enose_host.tasks.plots import BLUE, GREY, ORANGE, Plot


def analyse(trials: list[CurveTrial], settings: Settings, job: CurveJob) -> CurveFindings:
    [trial], log = trials, trials[0].log
    try:
        paper = unmix([log], settings, job.quiet())
    except EnoseError as error:
        return CurveFindings(list, problems=[f"There is no PCA and ICA of this log: {error}"])
    level = paper.hindsight - paper.hindsight.mean() + np.nanmean(trial.odour)
    hindsight = np.interp(trial.hours, paper.hours, level)
    return CurveFindings(
        lambda: [_spectra(log, paper, job), _components(log, paper), _cmc(paper)], hindsight=hindsight
    )


def _spectra(log: logs.Log, paper: Unmixing, job: CurveJob) -> Section:
    """Of the rows joined end to end, as the paper's filters see them."""
    row_h = logs.row_ms(log, logs.samples(log)) / HOUR_MS
    rows = paper.standard
    per_hour, power = signal.welch(rows, 1 / row_h, nperseg=max(len(rows) // 2, 16), axis=0)
    plot = Plot(9, 3.2)
    [axes] = plot.panels
    for name, colour, columns in (
        ("gas sensors", BLUE, power[1:, : log.sensors]),
        ("climate", ORANGE, power[1:, log.sensors :]),
    ):
        axes.loglog(per_hour[1:], columns, color=colour, linewidth=0.5, alpha=0.6, rasterized=True)
        plot.legend[name] = Line2D([], [], color=colour)
    for name, every_ms, dashes in (("a day", 24 * HOUR_MS, ":"), ("the furnace", job.interference_ms, "--")):
        if every_ms:
            plot.legend[name] = axes.axvline(HOUR_MS / every_ms, color=GREY, linestyle=dashes)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")  # the usual one writes mathematics, which pages turn off
        axis.set_minor_locator(NullLocator())
    axes.set(xlabel="cycles an hour", ylabel="power density")
    words = "These are of the standardised sample rows. A rig's own cycle gives the peaks on the right."
    return Section("Spectra", [page.picture(plot, "Each channel's spectrum"), page.text(words)])


def _components(log: logs.Log, paper: Unmixing) -> Section:
    shares = paper.pca.explained_variance_ratio_
    contributions = [
        [number, f"{value:.4f}", f"{share:.2%}", f"{total:.2%}"]
        for number, (value, share, total) in enumerate(
            zip(paper.pca.explained_variance_, shares, shares.cumsum(), strict=True), 1
        )
    ]
    kept = paper.pca.components_[: len(paper.cmc["PCA"])]
    loadings = [[name, *(f"{v:+.3f}" for v in row)] for name, row in zip(log.channels, kept.T, strict=True)]
    parts = [
        page.text("The paper's analysis, fitted to this log after the first low-pass."),
        page.table(["Component", "Eigenvalue", "Contribution", "Accumulated"], contributions),
        page.table(["Loading of", *(f"PCA{number + 1}" for number in range(len(kept)))], loadings),
    ]
    return Section("Principal components", parts)


def _cmc(paper: Unmixing) -> Section:
    rows = [
        [number, f"{before:.4f}", f"{after:.4f}"]
        for number, (before, after) in enumerate(zip(paper.cmc["PCA"], paper.cmc["ICA"], strict=True), 1)
    ]
    words = "After ICA, paper-barn takes the lowest as the odour and the highest as the climate."
    table = page.table(["Component", "Before ICA", "After ICA"], rows)
    return Section("Multiple correlation with the climate (CMC)", [table, page.text(words)])
