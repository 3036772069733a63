"""The sections about a cure that every odour curve has."""

from itertools import groupby, pairwise

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from enose_host.data.recording import Array
from enose_host.tasks import page
from enose_host.tasks.curve import logs
from enose_host.tasks.curve.evaluation import CurveTrial
from enose_host.tasks.curve.notes import Note
from enose_host.tasks.page import Section
from enose_host.tasks.plots import BLUE, ORANGE, Plot

TINTS = ("#fff3b0", "#d5ecd0", "#d9e3f7", "#ffd9b3", "#ddd0c2", "#f3d6ea")
MOST_NUMBERED = 12  # along the curve; nearer notes would print over each other


def sections(
    trials: dict[str, CurveTrial],
    hindsights: dict[str, Array | None],
    notes: list[Note],
    table: list[list[str]],
    problems: list[str],
) -> list[Section]:
    first = next(iter(trials.values()))
    summary = [
        page.text(f"{first.test[0].source}: {len(first.hours):,} samples in {first.hours[-1]:.0f} hours."),
        *map(page.warning, problems),
        page.table(table[0], table[1:]),
        page.text(
            "A log does not hold the true odour, so these scores are only signs. r is a correlation: 1 is "
            "full agreement. CMC is the curve's correlation with the climate. It need not be low, because "
            "the crop's smell can follow the barn's humidity. Hindsight is barn's own curve, drawn from the "
            "whole log, so it favours barn."
        ),
    ]
    found = [Section("Summary", summary), _curves(trials, hindsights, notes)]
    return [*found, _notes(first, notes), _channels(first)] if notes else [*found, _channels(first)]


def _stages(notes: list[Note], end_h: float) -> list[tuple[float, str]]:
    """Return the hour at which each noted stage began, and its name."""
    noted = [(note.hours, note.stage) for note in notes if note.stage and note.hours < end_h]
    return [next(same) for _, same in groupby(noted, key=lambda one: one[1])]


def _curves(trials: dict[str, CurveTrial], hindsights: dict[str, Array | None], notes: list[Note]) -> Section:
    first = next(iter(trials.values()))
    stages = _stages(notes, first.hours[-1])
    plot = Plot(9, 2.6, list(trials))
    for axes, (name, trial) in zip(plot.panels, trials.items(), strict=True):
        axes.plot(trial.hours, trial.odour, color=BLUE, label="live")
        if (hindsight := hindsights[name]) is not None:
            axes.plot(trial.hours, hindsight, "--", color=ORANGE, label="hindsight")
        axes.set(xlabel="hours", ylabel="odour", xlim=(0, trial.hours[-1]), ymargin=0.12)
        plot.take_legend(axes)
        plot.legend |= _shade(axes, stages, trial.hours[-1])
    _mark_notes(plot.panels[0], first, notes)
    words = "Live is what a node would have published. Hindsight uses later rows, so no node can show it."
    words += " The colours are the stages that were noted." if stages else " No stages were noted."
    return Section("The curve", [page.picture(plot, "The odour over the cure"), page.text(words)])


def _shade(axes: Axes, stages: list[tuple[float, str]], end_h: float) -> dict[str, Artist]:
    """Give each stage a colour, and return its band for the legend."""
    names, bands = list(dict.fromkeys(name for _, name in stages)), dict[str, Artist]()
    for (start_h, name), (until_h, _) in pairwise([*stages, (end_h, "")]):
        colour = TINTS[names.index(name) % len(TINTS)]
        bands[name] = axes.axvspan(start_h, until_h, color=colour, linewidth=0, zorder=0)
    return bands


def _mark_notes(axes: Axes, trial: CurveTrial, notes: list[Note]) -> None:
    hours, odours = np.clip([note.hours for note in notes], 0, trial.hours[-1]), trial.at(notes)
    axes.plot(hours, odours, "o", color="black", markersize=3, clip_on=False)
    free_h = 0.0
    for number, place in enumerate(zip(hours, odours, strict=True), 1):
        if place[0] >= free_h:
            axes.annotate(str(number), place, (1, 6), textcoords="offset points")
            free_h = place[0] + trial.hours[-1] / MOST_NUMBERED


def _notes(trial: CurveTrial, notes: list[Note]) -> Section:
    rows = [
        [
            n,
            f"{note.hours:z.1f}",
            note.stage,
            note.words,
            f"{note.strength:g}".replace("nan", ""),
            f"{odour:.2f}",
        ]
        for n, (note, odour) in enumerate(zip(notes, trial.at(notes), strict=True), 1)
    ]
    return Section(
        "The curer's notes", [page.table(["No.", "Hour", "Stage", "Note", "Strength", "Odour"], rows)]
    )


def _channels(trial: CurveTrial) -> Section:
    names, values = trial.test[0].channels, trial.test[0].values[logs.samples(trial.test[0])]
    plot = Plot(9, 1.3, names, across=(3, 2))
    for index, axes in enumerate(plot.panels):
        colour = BLUE if index < trial.log.sensors else ORANGE
        axes.plot(trial.hours, values[:, index], color=colour, linewidth=0.5, rasterized=True)
    words = "The sample rows of each channel, against hours. Gas sensors are blue, and the climate is orange."
    return Section("Raw channels", [page.picture(plot, "Each channel's sample rows"), page.text(words)])
