"""Checking a board's buses, ADCs and sensors, and filling in all that the firmware needs to know of them."""

from enose.errors import EnoseError
from enose.types import Table
from enose_host.boards.parts import ADCS, ANALOG, BUSES, SENSORS, Part
from enose_host.boards.settings import (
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

SERIAL_EVERY_MS = 1000  # so that the port's buffer never fills
LEAST_STALE_MS = 5000


def bus(found: Table, where: str, config: Table) -> Table:
    types = BUSES[config["platform"]]
    kind = _choice(found, "type", types, where)
    return read(found, {"type": (text, REQUIRED), **types[kind]}, where)


def adc(found: Table, where: str, config: Table) -> Table:
    return _device(found, ADCS[_choice(found, "driver", ADCS, where)], {}, where, config)


def sensors(found: Table, config: Table) -> list[Table]:
    """Check the sensors. They keep the file's order, but each comes after those that it needs."""
    waiting = [_sensor(name, entry, config) for name, entry in found.items()]
    if not waiting:
        raise EnoseError("sensors is empty: a board needs at least one")
    if any(spec.get("scans") for spec in waiting) and (len(waiting) > 1 or config["outputs"]):
        raise EnoseError("an instrument that scans is a whole rig: it takes no other sensors, and no outputs")
    measured = units(waiting)
    for spec in waiting:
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
    if part.bus == "adc":
        fields |= {"adc": _link(list(config["adcs"]), "[adcs]", where), **ANALOG}
    elif part.bus:
        names = [name for name, bus in config["buses"].items() if bus["type"] == part.bus]
        fields["bus"] = _link(names, f'[buses] with type = "{part.bus}"', where)
    return read(found, fields, where) | part.fixed | {"module": part.module}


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
    spec = _device(found, part, fields, where, config)
    channels = part.channels(spec, where) if callable(part.channels) else part.channels
    channels = {name: channels} if isinstance(channels, str) else channels
    spec |= {"name": name, "units": list(channels.values()), "where": _place(spec, config)}
    spec.setdefault("channels", list(channels))
    usual_ms = min(config["period_ms"], SERIAL_EVERY_MS) if part.bus == "serial" else config["period_ms"]
    spec["every_ms"] = spec["every_ms"] or usual_ms
    spec["stale_after_ms"] = spec.get("stale_after_ms") or max(3 * spec["every_ms"], LEAST_STALE_MS)
    _check_values(spec, where, config)
    return spec


def _check_values(spec: Table, where: str, config: Table) -> None:
    if "adc" in spec:
        whole(0, config["adcs"][spec["adc"]]["inputs"] - 1)(spec["input"], f"{where}.input")
    if spec["driver"] == "mos" and not (spec["load_ohms"] or spec["divider_ohms"]):
        raise EnoseError(f"{where} needs load_ohms, divider_ohms or both")
    if spec.get("limits") and spec["limits"][0] >= spec["limits"][1]:
        raise EnoseError(f"{where}.limits must be the lowest value and then the highest")
    if spec["stale_after_ms"] <= spec["every_ms"]:
        raise EnoseError(f"{where}.stale_after must be longer than {where}.every")


def _place(spec: Table, config: Table) -> str:
    """Return the device's name for the message that it does not answer."""
    if "adc" in spec:
        spec = config["adcs"][spec["adc"]]
    if "address" in spec:
        return f"{spec['driver']} at {spec['address']:#x}"
    bus = config["buses"].get(spec.get("bus"), {})
    return bus.get("port") or bus.get("url") or spec.get("bus", spec["driver"])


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
