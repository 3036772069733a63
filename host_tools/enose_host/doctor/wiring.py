"""The checks that `doctor` makes on the wiring and the sensors."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean, pstdev

from enose.errors import EnoseError
from enose.interfaces import Clock, Hardware
from enose.ports.linux import hardware as linux
from enose.sources.rig import Rig, open_source
from enose.sources.scanner import Scanner
from enose.types import Table
from enose_host.doctor import chips, sketch
from enose_host.doctor.findings import MOST_SHOWN, Finding, bad_channels, failure, readings
from enose_host.recorder.session import stopping_safely
from enose_host.wording import listed

READINGS = 3
PERIOD_MS = 1000
LONGEST_WAIT_MS = 120_000
SWITCH_MS = 700
LOAD_RATIO = 50  # a sensor this many times from its load uses under 2% of the ADC's range
NOISY = 0.05
SLOW_MODULES = ("lines", "bme680", "bme688", "bme690", "scd4x", "ens160", "ds18b20")  # a reading may be empty


def wiring(config: Table, clock: Clock, wait_ms: int) -> Iterator[Finding]:
    """Check this computer's buses and outputs, and then whatever can be reached through them.

    `wait_ms` is how long an Arduino may take to print its first lines.
    """
    for name in config["buses"]:
        for finding in _device_files(name, config):
            yield finding
            if finding.status == "FAIL":
                config = _without_bus(name, config)
    for spec in sketch.senders(config):
        yield from sketch.check(spec, config, wait_ms)
        config = _without_bus(spec["bus"], config)
    try:
        hardware = linux.Hardware(config)
    except EnoseError as error:
        yield failure("outputs", str(error))
        config = config | {"outputs": {}}
        hardware = linux.Hardware(config)
    yield from chips.scan(config, hardware, clock)
    yield from parts(config, hardware, clock)


def _device_files(name: str, config: Table) -> Iterator[Finding]:
    """Check that Linux lets this user open a bus."""
    bus, subject = config["buses"][name], f"bus {name}"
    for path in _device_paths(name, bus, config):
        if not path.exists():
            yield failure(subject, f"{path} does not exist, so its sensors go unchecked", _enable(bus))
        elif not os.access(path, os.R_OK if path.is_dir() else os.R_OK | os.W_OK):
            advice = f"Run: sudo usermod -aG {path.group()} $USER, and log in again"
            yield Finding("FAIL", subject, f"{path} is closed to this user", advice)
        else:
            yield Finding("ok", subject, f"{path} is there")


def _device_paths(name: str, bus: Table, config: Table) -> list[Path]:
    if bus["type"] == "spi":
        devices = [one for one in (*config["adcs"].values(), *config["sensors"]) if one.get("bus") == name]
        return [Path(f"/dev/spidev{bus['number']}.{one['chip_select']}") for one in devices]
    if bus["type"] == "onewire":
        return [Path(bus["folder"])]
    if bus["type"] == "i2c":
        return [Path(f"/dev/i2c-{bus['number']}")]
    return [Path(bus["port"])] if bus["type"] == "serial" else []


def _enable(bus: Table) -> str:
    if bus["type"] != "serial":
        return f"On a Raspberry Pi, run: sudo raspi-config nonint do_{bus['type']} 0"
    ports = ", ".join(map(str, sorted(Path("/dev/serial/by-id").glob("*"))))
    return f"Set the board's port to one that is plugged in: {ports}" if ports else "Plug the adapter in"


def _without_bus(name: str, config: Table) -> Table:
    """Return the board without the sensors on that bus, and without those that need them."""
    kept = []
    known: set[str] = set()
    for spec in config["sensors"]:
        if config["adcs"].get(spec.get("adc"), spec).get("bus") != name and known >= set(spec["needs"]):
            kept.append(spec)
            known.update(spec["channels"])
    return config | {
        "sensors": kept,
        "buses": {key: bus for key, bus in config["buses"].items() if key != name},
    }


def parts(config: Table, hardware: Hardware, clock: Clock) -> Iterator[Finding]:
    """Switch each output on and off, and then read every sensor a few times."""
    with stopping_safely(hardware):
        for name, output in config["outputs"].items():
            hardware.switch(name, True)
            clock.sleep_ms(SWITCH_MS)
            hardware.switch(name, False)
            advice = "If you did not hear it, check its MOSFET and its supply"
            yield Finding("ok", name, f"GPIO {output['pin']} was switched on and off", advice)
        if config["sensors"]:
            with closing(open_source(_quick(config), hardware, clock)) as source:
                yield from _scanner(source) if isinstance(source, Scanner) else _sensors(source)


def _quick(config: Table) -> Table:
    """Return the board at rest, with no warm-up and one row each second or each heater scan."""
    specs = [spec | {"every_ms": min(spec["every_ms"], PERIOD_MS)} for spec in config["sensors"]]
    period_ms = max(spec.get("scan_ms", 0) for spec in specs) or PERIOD_MS
    resting = config["cycle"] | {"mode": "request"}
    return config | {"period_ms": period_ms, "warmup_ms": 0, "cycle": resting, "sensors": specs}


def _scanner(source: Scanner) -> Iterator[Finding]:
    """Ask the instrument for its state. A scan would take minutes."""
    name, where = source.spec["name"], source.spec["where"]
    try:
        source.driver.start()
        for wait_ms in source.driver.check():
            source.clock.sleep_ms(wait_ms)
        yield Finding("ok", name, f"{where} answers")
    except OSError as error:
        yield Finding("FAIL", name, f"no answer from {where} ({error})", "Check its power and its address")
    except EnoseError as error:
        yield failure(name, str(error))


def _sensors(source: Rig) -> Iterator[Finding]:
    seen, faults = _listen(source)
    for spec in source.config["sensors"]:
        if good := {channel: seen[channel] for channel in spec["channels"] if channel not in faults}:
            yield _sensor(spec, good, source.units)
    yield from bad_channels(faults)


def _patience_ms(config: Table) -> int:
    """Return a time that is long enough for a silent instrument to count as a fault."""
    slow_ms = [s["stale_after_ms"] for s in config["sensors"] if s["module"] in SLOW_MODULES]
    return min(max([READINGS * PERIOD_MS, *slow_ms]), LONGEST_WAIT_MS) + PERIOD_MS * 3 // 2


def _listen(source: Rig) -> tuple[dict[str, list[float]], dict[str, str]]:
    """Return each channel's readings, and every fault, also one that has ended."""
    seen: dict[str, list[float]] = {channel: [] for channel in source.channels}
    faults: dict[str, str] = {}
    clock = source.clock
    ends_ms = clock.uptime_ms() + _patience_ms(source.config)
    wanted = READINGS if source.period_ms == PERIOD_MS else 1
    while clock.uptime_ms() < ends_ms and any(len(seen[c]) < wanted and c not in faults for c in seen):
        clock.sleep_ms(min(source.wait_ms(), PERIOD_MS))
        if row := source.poll():
            for channel, value in zip(source.channels, row[0], strict=True):
                if value is not None:
                    seen[channel].append(value)
        faults |= source.faults()
    return seen, faults


def _sensor(spec: Table, seen: dict[str, list[float]], units: dict[str, str]) -> Finding:
    name = spec["name"]
    silent = listed([channel for channel, values in seen.items() if not values], MOST_SHOWN)
    if not any(seen.values()):
        return Finding("FAIL", name, f"nothing came on {silent}", "Check that it is on and sending")
    found = readings({channel: fmean(values) for channel, values in seen.items() if values}, units, name)
    if not all(seen.values()):
        return Finding("ok", name, f"{found}; still warming up: {silent}")
    if spec["driver"] != "mos":
        return Finding("ok", name, found)
    mean = fmean(seen[name])
    load_kohms = (spec["load_ohms"] or sum(spec["divider_ohms"])) / 1000
    if not 1 / LOAD_RATIO < mean / load_kohms < LOAD_RATIO:
        advice = "Check that its heater is warm. If it is, fit a load nearer to the sensor's resistance"
        return Finding("warn", name, f"{found}, far from its load of {load_kohms:g} kΩ", advice)
    if pstdev(seen[name]) > NOISY * mean:
        advice = "Let it warm up in clean air. If that does not help, look for a loose wire"
        return Finding("warn", name, f"{found}, but unsteady", advice)
    return Finding("ok", name, found)
