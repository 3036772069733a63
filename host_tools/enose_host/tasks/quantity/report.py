"""The report of a quantity model: its scores, its estimates against the truth, and its errors over time."""

from typing import NamedTuple

import numpy as np

from enose.types import Table
from enose_host.data.recording import Array
from enose_host.tasks import page
from enose_host.tasks.plots import BLUE, GREY, ORANGE, Plot

MOST_POINTS = 4000
GOOD_COVERAGE = 0.8
PALE = "#bcd7ee"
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
    formats = {"mae": ".3g", "rmse": ".3g", "r2": "z.2f", "coverage": ".0%", "width": ".3g"}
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
        parts = _plots(rows, place, _title(scores))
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


def _plots(rows: Rows, place: int, title: str) -> list[str]:
    used = np.flatnonzero(np.isfinite(rows.truth[:, place]))
    used = used[:: len(used) // MOST_POINTS + 1]
    truth, (value, low, high) = rows.truth[used, place], rows.found[used, place].T
    places, is_inside = rows.places[used], (low <= truth) & (truth <= high)
    dots: Table = {"s": np.clip(2000 / max(len(used), 1), 4, 24), "linewidths": 0, "rasterized": True}
    accuracy, course = Plot(9, 3, ["Estimates", "Errors"], across=(2, 1)), Plot(9, 3, [title])
    [fit, errors], [axes] = accuracy.panels, course.panels
    for chosen, colour, label in ((is_inside, BLUE, "covered"), (~is_inside, ORANGE, "not covered")):
        fit.scatter(truth[chosen], value[chosen], label=label, color=colour, alpha=0.6, **dots)
        errors.scatter(places[chosen], (value - truth)[chosen], color=colour, alpha=0.6, **dots)
    fit.axline((np.mean(truth) if len(truth) else 0,) * 2, slope=1, color=GREY, linewidth=1)
    fit.set(xlabel="Truth", ylabel="Estimate")
    errors.axhline(0, color=GREY, linewidth=1)
    errors.set(xlabel=rows.axis, ylabel="Estimate minus truth")
    accuracy.take_legend(fit)
    first = rows.logs[used] == rows.logs[used[:1]]
    axes.vlines(places[first], low[first], high[first], PALE, zorder=0, label="90% interval", rasterized=True)
    axes.scatter(places[first], value[first], color=BLUE, label="estimate", **dots)
    axes.scatter(places[first], truth[first], color="black", label="truth", **dots)
    axes.set(xlabel=rows.axis if first.all() else "Hours in the first tested log")
    course.take_legend(axes)
    return [
        page.picture(accuracy, f"Estimates of {title} against the truth, and their errors"),
        page.picture(course, f"Estimates of {title} over time"),
    ]
