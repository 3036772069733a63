"""The user's choices for a model of stages."""

from dataclasses import dataclass
from pathlib import Path

from enose_host.training.job import Job


@dataclass(frozen=True)
class StagesJob(Job):
    notes: tuple[Path, ...] = ()  # files that say when each stage began
