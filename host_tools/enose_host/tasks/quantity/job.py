"""The user's choices for a quantity model."""

from dataclasses import dataclass, field
from typing import Literal

from enose_host.training.job import Job

Shape = Literal["log", "samples", "exposures"]  # of the data; in a table of samples, the order means nothing


@dataclass(frozen=True)
class QuantityJob(Job):
    targets: dict[str, str] = field(default_factory=dict)  # each one's name and unit
    shape: Shape = "log"
    climate: int = 0  # how many of the last channels are the climate
