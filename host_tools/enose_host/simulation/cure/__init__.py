"""A week in a curing barn, as a rig would log it, together with the true values."""

import csv
import io
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.durations import DAY_S
from enose_host.files import write_atomic
from enose_host.simulation.cure import barn, faults, nose

START_S = 1_782_885_600  # 2026-07-01 06:00 UTC
BARN_PI: Table = {
    "sensors": 9,
    "period_s": 30,
    "layout": "cycle",
    "cycle_min": (15, 10, 15, 20),
    "unit": "kohm",
}


@dataclass(frozen=True)
class Cure:
    log: Recording  # gas channels, then temperature, humidity and pressure
    odour: Array  # the truth, for each row of the log
    smoke: Array
    stage: Array  # names from barn.STAGES
    feeds_s: Array
    interference_ms: int  # the time between feeds, rounded to the hour as a grower would
    settings: Table  # of the site and the nose
    fault_s: float | None = None  # when the crop began to go wrong

    @property
    def labelled(self) -> Recording:
        """The log, with the true stage as each row's label."""
        return replace(self.log, row_labels=self.stage)

    def write(self, path: Path, labelled: bool = False) -> Path:
        """Write the log as a CSV file. If `labelled`, its label column has the true stage."""
        assert self.log.time_s is not None
        columns = {"time": self.log.time_s.astype(int).tolist()}
        if self.log.phase is not None:
            columns["phase"] = self.log.phase.tolist()
        if labelled:
            columns["label"] = self.stage.tolist()
        for name, values in zip(self.log.channels, self.log.values.T, strict=True):
            columns[name] = [f"{value:.6g}" for value in values.tolist()]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
        write_atomic(path, text.getvalue().encode())
        return path


def simulate(rig: int = 0, cure: int = 0, days: float = 7, *, fault: str | None = None, **fixed: Any) -> Cure:
    """Simulate a cure. `rig` seeds the site and the sensors. `cure` seeds the crop, weather and feeds.

    `fault` is one of `faults.FAULTS`. Until it begins, the log is that of the same cure without it.
    `fixed` sets fields of `barn.Site` and `nose.Nose`: `simulate(**BARN_PI)` is the shipped board.
    """
    made, rng = np.random.default_rng([rig, 0]), np.random.default_rng([rig, 1, cure])
    site, rigged = barn.Site.draw(made), nose.Nose.draw(made)
    site = replace(site, **{key: fixed.pop(key) for key in asdict(site) if key in fixed})
    rigged = replace(rigged, **fixed)
    steps_a_row = -(-rigged.period_s // 30)
    time_s = np.arange(round(days * DAY_S / rigged.period_s) * steps_a_row) * rigged.period_s / steps_a_row
    inside = barn.cure(site, time_s, rng)
    wrong = faults.draw(fault, time_s, np.random.default_rng([rig, 2, cure])) if fault else None
    if wrong:
        inside = wrong.added_to(inside)
    values, phase = nose.read(rigged, site, inside, time_s, made, rng), rigged.phases(time_s)
    rows = np.arange(0, len(time_s), steps_a_row)
    rows = rows[phase[rows] == "sample"] if rigged.layout == "samples" else rows
    start_s = START_S + cure * 10 * DAY_S
    log = Recording(
        f"simulated cure {cure} of rig {rig}",
        nose.SENSORS[: rigged.sensors] + nose.CLIMATE,
        values[rows],
        time_s=start_s + time_s[rows],
        phase=phase[rows] if rigged.layout == "cycle" else None,
    )
    return Cure(
        log,
        inside.crop.sum(axis=1)[rows],
        inside.smoke.sum(axis=1)[rows],
        np.array(barn.STAGES)[inside.stage[rows]],
        start_s + inside.feeds_s,
        round(site.feed_every_h) * 3_600_000,
        asdict(site) | asdict(rigged),
        start_s + wrong.begins_s if wrong else None,
    )
