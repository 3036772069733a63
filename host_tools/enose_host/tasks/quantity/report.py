"""The report of a quantity model: its scores, its estimates against the truth, and its errors over time."""

from typing import NamedTuple

import numpy as np

from enose.types import Table
from enose_host.data.recording import Array
from enose_host.tasks import page

MOST_POINTS = 4000
GOOD_COVERAGE = 0.8
BLUE, PALE, RED = "#1f6fb2", "#bcd7ee", "#c4452b"
GUIDE = (
    "MAE is the mean size of the errors. RMSE gives more weight to large ones. R² is 1 for exact estimates, "
    "and 0 for the mean of the tested values. Coverage is the share of true values that lie inside the 90% "
    "interval, and width is that interval's mean size. A withheld value counts as not covered."
)


class Rows(NamedTuple):
    """The scored answers."""

    truth: Array  # (answers, targets)
    found: Array  # (answers, targets, 3): value, low and high
    places: Array
    logs: Array
    axis: str  # what `places` counts


def score_table(methods: list[Table]) -> list[list[str]]:
    """Return a header, and a line for each model and target."""
    formats = {"mae": ".3g", "rmse": ".3g", "r2": ".2f", "coverage": ".0%", "width": ".3g"}
    return [["Target", "Model", "MAE", "RMSE", "R²", "Coverage", "Width", "Values", "Withheld"]] + [
        [_title(row), row["name"]]
        + ["" if row[key] is None else format(row[key], form) for key, form in formats.items()]
        + [f"{row['values']:,}", f"{row['withheld']:,}"]
        for row in methods
    ]


def sections(facts: Table, rows: Rows) -> list[page.Section]:
    header, *lines = score_table(facts["methods"])
    parts = [page.text(f"Split: {facts['split']}."), page.table(header, lines), page.text(GUIDE)]
    found = [page.Section("Scores", parts)]
    for place, scores in enumerate(facts["quantities"].values()):
        parts = [_plots(rows, place, _title(scores))]
        if scores["coverage"] is not None and scores["coverage"] < GOOD_COVERAGE:
            advice = "Calibrate the model with a few new reference values, or train on more varied data."
            parts.insert(
                0, page.warning(f"Only {scores['coverage']:.0%} lie inside their interval. {advice}")
            )
        found.append(page.Section(scores["target"], parts))
    return found


def _title(row: Table) -> str:
    is_needed = row["unit"] and row["unit"] not in row["target"]
    return f"{row['target']} ({row['unit']})" if is_needed else row["target"]


def _plots(rows: Rows, place: int, title: str) -> str:
    used = np.flatnonzero(np.isfinite(rows.truth[:, place]))
    used = used[:: len(used) // MOST_POINTS + 1]
    truth, (value, low, high) = rows.truth[used, place], rows.found[used, place].T
    places, is_inside = rows.places[used], (low <= truth) & (truth <= high)
    figure = page.figure(9, 7)
    axes = figure.subplot_mosaic([["fit", "errors"], ["course", "course"]], width_ratios=[2, 3])
    size = float(np.clip(2000 / max(len(used), 1), 4, 24))
    for chosen, colour, label in ((is_inside, BLUE, "covered"), (~is_inside, RED, "not covered")):
        style: Table = {"s": size, "color": colour, "alpha": 0.6, "linewidths": 0}
        axes["fit"].scatter(truth[chosen], value[chosen], label=label, **style)
        axes["errors"].scatter(places[chosen], (value - truth)[chosen], **style)
    axes["fit"].axline((np.mean(truth) if len(truth) else 0,) * 2, slope=1, color="grey", linewidth=1)
    axes["fit"].set(xlabel=f"True {title}", ylabel="Estimate")
    axes["fit"].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, markerscale=2)
    axes["errors"].axhline(0, color="grey", linewidth=1)
    axes["errors"].set(xlabel=rows.axis, ylabel="Estimate minus truth")
    first = rows.logs[used] == rows.logs[used[:1]]
    axes["course"].vlines(places[first], low[first], high[first], PALE, zorder=0, label="90% interval")
    axes["course"].scatter(places[first], value[first], size, BLUE, linewidths=0, label="estimate")
    axes["course"].scatter(places[first], truth[first], size, "black", linewidths=0, label="truth")
    axes["course"].set(xlabel=rows.axis if first.all() else "Hours in the first tested log", ylabel=title)
    axes["course"].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)
    return page.picture(figure, f"Estimates of {title} against the truth, and their errors over time")
