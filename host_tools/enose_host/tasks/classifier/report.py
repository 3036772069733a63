"""The HTML report of a classifier's evaluation."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator, PercentFormatter

from enose_host.data.recording import Recording
from enose_host.tasks import page
from enose_host.tasks.classifier import insights
from enose_host.tasks.classifier.evaluation import Scorecard
from enose_host.tasks.classifier.scores import Outcome, Rate
from enose_host.tasks.page import Section
from enose_host.tasks.plots import BLUE, LINE_IN, ORANGE, Plot, wrapped
from enose_host.wording import listed

MOST_COUNTED = 12  # classes whose counts fit in the confusion matrix
MOST_NAMED = 80
SUSPECT_CONFIDENCE = 0.7
MOST_SUSPECTS = 30


def sections(card: Scorecard, comparison: list[list[str]], seed: int) -> list[Section]:
    outcomes = [outcome for outcome in card.outcomes if outcome.trained]
    summary = Section("Summary", [*map(page.warning, card.cautions())])
    summary.parts.append(page.table(("", "Held-out recordings"), card.lines()))
    if not comparison:
        return [summary, _projection(card.recordings)]
    summary.parts.append(page.table(comparison[0], comparison[1:]))
    return [
        summary,
        _confusion(card.outcomes),
        _classes(outcomes),
        _projection(card.recordings),
        _confidence(outcomes),
        _timing(outcomes),
        _channels(outcomes, seed),
        _suspects(outcomes),
    ]


def _confusion(outcomes: Sequence[Outcome]) -> Section:
    truths = [one.best if one.right else str(one.recording.label) for one in outcomes]
    labels = sorted({*truths, *(one.best for one in outcomes)})
    counts = np.zeros((len(labels), len(labels)), int)
    for truth, one in zip(truths, outcomes, strict=True):
        counts[labels.index(truth), labels.index(one.best)] += 1
    names = [f"{wrapped(label, 15)} ({number})" for number, label in enumerate(labels, 1)]
    row_in = LINE_IN * max(1.2 + name.count("\n") for name in names)
    height = max(3.0, 0.6 + row_in * len(labels)) if len(labels) <= MOST_NAMED else 5
    plot = Plot(min(4.5 + 0.2 * len(labels), 9), height)
    [axes], shares = plot.panels, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    edges = np.arange(len(labels) + 1) + 0.5
    axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, rasterized=True)
    axes.set(xlabel="Leading class, by number", ylabel="True class", ylim=edges[[-1, 0]])
    axes.xaxis.set_major_locator(MaxNLocator(8 if len(labels) <= 8 else 5, integer=True))
    if len(labels) <= MOST_NAMED:
        axes.set_yticks(edges[1:] - 0.5, names)
    for row, column in np.argwhere(counts) if len(labels) <= MOST_COUNTED else []:
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column + 1, row + 1, counts[row, column], ha="center", va="center", color=colour)
    return Section("Confusion matrix", [page.picture(plot, "Counts of true class against leading class")])


def _classes(outcomes: Sequence[Outcome]) -> Section:
    rows = []
    for label in sorted({str(one.recording.label) for one in outcomes}):
        own = [one for one in outcomes if one.recording.label == label]
        named = Rate.of([one.right for one in outcomes if one.best.casefold() == label.casefold()])
        mistakes = Counter(one.best for one in own if not one.right).most_common()
        others = listed((f"{name} ({count})" for name, count in mistakes), 3)
        rows.append((label, Rate.of([one.right for one in own]), named, others))
    rows.sort(key=lambda row: row[1].share)
    header = ("Class", "Recognised (recall)", "Right when it leads (precision)", "Mistaken for")
    return Section("Each class, worst first", [page.table(header, rows)])


def _projection(recordings: Sequence[Recording]) -> Section:
    means = np.array([one.exposure.mean(axis=0) for one in recordings])
    if all(len(one.baseline) for one in recordings):
        means -= [one.baseline.mean(axis=0) for one in recordings]
    means = (means - means.mean(axis=0)) / np.maximum(means.std(axis=0), 1e-30)
    left, singular, _ = np.linalg.svd(np.column_stack([means, np.zeros(len(means))]), full_matrices=False)
    points, shares = left * singular, singular**2 / np.sum(singular**2)
    labels = np.array([str(one.label) for one in recordings])
    plot = Plot(9, 4.2)
    [axes] = plot.panels
    names = np.unique(labels)
    marks = [
        axes.scatter(
            points[labels == name, 0],
            points[labels == name, 1],
            s=26,
            color=colormaps["tab10"](n % 10),
            marker="os^Dv*PX"[n // 10 % 8],
            alpha=0.8,
        )
        for n, name in enumerate(names)
    ]
    if len(names) <= MOST_NAMED:
        plot.legend = dict(zip(names, marks, strict=True))
    axes.set(xlabel=f"Component 1 ({shares[0]:.0%})", ylabel=f"Component 2 ({shares[1]:.0%})")
    words = "Each recording's mean response, on its first two principal components."
    return Section("The recordings", [page.text(words), page.picture(plot, "Recordings, coloured by class")])


def _confidence(outcomes: Sequence[Outcome]) -> Section:
    confidence = np.array([one.confidence for one in outcomes])
    right = np.array([one.right for one in outcomes])
    bins = np.minimum((confidence * 5).astype(int), 4)
    plot = Plot(5.5, 3.6)
    [axes] = plot.panels
    axes.plot([0, 1], [0, 1], "--", color="grey")
    gap = 0.0
    for inside in (bins == number for number in np.unique(bins)):
        rate, mean = Rate.of(list(right[inside])), confidence[inside].mean()
        axes.plot([mean, mean], rate.interval, color=BLUE, alpha=0.5)
        axes.plot(mean, rate.share, "o", color=BLUE, clip_on=False)
        count = f"n = {rate.count}"
        axes.annotate(count, (mean, rate.share), (-7, 5), textcoords="offset points", ha="right")
        gap += abs(rate.share - mean) * inside.mean()
    axes.set(xlabel="Confidence", ylabel="Share right", xlim=(0, 1.02), ylim=(0, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    words = (
        f"Honest confidence lies on the dashed line. This is {gap * 100:.0f} points from it on average. "
        "Bars are 95% intervals."
    )
    return Section(
        "Confidence against accuracy", [page.text(words), page.picture(plot, "Reliability diagram")]
    )


def _timing(outcomes: Sequence[Outcome]) -> Section:
    decided = [one for one in outcomes if one.status == "decided"]
    if not decided:
        return Section("Time to decision", [page.text("No recording was decided.")])
    period_ms = decided[0].judge.model.period_ms
    scale, unit = (period_ms / 1000, "seconds") if period_ms else (1, "rows")
    times = np.array([insights.rows_to_decision(one) * scale for one in decided])
    right = np.array([one.right for one in decided])
    plot = Plot(7, 2.8)
    [axes] = plot.panels
    axes.hist(
        [times[right], times[~right]],
        bins=24,
        range=(0, times.max()),
        stacked=True,
        color=[BLUE, ORANGE],
        label=["right", "wrong"],
    )
    axes.set(xlabel=f"{unit.capitalize()} of exposure", ylabel="Recordings")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    plot.take_legend(axes)
    words = f"Half of the {len(decided)} decided recordings took {np.median(times):g} {unit} or less."
    return Section(
        "Time to decision", [page.text(words), page.picture(plot, "Histogram of times to decision")]
    )


def _channels(outcomes: Sequence[Outcome], seed: int) -> Section:
    worth = sorted(insights.channel_worth(outcomes, seed), key=lambda pair: pair[1])
    names = [wrapped(name, 18) for name, _ in worth]
    plot = Plot(7, 0.8 + LINE_IN * len(worth) * max(1.6 + name.count("\n") for name in names))
    [axes] = plot.panels
    axes.barh(range(len(worth)), [100 * lost for _, lost in worth], color=BLUE, tick_label=names)
    axes.set(xlabel="Points of accuracy lost")
    words = (
        "Each bar is the accuracy that is lost when that channel is taken from another recording. "
        "To see whether a sensor can be removed, evaluate again without it."
    )
    return Section("Each channel's worth", [page.text(words), page.picture(plot, "Accuracy lost by channel")])


def _suspects(outcomes: Sequence[Outcome]) -> Section:
    wrong = [
        one
        for one in outcomes
        if not one.right and one.status != "unknown" and one.confidence >= SUSPECT_CONFIDENCE
    ]
    wrong.sort(key=lambda one: -one.confidence)
    rows = [
        (one.recording.source, one.recording.label, one.best, f"{one.confidence:.0%}")
        for one in wrong[:MOST_SUSPECTS]
    ]
    parts = [
        page.text("A model that never saw these recordings is confident of another name. Check them."),
        page.table(("Recording", "Labelled", "Looks like", "Confidence"), rows),
    ]
    return Section("Recordings that look mislabelled", parts if rows else [page.text("None.")])
