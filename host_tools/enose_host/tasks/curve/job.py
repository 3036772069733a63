"""The user's choices for an odour curve."""

from dataclasses import dataclass
from pathlib import Path

from enose_host.tasks.curve.rig import StatedRig
from enose_host.training.job import Job


@dataclass(frozen=True)
class CurveJob(Job):
    climate_columns: int = 3  # how many of a log's last channels are its climate
    interference_ms: int | None = None  # how often the furnace is fed
    rig: StatedRig = StatedRig()
    notes: Path | None = None  # the curer's notes
