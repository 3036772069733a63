"""Checking a board's buses, ADCs and sensors, and filling in all that the firmware needs to know of them."""

from enose.errors import EnoseError
from enose.types import Table
from enose_host.boards import heater
from enose_host.boards.parts import ADCS, ANALOG, BUSES, MUX, PIN, SENSORS, Part
from enose_host.boards.settings import (
    OPTIONAL,
    REQUIRED,
    Check,
    Fields,
    Measured,
    duration,
    identifier,
    list_of,
    one_of,
    read,
    table,
    text,
    whole,
)
from enose_host.shipped import suggestion

USUAL_PERIOD_MS = 1000
USUAL_MUX_ADDRESS = 0x70
UNIT_ROLES = {"°C": "temperature", "°F": "temperature", "%": "humidity", "hPa": "pressure", "g/m³": "other"}
LEAST_STALE_MS = 5000
LONGEST_SGP41_MS = 2000
BUILTIN_BUS = "built-in ADC"  # which cannot be a user's name for a bus


def bus(found: Table, where: str, config: Table) -> Table:
    types = BUSES[config["platform"]]
    kind = _choice(found, "type", types, where)
    return read(found, {"type": (text, REQUIRED), **types[kind]}, where)


def adc(found: Table, where: str, config: Table) -> Table:
    spec = _device(found, ADCS[_choice(found, "driver", ADCS, where)], {}, where, config)
    if spec["driver"] == "builtin":
        if config["platform"] != "micropython":
            raise EnoseError(f"{where}: only a MicroPython board has a built-in ADC")
        spec["bus"] = BUILTIN_BUS
        config["buses"][BUILTIN_BUS] = {"type": "adc"}
    return spec


def sensors(found: Table, config: Table) -> list[Table]:
    """Check the sensors, and settle the period. Each sensor comes after those that it needs."""
    waiting = [_sensor(name, entry, config) for name, entry in found.items()]
    if not waiting:
        raise EnoseError("sensors is empty: a board needs at least one")
    if any(spec.get("scans") for spec in waiting) and (len(waiting) > 1 or config["outputs"]):
        raise EnoseError("an instrument that scans is a whole rig: it takes no other sensors, and no outputs")
    config["period_ms"] = heater.period_ms(waiting, config["period_ms"]) or USUAL_PERIOD_MS
    measured = units(waiting)
    for spec in waiting:
        _time_readings(spec, config["period_ms"])
        _check_values(spec, f"sensors.{spec['name']}", config)
        spec["needs"] = _needs(spec, measured)
    ordered: list[Table] = []
    known: set[str] = set()
    while waiting:
        ready = next((spec for spec in waiting if known.issuperset(spec["needs"])), None)
        if ready is None:
            raise EnoseError(f"the sensors {', '.join(spec['name'] for spec in waiting)} need each other")
        waiting.remove(ready)
        ordered.append(ready)
        known.update(ready["channels"])
    return ordered


def units(specs: list[Table]) -> dict[str, str]:
    """Return each channel's unit."""
    return {n: unit for spec in specs for n, unit in zip(spec["channels"], spec["units"], strict=True)}


def _choice(found: Table, key: str, choices: Table, where: str) -> str:
    if key not in table(found, where):
        raise EnoseError(f"{where}.{key} is missing; it must be one of {', '.join(choices)}")
    return one_of(*choices)(found[key], f"{where}.{key}")


def _device(found: Table, part: Part, fields: Fields, where: str, config: Table) -> Table:
    fields = {"driver": (text, REQUIRED), **fields, **part.fields}
    fixed, bus_type = part.fixed | {"module": part.module}, part.bus
    if part.spi_adapter and "chip_select" in found:
        fields = {key: one for key, one in fields.items() if key != "address"} | {"chip_select": PIN}
        fixed["adapter"], bus_type = part.spi_adapter, "spi"
    if bus_type == "adc":
        fields |= {"adc": _link(list(config["adcs"]), "[adcs]", where), **ANALOG}
    elif bus_type:
        names = [name for name, bus in config["buses"].items() if bus["type"] == bus_type]
        fields["bus"] = _link(names, f'[buses] with type = "{bus_type}"', where)
    spec = read(found, fields | MUX if bus_type == "i2c" else fields, where)
    if "mux_port" in spec:
        fixed |= {"adapter": "tca9548a", "mux_address": spec.get("mux_address", USUAL_MUX_ADDRESS)}
    elif "mux_address" in spec:
        raise EnoseError(f"{where}.mux_port is missing")
    if spec.get("every_ms") and fixed.get("every_ms", spec["every_ms"]) != spec["every_ms"]:
        raise EnoseError(f"{where}.every cannot be set: the chip must be read each {fixed['every_ms']}ms")
    return spec | fixed


def _link(names: list[str], section: str, where: str) -> tuple[Check, object]:
    """Return the field that names a device's bus or ADC. It is optional if there is only one."""
    if not names:
        raise EnoseError(f"{where} needs an entry in {section}")
    return one_of(*names), names[0] if len(names) == 1 else REQUIRED


def _sensor(name: str, found: Table, config: Table) -> Table:
    where = f"sensors.{name}"
    part = SENSORS[_choice(found, "driver", SENSORS, where)]
    fields: Fields = {"every_ms": (duration("10ms"), None), "stuck_after_ms": (duration(), "12h")}
    if isinstance(part.channels, dict):
        count = len(part.channels)
        fields["channels"] = (list_of(identifier, count, count), list(part.channels))
    if not isinstance(part.channels, str) and not part.fixed.get("scans"):
        fields["prefix"] = (identifier, OPTIONAL)
    spec = _device(found, part, fields, where, config)
    channels = part.channels(spec, where) if callable(part.channels) else part.channels
    channels = {name: channels} if isinstance(channels, str) else channels
    prefix = spec.pop("prefix", "")
    spec["channels"] = [prefix + channel for channel in spec.get("channels", channels)]
    spec |= {"name": name, "units": list(channels.values()), "where": _place(spec, config)}
    spec["roles"] = _roles(spec, part)
    return spec


def _roles(spec: Table, part: Part) -> list[str | None]:
    """A channel's role is the board file's, or else its driver's, or else that of its unit."""
    stated = spec.get("roles") or part.roles or [spec.pop("role", None)] * len(spec["units"])
    unstated = None if part.roles is None else "smell"
    return [role or UNIT_ROLES.get(unit, unstated) for role, unit in zip(stated, spec["units"], strict=True)]


def _time_readings(spec: Table, period_ms: int) -> None:
    usual_ms = min(spec.pop("usual_every_ms", period_ms), period_ms)
    spec["every_ms"] = spec["every_ms"] or usual_ms
    spec["stale_after_ms"] = spec.get("stale_after_ms") or max(3 * spec["every_ms"], LEAST_STALE_MS)


def _check_values(spec: Table, where: str, config: Table) -> None:
    if "adc" in spec:
        whole(0, config["adcs"][spec["adc"]]["inputs"] - 1)(spec["input"], f"{where}.input")
    if spec["driver"] == "mos" and not (spec["load_ohms"] or spec["divider_ohms"]):
        raise EnoseError(f"{where} needs load_ohms, divider_ohms or both")
    if spec["driver"] == "sgp41" and spec["every_ms"] > LONGEST_SGP41_MS:
        raise EnoseError(f"{where}.every must be at most {LONGEST_SGP41_MS}ms, or its conditioning harms it")
    if spec.get("limits") and spec["limits"][0] >= spec["limits"][1]:
        raise EnoseError(f"{where}.limits must be the lowest value and then the highest")
    if spec["stale_after_ms"] <= spec["every_ms"]:
        raise EnoseError(f"{where}.stale_after must be longer than {where}.every")


def _place(spec: Table, config: Table) -> str:
    """Return the device's name for the message that it does not answer."""
    if "adc" in spec:
        spec = config["adcs"][spec["adc"]]
    bus = config["buses"].get(spec.get("bus"), {})
    place = bus.get("port") or bus.get("url") or spec.get("bus", spec["driver"])
    if spec["driver"] == "modbus":
        return f"Modbus device {spec['address']} on {place}"
    if "address" in spec:
        behind = f" on port {spec['mux_port']}" if "mux_port" in spec else ""
        return f"{spec['driver']} at {spec['address']:#x}{behind}"
    if "adapter" in spec:
        return f"{spec['driver']} at chip select {spec['chip_select']}"
    return f"{spec['driver']} {spec['id'] or 'probe'}" if "id" in spec else place


def _needs(spec: Table, units: dict[str, str]) -> list[str]:
    needs = []
    for key, (check, _) in SENSORS[spec["driver"]].fields.items():
        if isinstance(check, Measured) and isinstance(spec[key], str):
            fitting = [name for name, unit in units.items() if unit == check.unit]
            if spec[key] not in fitting:
                raise EnoseError(
                    f"sensors.{spec['name']}.{key}: no channel '{spec[key]}' measures {check.unit}"
                    f"{suggestion(spec[key], fitting)}. Name one that does, or give a fixed number"
                )
            needs.append(spec[key])
    return needs
