"""Checking an Arduino, or another instrument that prints lines, against its entry in a board file."""

from collections.abc import Iterator
from types import SimpleNamespace

from enose.errors import EnoseError
from enose.ports.linux.clock import Clock
from enose.sensors import Garbled, lines
from enose.types import Table
from enose_host.doctor.findings import Finding, failure, readings
from enose_host.doctor.layouts import Layout
from enose_host.doctor.listening import listen

SHIPPED = "arduino-serial"


def senders(config: Table) -> list[Table]:
    """Return the sensors that are listened to. One that must be polled or has a checksum is only read."""
    serial = [spec for spec in config["sensors"] if spec["driver"] == "serial"]
    return [spec for spec in serial if not spec["poll"] and not spec["checksum"]]


def describe(config: Table, port: str, wait_ms: int) -> Iterator[Finding]:
    """Listen to a port, and give a board file for what it sends."""
    spec = next((spec for spec in config["sensors"] if spec["module"] == "lines"), None)
    if not spec:
        raise EnoseError(
            f"{config['name']} has no serial sensor. Leave the board out, to get a new board file"
        )
    bus = config["buses"][spec["bus"]]
    try:
        baud, layout = listen(port, bus["baud"], bus["framing"], wait_ms)
    except EnoseError as error:
        yield failure("port", str(error))
        return
    text = layout.board_lines(spec["name"], spec["bus"], port, baud)
    if config["name"] == SHIPPED:
        advice = "Save these lines as a board file, such as nose.toml:"
        text.insert(0, f'extends = "{SHIPPED}"')
    else:
        advice = "Put these settings in the board file:"
    yield Finding("ok", "port", _summary(port, baud, layout), advice, tuple(text))


def check(spec: Table, config: Table, wait_ms: int) -> Iterator[Finding]:
    """Listen to a sensor's port, and have its driver read the lines that came."""
    bus = config["buses"][spec["bus"]]
    try:
        baud, layout = listen(bus["port"], bus["baud"], bus["framing"], wait_ms)
    except EnoseError as error:
        yield failure(spec["name"], str(error))
        return
    values = _driver_values(spec, layout)
    if baud != bus["baud"] or len(values) < len(spec["channels"]):
        found = f"{_summary(bus['port'], baud, layout)}, which does not fit the board file"
        text = layout.board_lines(spec["name"], spec["bus"], bus["port"], baud)
        yield Finding("FAIL", spec["name"], found, "Put these settings in the board file:", tuple(text))
        return
    good = {name: value for name, value in values.items() if not isinstance(value, str)}
    if good:
        yield Finding(
            "ok", spec["name"], readings(good, dict(zip(spec["channels"], spec["units"], strict=True)))
        )
    for name in values.keys() - good.keys():
        yield Finding("FAIL", name, str(values[name]), "Check that sensor, and the sketch's arithmetic")
    if layout.period_s * 1000 > 2 * config["period_ms"]:
        found = f"a line comes only each {layout.period_s:.0f} s, so rows repeat it"
        yield Finding("warn", spec["name"], found, f'Set period = "{layout.period_s:.0f}s"')


def _driver_values(spec: Table, layout: Layout) -> dict[str, float | str]:
    """Return each channel's last value, or why it is bad. A channel that never came is left out."""
    chunks = [b"\n" + b"\n".join(layout.lines) + b"\n"]
    line = SimpleNamespace(read=lambda: chunks.pop() if chunks else b"")
    rig = SimpleNamespace(clock=Clock(), hardware=SimpleNamespace(open=lambda _: line))
    driver = lines.Driver(spec, rig)
    driver.start()
    try:
        rows = driver.read()
    except Garbled:
        return {}
    return {
        n: value for row in rows for n, value in zip(spec["channels"], row, strict=True) if value is not None
    }


def _summary(port: str, baud: int, layout: Layout) -> str:
    count = sum(column != "-" for column in layout.columns)
    return f"{port} sends {count} channels at {baud} baud, each {layout.period_s:.2g} s"
