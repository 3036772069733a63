"""Both recipes on one log: their live curves, the curve in hindsight, and scores that need no truth."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import check_period
from enose.model.curve import CLIMATE, HOUR_MS, Link, Now
from enose.model.file import Model
from enose_host.data.recording import Array, Recording
from enose_host.methods.barn import fitting, logs, smoothing
from enose_host.methods.paper_barn import fitting as paper_barn
from enose_host.tasks.curve import elapsed_ms, lines, notes, rows
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import export

METHODS = ("barn", "paper-barn")


@dataclass(frozen=True)
class Live:
    """What a node would have published. Each array has an entry a sample row."""

    odour: Array
    climate: Array
    smoke: Array
    quality: Array
    failed: list[str]


@dataclass(frozen=True)
class Study:
    log: Recording  # with times from 0
    is_held_out: bool
    hours: Array  # of each sample row
    curves: dict[str, Live]  # by recipe, with the chosen one first
    hindsight: Array | None  # of barn
    paper: paper_barn.Fitted | None  # the paper's analysis of this very log
    notes: list[notes.Note]
    problems: list[str]

    def events(self) -> list[tuple[float, float]]:
        """The hours at which each spell of smoke began and ended."""
        smoke = self.curves["barn"].smoke if "barn" in self.curves else np.zeros(0, bool)
        edges = np.flatnonzero(np.diff(np.r_[False, smoke, False]))
        return list(zip(self.hours[edges[::2]], self.hours[edges[1::2] - 1], strict=True))

    def scores(self) -> list[list[str]]:
        table = [
            ["Recipe", "Good rows", "Withheld", "CMC with climate", "r with hindsight", "r with the curer"]
        ]
        climate = self.log.values[logs.samples(self.log), -CLIMATE:]
        rated = np.array([(note.hours, note.strength) for note in self.notes]).reshape(-1, 2)
        for name, live in self.curves.items():
            known = ~np.isnan(live.odour + climate.sum(axis=1))
            cmc = paper_barn.multiple_correlation(live.odour[known, None], climate[known])[0]
            table.append([name, *(f"{np.mean(live.quality == mark):.1%}" for mark in ("good", "withheld"))])
            table[-1] += [f"{cmc:.2f}", _correlation(live.odour, self.hindsight)]
            table[-1].append(
                _correlation(np.interp(rated[:, 0], self.hours[known], live.odour[known]), rated[:, 1])
            )
        return table


def evaluate(
    training: list[Recording], test: list[Recording], settings: Any, job: Job, report: Path | None
) -> None:
    found = study(training, test, settings, job)
    table = found.scores()
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    print(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in table), sep="\n")
    if job.interference_ms and "barn" in found.curves:
        print(f"\nSpells of smoke: {len(found.events())}")
    for problem in found.problems:
        print(f"\n{problem}")
    if report:
        from enose_host.tasks.curve.report import write

        job.progress("Drawing the report", 0, 1)
        write(report, found, job)


def study(training: list[Recording], test: list[Recording], settings: Any, job: Job) -> Study:
    """`settings` are the chosen recipe's, whose failure is an error. The other's is only reported."""
    silent = replace(job, say=lambda text: None)
    log = logs.joined(test or training, job if test else silent)
    hours = np.asarray(log.time_s)[logs.samples(log)] / 3600
    remarks = _notes(job.notes, test or training, log)
    problems = [] if test else ["These curves are of the training log. Give another cure with --test."]
    chosen, other = METHODS if isinstance(settings, fitting.Settings) else METHODS[::-1]
    each = {
        chosen: settings,
        other: recipes.load(other).settings.model_copy(update={"direction": settings.direction}),
    }
    models = {chosen: _model(chosen, training, settings, job)}
    curves, paper = {chosen: _live(models[chosen], log)}, None
    try:
        models[other] = _model(other, training, each[other], silent)
        curves[other] = _live(models[other], log)
    except EnoseError as error:
        problems.append(f"There is no curve from {other}: {error}")
    try:
        paper = paper_barn.fitted([log], each["paper-barn"], silent)
    except EnoseError as error:
        problems.append(f"There is no PCA and ICA of this log: {error}")
    if failed := curves[chosen].failed:
        problems.append(f"Channels that failed at some time: {', '.join(failed)}.")
    hindsight = _hindsight(models["barn"], log, hours, job) if "barn" in curves else None
    return Study(log, bool(test), hours, curves, hindsight, paper, remarks, problems)


def _notes(path: Path | None, shown: list[Recording], log: Recording) -> list[notes.Note]:
    start_s = min((float(np.nanmin(one.time_s)) for one in shown if one.time_s is not None), default=None)
    return notes.read(path, start_s, np.asarray(log.time_s)[-1] / 3600) if path else []


def _model(name: str, training: list[Recording], settings: Any, job: Job) -> Model:
    return export(recipes.load(name).method.fit(training, settings, job), training, job)


def _live(model: Model, log: Recording) -> Live:
    check_period(model, log.period_ms, log.source)
    said = [line for line in lines(model, log) if line["phase"] == "sample"]
    odour, climate = (np.array([line[key] for line in said], dtype=float) for key in ("odour", "climate"))
    failed = sorted({name for line in said for name in line["failed"]})
    if np.sum(~np.isnan(odour + log.values[logs.samples(log), -CLIMATE:].sum(axis=1))) < logs.FEWEST_ROWS:
        why = f", as {', '.join(failed)} failed" if failed else ""
        raise EnoseError(f"{log.source} has under {logs.FEWEST_ROWS} rows with a curve and a climate{why}")
    smoke, quality = (np.array([line[key] for line in said]) for key in ("smoke", "quality"))
    return Live(odour, climate, smoke, quality, failed)


def _hindsight(model: Model, log: Recording, hours: Array, job: Job) -> Array | None:
    """The floor under the level that the tracker is given. Without a tracker the live curve has no delay."""
    if not job.interference_ms:
        return None
    curve = model.runner()
    curve.stages[-1] = ticks = _Ticks()
    for row in rows(log, elapsed_ms(log, 0)):
        ticks.at_ms = row[2]
        curve.push(*row)
    if len(ticks.seen) < logs.FEWEST_ROWS:
        return None
    ticks_h, level = np.transpose(ticks.seen)
    return np.interp(hours, ticks_h, smoothing.floor(ticks_h, level, job.interference_ms / HOUR_MS))


class _Ticks(Link):
    """Stands in for the tracker, and keeps what it is given."""

    def __init__(self) -> None:
        self.at_ms = 0
        self.seen: list[Any] = []

    def take(self, now: Now) -> bool:
        if not now.glance:
            self.seen.append((self.at_ms / HOUR_MS, now.odour))
        return False


def _correlation(first: Array, second: Array | None) -> str:
    pairs = np.zeros((0, 2)) if second is None else np.column_stack([first, second])
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    return (
        f"{np.asarray(np.corrcoef(pairs.T))[0, 1]:.2f}" if len(pairs) > 2 and pairs.std(axis=0).all() else "-"
    )
