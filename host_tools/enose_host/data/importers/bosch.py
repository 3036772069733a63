"""Bosch BME688 and BME690 development kit logs (.bmerawdata) and BME AI-Studio specimens (.bmespecimen).

A row of these files is one sensor at one step of its heater profile. A row of the table is one whole scan,
with a channel for each step: gas_0_hp354, gas_1_hp354 and so on. Each sensor gives a table of its own.
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from enose_host import heater_profiles
from enose_host.data.arrays import Array
from enose_host.data.names import spaced
from enose_host.data.table import DataTable, NoTable, run_starts

Document = dict[str, Any]
MAX_STEPS = 10
MAX_SENSORS = 64
COLD_SCANS = 3  # after a sleep, these read about 75%, 40% and 20% below the fifth
ONE_SLEEP = 1.5  # scans, from the start of one to the start of the next
# A column is known by its `key`, or else by its `name`.
COLUMNS = {
    "sensor": ("sensor index",),
    "uptime_ms": ("timestamp since poweron", "time since power on"),
    "clock_s": ("real time clock",),
    "gas": ("resistance gassensor", "gas resistance"),
    "step": ("heater profile step index", "cycle step index"),
    "cycle": ("cycle id",),
    "tag": ("label tag",),
    "error": ("error code",),
    "temperature": ("temperature",),
    "humidity": ("relative humidity",),
    "pressure": ("pressure",),
}


class Profile(NamedTuple):
    """A heater profile. Its steps are empty where the file does not state them."""

    name: str = ""
    steps: tuple[tuple[int, ...], ...] = ()
    time_base_ms: int = heater_profiles.TIME_BASE_MS
    chip: str = ""


def raw_data(document: Document, labels: Document | None, sheet: str) -> list[DataTable]:
    """Read a kit's log. `labels` is its .bmelabelinfo file, which names the label tags."""
    body, config = document["rawDataBody"], document.get("configBody", {})
    columns = _columns(body["dataColumns"], body["dataBlock"])
    tags = {
        float(one["labelTag"]): str(one["labelName"]).strip()
        for one in (labels or {}).get("labelInformation", [])
    }
    known = _profiles(config, document.get("configHeader", {}).get("boardType"))
    profiles = {
        float(one["sensorIndex"]): one["heaterProfile"] for one in config.get("sensorConfigurations", [])
    }
    tables = _tables(
        columns, {sensor: known[name] if known else Profile(name) for sensor, name in profiles.items()}, sheet
    )
    for table in tables:
        if "id" in table.columns:
            names = [_tag_name(tag, tags) for tag in table.columns["id"]]
            table.columns["label name"] = np.array(names, object)
            table.roles["label name"] = "likely label"
    return tables


def specimen(document: Document, sheet: str) -> list[DataTable]:
    """Read an exported specimen, without the scans that AI-Studio dropped."""
    data = document["data"]
    columns = _columns(data["dataColumns"], data["specimenDataPoints"])
    indexes = {one["id"]: one.get("index", one["id"]) for one in data.get("sensors", [])}
    cycles = {one["id"]: one for one in data.get("cycles", [])}
    if "cycle" in columns:
        found = [cycles.get(cycle, {}) for cycle in columns["cycle"]]
        sensors = [indexes.get(one.get("sensorId"), one.get("sensorId", 0)) for one in found]
        columns["sensor"] = np.array(sensors, float)
        columns["gas"][[bool(one.get("dropped")) for one in found]] = np.nan
        order = np.lexsort((columns["step"], columns["cycle"]))
        columns = {name: column[order] for name, column in columns.items()}
    setups = [*data.get("sensors", []), *data.get("sensorConfigs", [])]
    known = _profiles(data, data.get("boardType"))
    only = next(iter(known.values())) if len(known) == 1 else Profile()
    profiles = dict.fromkeys(np.unique(columns["sensor"]).tolist(), only) | {
        indexes.get(one.get("sensorId", one.get("id"))): known.get(
            one["heaterProfileId"], Profile(str(one["heaterProfileId"]))
        )
        for one in setups
        if "heaterProfileId" in one
    }
    tables = _tables(columns, profiles, sheet)
    about = data.get("specimenData") or {}
    if label := (about[0] if isinstance(about, list) else about).get("label"):
        for table in tables:
            table.columns["label name"] = np.full(len(table.lines), str(label), object)
            table.roles["label name"] = "likely label"
    return tables


def _profiles(config: Document, board_type: object) -> dict[object, Profile]:
    """Return the heater profiles by their ids. A log and a specimen write the steps in different ways."""
    found, chip = {}, "bme690" if "board_690" in str(board_type) else "bme688"
    for one in config.get("heaterProfiles", []):
        steps = one.get("temperatureTimeVectors") or one.get("steps") or []
        if not all(isinstance(step, list) or {"temperature", "duration"} <= set(step) for step in steps):
            steps = []
        pairs = [
            step if isinstance(step, list) else (step["temperature"], step["duration"]) for step in steps
        ]
        time_base_ms = int(one.get("timeBase", heater_profiles.TIME_BASE_MS))
        found[one.get("id")] = Profile(
            str(one.get("uid", one.get("id"))),
            tuple((int(a), int(b)) for a, b in pairs[:MAX_STEPS]),
            time_base_ms,
            chip,
        )
    return found


def _tag_name(tag: float, names: dict[float, str]) -> str:
    """Tag 0 means that no label was set."""
    return "" if not tag > 0 else names.get(tag) or f"Tag {tag:g}"


def _columns(described: list[Document], rows: list[list[float]]) -> dict[str, Array]:
    if not rows:
        raise NoTable("it holds no rows of numbers")
    values = np.array(rows, float).reshape(len(rows), len(described))
    names = [{spaced(one.get("key", "")), spaced(one.get("name", ""))} for one in described]
    found = {
        key: values[:, i] for key, known in COLUMNS.items() for i, own in enumerate(names) if own & {*known}
    }
    if "error" in found:
        found["gas"][found["error"] != 0] = np.nan
    found.setdefault("sensor", np.zeros(len(rows)))
    return found


def _tables(columns: dict[str, Array], profiles: dict[Any, Profile], sheet: str) -> list[DataTable]:
    """Steps of different heater profiles are not comparable, so only the commonest profile is read."""
    sensors = np.unique(columns["sensor"][~np.isnan(columns["sensor"])])[:MAX_SENSORS].tolist()
    used = {sensor: profiles.get(sensor, Profile()) for sensor in sensors}
    usual = Counter(used.values()).most_common(1)[0][0]
    chosen = [sensor for sensor in sensors if sheet or used[sensor] == usual]
    tables = [_scans(columns, sensor, used[sensor]) for sensor in chosen]
    tables = [table for table in tables if len(table.lines)]
    if not tables:
        raise NoTable("it has no usable heater scan: the log is too short, or the kit slept too often")
    if others := [f"{sensor:g}" for sensor in sensors if sensor not in chosen]:
        tables[0].notes.append(
            f"left out the sensors {', '.join(others)}, whose heater profile is not {usual.name}. "
            f"To read one of them, give --sheet sensor{others[0]}"
        )
    return tables


def _scans(columns: dict[str, Array], sensor: float, profile: Profile) -> DataTable:
    """Return one sensor's whole scans. The time, climate and label are those of a scan's first step."""
    names = heater_profiles.channel_names(profile.steps, profile.time_base_ms, profile.chip)
    names = names or [f"gas_{step}" for step in range(min(int(np.nanmax(columns["step"])) + 1, MAX_STEPS))]
    steps = len(names)
    rows = np.flatnonzero((columns["sensor"] == sensor) & (columns["step"] >= 0) & (columns["step"] < steps))
    step = columns["step"][rows].astype(int)
    scan = np.cumsum(np.diff(step, prepend=steps) <= 0) - 1
    gas = np.full((steps, len(run_starts(scan))), np.nan)
    gas[step, scan] = columns["gas"][rows]
    whole = ~np.isnan(gas).any(axis=0)
    if "tag" in columns:  # a scan in which the label changed belongs to neither
        whole[scan[columns["tag"][rows] != columns["tag"][rows[run_starts(scan)]][scan]]] = False
    firsts = rows[run_starts(scan)]
    cold = _are_cold(columns.get("uptime_ms", np.zeros(len(columns["gas"])))[firsts], profile)
    whole &= ~cold
    firsts = firsts[whole]
    table = {"time_s": _seconds(columns)[firsts]} if "uptime_ms" in columns else {}
    table |= dict(zip(names, gas[:, whole], strict=True))
    table |= {
        name: columns[name][firsts] for name in ("temperature", "humidity", "pressure") if name in columns
    }
    table |= {"id": columns["tag"][firsts]} if "tag" in columns else {}
    found = DataTable(table, firsts + 1, "Bosch BME68x", f"sensor{sensor:g}", "device")
    if profile.steps and list(map(list, profile.steps)) != heater_profiles.STANDARD:
        found.notes.append(
            f"a node needs this profile in its board file: heater = {list(map(list, profile.steps))}"
        )
    if cold.any():
        found.notes.append(
            f"the kit slept between its scans, which a node never does. The first {COLD_SCANS} scans after "
            f"each sleep read far too low, and were left out. Set the kit's duty cycle to continuous"
        )
    if "time_s" in table and len(firsts):
        found.period_ms = _scan_ms(profile, table["time_s"])
    return found


def _are_cold(starts_ms: Array, profile: Profile) -> Array:
    """Mark the first scans of each group, if the kit slept between groups of scans."""
    scan_ms = _scan_ms(profile, starts_ms / 1000)
    woke = np.diff(starts_ms, prepend=-np.inf) > ONE_SLEEP * (scan_ms or np.inf)
    places = np.arange(len(woke))
    return (woke.sum() > 1) & (places - np.maximum.accumulate(np.where(woke, places, 0)) < COLD_SCANS)


def _scan_ms(profile: Profile, starts_s: Array) -> int | None:
    """Return the time that one scan takes, without the sleeps of the duty cycle."""
    if profile.steps:
        return round(sum(count for _, count in profile.steps) * profile.time_base_ms)
    return round(1000 * np.quantile(np.diff(starts_s), 0.25)) if len(starts_s) > 1 else None


def _seconds(columns: dict[str, Array]) -> Array:
    """The real time clock has whole seconds, and is 0 where the kit has none. It gives only the start."""
    uptime_s = columns["uptime_ms"] / 1000
    clock_s = columns.get("clock_s", np.zeros(len(uptime_s)))
    offsets = (clock_s - uptime_s)[clock_s > 0]
    return uptime_s + (offsets[0] if len(offsets) else 0)
