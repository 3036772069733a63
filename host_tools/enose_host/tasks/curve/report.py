"""The page about a cure."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from scipy import signal

from enose.model.curve import CLIMATE, HOUR_MS
from enose_host.data.recording import Array
from enose_host.methods.barn import logs
from enose_host.methods.paper_barn.fitting import Fitted
from enose_host.tasks import page
from enose_host.tasks.curve.study import Study
from enose_host.tasks.page import Section
from enose_host.training.job import Job

LIVE, PAST, SMOKE = "#1565c0", "#c77700", "#8a9199"
TINTS = ("#fff9db", "#ffe9d2", "#ece4dc")
USUAL_STAGES = ((0, "yellowing"), (0.36, "colour-fixing"), (0.7, "stem-drying"))  # by share of a cure
CURE_H = (96, 240)
MOST_NUMBERED = 60


def write(path: Path, study: Study, job: Job) -> None:
    sections = [_summary(study), _curves(study)]
    sections += [_notes(study)] if study.notes else []
    sections += [_smoke(study, job), _channels(study)]
    if study.paper:
        sections += [_spectra(study, study.paper, job), _components(study, study.paper), _cmc(study.paper)]
    page.write(path, "The odour of a cure", sections)


def _summary(study: Study) -> Section:
    header, *rows = study.scores()
    origin = "trained on other logs" if study.is_held_out else "trained on this log"
    parts = [
        page.text(
            f"{study.log.source}: {len(study.hours):,} samples in {study.hours[-1]:.0f} hours, {origin}."
        ),
        *map(page.warning, study.problems),
        page.table(header, rows),
        page.text(
            "A log holds no true odour, so these are only signs. CMC is the multiple correlation with the "
            "climate; it need not be low, since the crop's smell can itself follow the barn's humidity. "
            "Hindsight is barn's own curve, drawn with the whole log in view, so it favours barn."
        ),
    ]
    return Section("Summary", parts)


def _stages(study: Study) -> tuple[list[tuple[float, str]], str]:
    """When each began, and where that comes from."""
    noted = [(note.hours, note.stage) for note in study.notes if note.stage]
    if noted:
        begun = [now for now, was in zip(noted, [(0, ""), *noted], strict=False) if now[1] != was[1]]
        return begun, " The stages are the curer's."
    if not CURE_H[0] <= study.hours[-1] <= CURE_H[1]:
        return [], ""
    begun = [(share * study.hours[-1], name) for share, name in USUAL_STAGES]
    return begun, " The stages are a rough guess from the log's length; give the real ones with --notes."


def _curves(study: Study) -> Section:
    stages, origin = _stages(study)
    drawn = page.figure(9, 3.2 * len(study.curves))
    panels = drawn.subplots(len(study.curves), sharex=True, squeeze=False)[:, 0]
    for axes, (name, live) in zip(panels, study.curves.items(), strict=True):
        _shade(axes, stages, study.hours[-1])
        axes.plot(study.hours, live.odour, color=LIVE, label="live")
        if name == "barn" and study.hindsight is not None:
            axes.plot(study.hours, study.hindsight, "--", color=PAST, label="hindsight (zero phase)")
        elif name != "barn" and study.paper:
            past = study.paper.hindsight - study.paper.hindsight.mean() + np.nanmean(live.odour)
            axes.plot(study.paper.hours, past, "--", color=PAST, label="hindsight (zero phase)")
        axes.set(ylabel="odour", xlim=(0, study.hours[-1]), ymargin=0.18)
        axes.set_title(name, loc="left")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    _number_notes(panels[0], study)
    panels[-1].set_xlabel("hours")
    words = "Live is what a node would have published. Hindsight uses later rows, so no node can show it."
    return Section("The curve", [page.picture(drawn, "The odour over the cure"), page.text(words + origin)])


def _shade(axes: Axes, stages: list[tuple[float, str]], end_h: float) -> None:
    for index, (start_h, name) in enumerate(stages):
        until_h = stages[index + 1][0] if index + 1 < len(stages) else end_h
        axes.axvspan(start_h, until_h, color=TINTS[index % len(TINTS)], linewidth=0)
        place = axes.get_xaxis_transform()
        axes.text(
            (start_h + until_h) / 2, 0.97, name[:24], ha="center", va="top", transform=place, clip_on=True
        )


def _at_notes(study: Study) -> Array:
    odour = next(iter(study.curves.values())).odour
    known = ~np.isnan(odour)
    return np.interp([note.hours for note in study.notes], study.hours[known], odour[known])


def _number_notes(axes: Axes, study: Study) -> None:
    for number, (note, odour) in enumerate(zip(study.notes, _at_notes(study), strict=True), 1):
        axes.plot(note.hours, odour, "o", color="black", markersize=3)
        if len(study.notes) <= MOST_NUMBERED:
            axes.annotate(
                str(number), (note.hours, odour), (0, 5), textcoords="offset points", ha="center", size=8
            )


def _notes(study: Study) -> Section:
    rows = [
        [
            number,
            f"{note.hours:.1f}",
            note.stage,
            note.words,
            f"{note.strength:g}".replace("nan", ""),
            f"{odour:.2f}",
        ]
        for number, (note, odour) in enumerate(zip(study.notes, _at_notes(study), strict=True), 1)
    ]
    return Section(
        "The curer's notes", [page.table(["", "Hour", "Stage", "Note", "Strength", "Odour"], rows)]
    )


def _smoke(study: Study, job: Job) -> Section:
    title = "Smoke and weather"
    if "barn" not in study.curves:
        return Section(title, [page.text("Only barn finds smoke, and it gave no curve.")])
    events, drawn = study.events(), page.figure(9, 2.8)
    axes = drawn.subplots()
    for start_h, end_h in events:
        axes.axvspan(start_h, end_h, color=SMOKE, alpha=0.35, linewidth=1)
    axes.plot(study.hours, study.curves["barn"].climate, color=PAST, linewidth=1)
    axes.set(xlabel="hours", ylabel="climate, in odour units", xlim=(0, study.hours[-1]))
    parts = [page.picture(drawn, "Spells of smoke, and the climate's part")]
    words = "The line is what barn took out for the climate. "
    if not job.interference_ms:
        return Section(
            title, [*parts, page.text(words + "Without --interference-every, no peak counts as smoke.")]
        )
    words += f"Grey bands are the {len(events)} spells of smoke."
    if len(events) > 1:
        words += (
            f" They came every {np.median(np.diff([start for start, _ in events])):.1f} hours, as a median."
        )
    rows = [[number, f"{start:.1f}", f"{end:.1f}"] for number, (start, end) in enumerate(events, 1)]
    return Section(title, [*parts, page.text(words), page.table(["Spell", "From hour", "To hour"], rows)])


def _channels(study: Study) -> Section:
    names, values = study.log.channels, study.log.values[logs.samples(study.log)]
    drawn = page.figure(9, 1.45 * -(-len(names) // 3) + 0.3)
    for index, name in enumerate(names):
        axes = drawn.add_subplot(-(-len(names) // 3), 3, index + 1)
        axes.plot(
            study.hours, values[:, index], color=LIVE if index < len(names) - CLIMATE else PAST, linewidth=0.5
        )
        axes.set_title(name[:30], loc="left", size=9)
        axes.tick_params(labelsize=8)
    drawn.supxlabel("hours", size=10)
    return Section(
        "Raw channels", [page.picture(drawn, "Each channel's sample rows"), page.text("Sample rows only.")]
    )


def _spectra(study: Study, paper: Fitted, job: Job) -> Section:
    """Of the rows joined end to end, as the paper's filters see them."""
    row_h = logs.row_ms(study.log, logs.samples(study.log)) / HOUR_MS
    rows = paper.standard
    per_hour, power = signal.welch(rows, 1 / row_h, nperseg=max(len(rows) // 2, 16), axis=0)
    drawn = page.figure(9, 3.6)
    axes = drawn.subplots()
    gas = axes.loglog(per_hour[1:], power[1:, :-CLIMATE], color=LIVE, linewidth=0.5, alpha=0.5)
    climate = axes.loglog(per_hour[1:], power[1:, -CLIMATE:], color=PAST, linewidth=0.5, alpha=0.7)
    for name, every_ms in (("a day", 24 * HOUR_MS), ("the furnace", job.interference_ms)):
        if every_ms:
            axes.axvline(HOUR_MS / every_ms, color=SMOKE, linestyle=":")
            axes.text(HOUR_MS / every_ms, 0.03, f" {name}", transform=axes.get_xaxis_transform())
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")  # the usual one writes mathematics, which pages turn off
        axis.set_minor_formatter("")
    axes.legend([gas[0], climate[0]], ["gas sensors", "climate"], frameon=False)
    axes.set(xlabel="cycles an hour", ylabel="power density")
    words = "Of the standardised sample rows, joined. A rig's own cycle shows as a comb on the right."
    return Section("Spectra", [page.picture(drawn, "Each channel's spectrum"), page.text(words)])


def _components(study: Study, paper: Fitted) -> Section:
    shares = paper.pca.explained_variance_ratio_
    contributions = [
        [number, f"{value:.4f}", f"{share:.2%}", f"{total:.2%}"]
        for number, (value, share, total) in enumerate(
            zip(paper.pca.explained_variance_, shares, shares.cumsum(), strict=True), 1
        )
    ]
    kept = paper.pca.components_[: len(paper.cmc["PCA"])]
    loadings = [
        [name, *(f"{v:+.3f}" for v in row)] for name, row in zip(study.log.channels, kept.T, strict=True)
    ]
    parts = [
        page.text("The paper's analysis, fitted to this log after the first low-pass."),
        page.table(["Component", "Eigenvalue", "Contribution", "Accumulated"], contributions),
        page.table(["Loading of", *(f"PCA{number + 1}" for number in range(len(kept)))], loadings),
    ]
    return Section("Principal components", parts)


def _cmc(paper: Fitted) -> Section:
    rows = [
        [number, f"{before:.4f}", f"{after:.4f}"]
        for number, (before, after) in enumerate(zip(paper.cmc["PCA"], paper.cmc["ICA"], strict=True), 1)
    ]
    words = "After ICA, paper-barn takes the lowest as the odour and the highest as the climate."
    table = page.table(["Component", "Before ICA", "After ICA"], rows)
    return Section("Multiple correlation with the climate (CMC)", [table, page.text(words)])
