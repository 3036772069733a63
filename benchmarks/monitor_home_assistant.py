"""Home Assistant's own MQTT integration, listening to a simulated node with two models.

It fails if Home Assistant logs a warning, or if one model's result blanks the other's entities.

Run it with Home Assistant's Python, with `enose` and `mosquitto` on the path:

    micromamba create -y -p ../ha -c conda-forge python=3.14 pip
    ../ha/bin/pip install homeassistant aiohasupervisor paho-mqtt==2.1.0
    ../ha/bin/python benchmarks/monitor_home_assistant.py demo-barn CLASSIFIER

Train the classifier on `enose record barn-ims-pi --simulate`, because that is the board that runs.
"""

import asyncio
import logging
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import MappingProxyType

from homeassistant import bootstrap, config_entries, const, core, loader

CURVE, CLASSIFIER = sys.argv[1:]
# Each run takes a model away from the one before, and with it that model's entities.
RUNS = [[CURVE, CLASSIFIER], [CLASSIFIER], []]
WATCH_S = 15  # more than one cycle
EMPTY = ("unknown", "unavailable")


class Complaints(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.seen: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.seen.append(self.format(record))


@contextmanager
def started(*words: object, **options):
    with subprocess.Popen([*map(str, words)], **options) as process:
        try:
            yield
        finally:
            process.kill()


async def home_assistant(folder: str, port: int) -> core.HomeAssistant:
    """Its core with the MQTT integration, and without its web server."""
    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.config.components.update(["http", "file_upload"])
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="mqtt",
        data={"broker": "127.0.0.1", "port": port, "protocol": "5"},
        options={},
        source="user",
        version=2,
        minor_version=1,
        unique_id=None,
        discovery_keys=MappingProxyType({}),
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    await hass.async_start()
    return hass


async def until(hass: core.HomeAssistant, node: str, condition) -> list[core.State]:
    for _ in range(1200):
        states = [state for state in hass.states.async_all() if f".{node}_" in state.entity_id]
        if states and condition(states):
            return states
        await asyncio.sleep(0.1)
    raise SystemExit(f"timed out with {[(state.entity_id, state.state) for state in states]}")


async def main(folder: str, port: int) -> None:
    hass = await home_assistant(folder, port)
    node, blanked = "barn", []

    @core.callback
    def watch(event: core.Event) -> None:
        old, new = event.data["old_state"], event.data["new_state"]
        if old and new and old.state not in EMPTY and new.state == "unknown":
            blanked.append(new.entity_id)

    hass.bus.async_listen(const.EVENT_STATE_CHANGED, watch)
    for models in RUNS:
        options = ["--simulate", "--speed", 400, "--broker", f"mqtt://127.0.0.1:{port}"]
        options += ["--state", Path(folder, "state"), *(word for one in models for word in ("--model", one))]
        with started("enose", "run", "barn-ims-pi", "--node", node, *options):
            await until(hass, node, lambda states: not any(state.state in EMPTY for state in states))
            await asyncio.sleep(WATCH_S)
            states = await until(hass, node, lambda states: True)
        print(f"\nWith {' and '.join(models) or 'no model'}: {len(states)} entities")
        for state in states:
            unit, kind = (state.attributes.get(key, "") for key in ("unit_of_measurement", "device_class"))
            print(f"  {state.entity_id:42} {state.state} {unit} {kind and f'({kind})'}")
        await until(hass, node, lambda states: all(state.state == "unavailable" for state in states))
        print("  all unavailable once it was killed")
    await hass.async_stop()
    if blanked:
        raise SystemExit(f"these lost their values: {sorted(set(blanked))}")


if __name__ == "__main__":
    logging.getLogger().addHandler(complaints := Complaints())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free_port = probe.getsockname()[1]
    try:
        with (
            TemporaryDirectory() as scratch,
            started("mosquitto", "-p", free_port, stderr=subprocess.DEVNULL),
        ):
            asyncio.run(main(scratch, free_port))
    finally:
        print(
            f"\nHome Assistant {const.__version__} logged {len(complaints.seen)} warnings",
            *complaints.seen,
            sep="\n",
        )
    raise SystemExit(bool(complaints.seen))
