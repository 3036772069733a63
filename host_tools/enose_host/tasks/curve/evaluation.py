"""A curve on one log, and the scores that need no true odour."""

from dataclasses import dataclass, field

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import check_period
from enose.model.file import Model
from enose.types import Table
from enose_host.data.prediction import follow
from enose_host.data.recording import Array, Recording
from enose_host.tasks.curve import logs
from enose_host.tasks.curve.notes import Note
from enose_host.tasks.interface import Findings, Trial


@dataclass
class CurveTrial(Trial):
    """What a node would have published for the one log in `test`. Each array covers its sample rows."""

    log: logs.Log
    hours: Array
    odour: Array
    climate: Array
    smoke: Array
    quality: Array
    failed: list[str]

    def scores(self, hindsight: Array | None, notes: list[Note]) -> Table:
        climate = self.log.climate[logs.samples(self.log)]
        known = ~np.isnan(self.odour + climate.sum(axis=1))
        cmc = multiple_correlation(self.odour[known, None], climate[known])[0] if climate.size else np.nan
        return {
            "good": float(np.mean(self.quality == "good")),
            "withheld": float(np.mean(self.quality == "withheld")),
            "cmc": _finite(cmc),
            "r_hindsight": None if hindsight is None else _correlation(self.odour, hindsight),
            "r_curer": _correlation(self.at(notes), np.array([note.strength for note in notes])),
        }

    def at(self, notes: list[Note]) -> Array:
        """The odour at the time of each note."""
        known = ~np.isnan(self.odour)
        return np.interp([note.hours for note in notes], self.hours[known], self.odour[known])


@dataclass
class CurveFindings(Findings):
    """What a curve's `analyse` gives."""

    hindsight: Array | None = None  # its curve at each sample row, drawn with the whole log in view
    problems: list[str] = field(default_factory=list)


def odours(model: Model, log: Recording) -> Array:
    """The curve at each row, with NaN where there is none."""
    return np.array([line["odour"] for line in follow(model, log)], dtype=float)


def try_curve(model: Model, training: list[Recording], log: logs.Log) -> CurveTrial:
    check_period(model, log.period_ms, log.source)
    lines, sample = [line for line in follow(model, log) if line["phase"] == "sample"], logs.samples(log)
    odour, climate = (np.array([line[key] for line in lines], dtype=float) for key in ("odour", "climate"))
    failed = sorted({name for line in lines for name in line["failed"]})
    if np.sum(~np.isnan(odour + log.climate[sample].sum(axis=1))) < logs.FEWEST_ROWS:
        why = f", as {', '.join(failed)} failed" if failed else ""
        raise EnoseError(f"{log.source} has under {logs.FEWEST_ROWS} rows with a curve and a climate{why}")
    smoke, quality = (np.array([line[key] for line in lines]) for key in ("smoke", "quality"))
    hours = np.asarray(log.time_s)[sample] / 3600
    return CurveTrial(training, [log], model, log, hours, odour, climate, smoke, quality, failed)


def multiple_correlation(components: Array, climate: Array) -> Array:
    """The barn paper's CMC: each column's correlation with its own regression on the climate."""
    components, climate = components - components.mean(axis=0), climate - climate.mean(axis=0)
    regressed = climate @ np.linalg.lstsq(climate, components, rcond=1e-9)[0]
    return regressed.std(axis=0) / components.std(axis=0)


def _correlation(first: Array, second: Array) -> float | None:
    pairs = np.column_stack([first, second])
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    return (
        _finite(np.asarray(np.corrcoef(pairs.T))[0, 1])
        if len(pairs) > 2 and pairs.std(axis=0).all()
        else None
    )


def _finite(value: float) -> float | None:
    return round(float(value), 4) if np.isfinite(value) else None
