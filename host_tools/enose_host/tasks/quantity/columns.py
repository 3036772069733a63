"""The columns of a quantity model: its targets with their units, and its inputs."""

import re

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose.types import Table
from enose_host.data import names
from enose_host.data.dataset import MOST_MISSING, Dataset
from enose_host.tasks.interface import shared_columns
from enose_host.wording import counted, listed, names_in

MAX_TARGETS = 16
UNIT = re.compile(
    r"(?:^|[\s_(\[])(pp[mbt]v?|%|[mµμu]?g/(?:m[3³]|k?g|m?l)"
    r"|(?:log ?)?cfu/(?:g|ml)|ou/m[3³]|°c|days|hours)[)\]]?$",
    re.IGNORECASE,
)
REFERENCE_WORDS = {"ref", "reference", "true", "truth", "actual", "lab", "analyser", "analyzer", "set"}


def targets_in(options: Table) -> dict[str, str]:
    """Return each target's name and unit."""
    targets, units = names_in(options.get("target")), options.get("units")
    if not targets:
        raise EnoseError("a quantity model needs --target, which names the columns to predict")
    if len(set(map(channel_key, targets))) < len(targets) or len(targets) > MAX_TARGETS:
        raise EnoseError(f"--target takes up to {MAX_TARGETS} different names, unlike {listed(targets)}")
    if units is None:
        units = [match[1] if (match := UNIT.search(name)) else "" for name in targets]
    units = units.split(",") if isinstance(units, str) else units
    if len(units) != len(targets):
        raise EnoseError(f"--units has {counted(len(units), 'unit')} for {counted(len(targets), 'target')}")
    return {name: unit.strip() for name, unit in zip(targets, units, strict=True)}


def inputs(found: Dataset, targets: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Return the sensors, the climate channels, and the columns that look like other reference values."""
    keys = set(map(channel_key, targets))
    if found.is_named:
        if both := [name for name in found.channels if channel_key(name) in keys]:
            raise EnoseError(f"{listed(both)} cannot be both a target and one of --channels")
        chosen, others = found.channels, []
    else:
        usable = [name for name in found.channels + _climate(found) if channel_key(name) not in keys]
        others = [name for name in usable if REFERENCE_WORDS.intersection(names.words(name))]
        chosen = [name for name in usable if name not in others]
    if not chosen:
        raise EnoseError("no column is left to predict from: name the sensors with --channels")
    climate = names.climate_channels(chosen)
    sensors = [name for name in chosen if name not in climate]
    return (sensors, climate, others) if sensors else (climate, [], others)


def _climate(found: Dataset) -> list[str]:
    """Return the temperature and humidity, if all files have them. Pressure hardly moves a gas sensor."""
    climate = names.climate_channels(shared_columns(found.recordings))
    return [
        name
        for name in climate
        if names.role(name) != "pressure"
        and name not in found.channels
        and not (name in found.columns and found.columns[name].is_stated)
        and all(np.isnan(one.column(name)).mean() <= MOST_MISSING for one in found.recordings)
    ]
