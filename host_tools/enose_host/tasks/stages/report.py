"""The report on a model of stages."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from enose.types import Table
from enose_host.tasks import page
from enose_host.tasks.page import Section
from enose_host.tasks.plots import BLUE, GREY, LINE_IN, ORANGE, Plot, wrapped
from enose_host.tasks.stages.scores import Outcome

MOST_DRAWN = 12
MOST_POINTS = 1500
COLOURS = {1.0: BLUE, 0.5: ORANGE, 2.0: "#3a9a5b"}
NAMES = {1.0: "as logged", 0.5: "half speed", 2.0: "double speed"}
BANDS = (0, 0.6, 0.8, 0.95, 1.001)  # of the confidence


def sections(
    facts: Table, table: list[list[str]], cautions: list[str], outcomes: list[Outcome]
) -> list[Section]:
    stages, logged = facts["stages"], [one for one in outcomes if one.speed == 1]
    scores = [
        page.text(f"The stages, in order: {', '.join(stages)}. The split: {facts['split']}."),
        *map(page.warning, cautions),
        page.table(table[0], table[1:]),
        page.text(
            "Each log is also played at half and at double speed. A model that follows the crop keeps its "
            "score there, and the clock loses it. A row without an answer counts as wrong."
        ),
    ]
    confusion = [
        [name, *(f"{count:,}" for count in row)] for name, row in zip(stages, facts["confusion"], strict=True)
    ]
    logs = [[one["file"], f"{one['rows']:,}", f"{one['accuracy']:.1%}"] for one in facts["logs"]]
    return [
        Section("Scores", scores),
        Section(
            "Each held-out log", [_timelines(outcomes, stages), page.table(["Log", "Rows", "Right"], logs)]
        ),
        *_hours_left(logged),
        Section("Which stages are confused", [page.table(["True stage", *stages, "No answer"], confusion)]),
        Section(
            "Whether the confidence holds", [page.table(["Confidence", "Rows", "Right"], _bands(logged))]
        ),
    ]


def _timelines(outcomes: list[Outcome], stages: Sequence[str]) -> str:
    logs = [outcomes[at : at + len(NAMES)] for at in range(0, len(outcomes), len(NAMES))][:MOST_DRAWN]
    names = [wrapped(stage, 14) for stage in stages]
    height = 0.8 + LINE_IN * len(names) * max(1.6 + name.count("\n") for name in names)
    plot = Plot(9, height, [played[0].source for played in logs], across=(2, 1))
    for axes, played in zip(plot.panels, logs, strict=True):
        _timeline(axes, played, names)
    plot.take_legend(plot.panels[0])
    return page.picture(plot, "The true stage and the model's stage, through each log")


def _timeline(axes: Axes, played: list[Outcome], stages: Sequence[str]) -> None:
    thinned = slice(None, None, len(played[0].hours) // MOST_POINTS + 1)
    hours = played[0].hours[thinned]
    axes.plot(
        hours, np.ma.masked_less(played[0].truth[thinned], 0), color="#d0d4d9", linewidth=9, label="true"
    )
    for shift, one in zip((0, 0.06, -0.06), played, strict=True):
        answers = np.ma.masked_less(one.answers.stages[thinned], 0) + shift
        axes.plot(hours, answers, color=COLOURS[one.speed], linewidth=1.2, label=NAMES[one.speed])
    axes.set_yticks(range(len(stages)), stages)
    axes.set(xlabel="Hours, as logged", ylim=(-0.3, len(stages) - 0.7))


def _hours_left(logged: list[Outcome]) -> list[Section]:
    timed = [one for one in logged if np.any(one.true_hours_left > 0)]
    if not timed:
        return []
    plot = Plot(6, 3.6)
    [axes] = plot.panels
    axes.set(xlabel="True hours until the last stage", ylabel="The model's hours left")
    for one in timed:
        rows = np.flatnonzero(one.true_hours_left > 0)
        rows = rows[:: len(rows) // MOST_POINTS + 1]
        axes.plot(one.true_hours_left[rows], np.asarray(one.answers.hours_left)[rows], linewidth=1)
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":")
    axes.invert_xaxis()
    words = "Each line is one log, from its start at the left. On the dotted line, the estimate is exact."
    return [
        Section("Hours left", [page.text(words), page.picture(plot, "Estimated against true hours left")])
    ]


def _bands(logged: list[Outcome]) -> list[list[str]]:
    confidence = np.concatenate([np.asarray(one.answers.confidence) for one in logged])
    right, rows = np.concatenate([one.right for one in logged]), []
    for low, high in zip(BANDS, BANDS[1:], strict=False):
        if np.any(chosen := (low <= confidence) & (confidence < high)):
            rows.append([f"{low:.0%} to {high:.0%}", f"{chosen.sum():,}", f"{right[chosen].mean():.0%}"])
    return rows
