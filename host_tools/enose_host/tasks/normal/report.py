"""The tables and plots in the evaluation of a model of usual air."""

import numpy as np

from enose.types import Table
from enose_host.tasks import page
from enose_host.tasks.normal.evaluation import Answers
from enose_host.tasks.page import Section
from enose_host.tasks.plots import BLUE, GREY, ORANGE, Plot

MOST_PLOTTED = 12  # logs


def tables(facts: Table) -> dict[str, list[list[str]]]:
    """Return each table that has rows, under its title. The first row is its header."""
    scores = [
        [
            one["name"],
            f"{one['answers']:,}",
            f"{one['unusual']:.1%}",
            str(one["alarms"]),
            f"{one['highest_score']:.2f}",
        ]
        for one in facts["methods"]
    ]
    labels = [[label, f"{share:.1%}"] for label, share in facts["labels"].items()]
    if facts["follows"] == "log":
        header = ["Log", "From hour", "To hour", "Channels"]
        alarms = [
            [a["log"], f"{a['from_h']:.1f}", f"{a['to_h']:.1f}", ", ".join(a["channels"])]
            for a in facts["alarms"]
        ]
    else:
        header = ["Exposure", "Score", "Channels"]
        alarms = [[a["file"], f"{a['score']:.2f}", ", ".join(a["channels"])] for a in facts["alarms"]]
    found = {
        "Summary": [["Recipe", "Answers", "Unusual", "Alarms", "Highest score"], *scores],
        "By label": [["Label", "Unusual"], *labels],
        "Alarms": [header, *alarms],
    }
    return {title: rows for title, rows in found.items() if len(rows) > 1}


def sections(found: list[Answers], facts: Table) -> list[Section]:
    summary, *others = (
        Section(title, [page.table(rows[0], rows[1:])]) for title, rows in tables(facts).items()
    )
    summary.parts += map(page.warning, facts["cautions"])
    return [summary, _logs(found) if facts["follows"] == "log" else _exposures(found), *others]


def _logs(found: list[Answers]) -> Section:
    shown = found[:MOST_PLOTTED]
    plot = Plot(9, 2, [one.name for one in shown])
    top = 1.05 * max(1, *(one.column("score").max() for one in shown))
    for axes, one in zip(plot.panels, shown, strict=True):
        for alarm in one.alarms():
            axes.axvspan(alarm["from_h"], alarm["to_h"], color=ORANGE, alpha=0.15, linewidth=0)
        axes.plot(one.column("hours"), one.column("score"), color=BLUE, linewidth=1)
        axes.axhline(1, color=GREY, linestyle="--", linewidth=1)
        axes.set(xlabel="hours", ylabel="score", xmargin=0, ylim=(0, top))
    words = "The air is unusual in the shaded hours. That begins when the score passes the dashed line."
    if len(found) > len(shown):
        words += f" These are the first {len(shown)} of {len(found)} runs."
    return Section("The score", [page.picture(plot, "The score over each run"), page.text(words)])


def _exposures(found: list[Answers]) -> Section:
    scores = np.concatenate([one.column("score") for one in found]).clip(0.01)
    plot = Plot(9, 3)
    [axes] = plot.panels
    axes.scatter(1 + np.arange(len(scores)), scores, 14, np.where(scores > 1, ORANGE, BLUE).tolist())
    axes.axhline(1, color=GREY, linestyle="--", linewidth=1)
    axes.set(xlabel="exposure", ylabel="score", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")  # the usual one writes mathematics, which pages turn off
    axes.yaxis.set_minor_formatter("")
    words = "Each dot is one exposure. Those above the dashed line are unlike the references."
    return Section("The score", [page.picture(plot, "The score of each exposure"), page.text(words)])
