"""What a board's main.py runs: the node, on the board's own buses, radio and watchdog.

The firmware is imported late, under the watchdog and with the outputs safe. None of it is held at this
level, so a stopped node's heap is free for `enose flash` to test a model in.
"""

import gc
import json
import sys
import time

from enose.errors import EnoseError
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose.node import Node

CONFIG, SECRETS, STATE = "config.json", "secrets.json", "state"
FORMAT = 2
RETRY_S = 5
STOPPED_S = 600
FIRST_GARBAGE_BYTES = 2048  # between collections, until `Port.tidy` knows how much heap is free

watchdog: "Any" = None  # its timer stops if it is collected


def run() -> None:
    """Run the node, and reset the board when it ends. After Ctrl-C that waits, for use of the prompt."""
    gc.threshold(FIRST_GARBAGE_BYTES)  # type: ignore[attr-defined]
    from enose.ports.micropython.watchdog import Watchdog, reset

    global watchdog
    watchdog = Watchdog()
    try:
        _run_node()
    except KeyboardInterrupt:
        from enose.crashes import note_interruption
        from enose.ports.store import Store

        watchdog.feed(STOPPED_S)
        note_interruption(Store(STATE))
        print(f"enose: stopped. The board restarts in {STOPPED_S // 60} minutes, or at machine.reset()")
        return
    reset()


def read_config() -> Table:
    config = _read(CONFIG)
    if config.get("format") == 1:
        config["models"] = [config["model"]] if config["model"] else []
    elif config.get("format") != FORMAT:
        raise EnoseError(f"{CONFIG} is missing, or is not for this firmware: run enose flash again")
    return config


def assemble(config: Table, hardware: "Any", feed: "Any") -> "Node":
    from enose.ports.micropython.port import Port

    port = Port(config, STATE, _read(SECRETS), feed)  # first, because it starts the radio
    from enose.node import Node
    from enose.sources.rig import open_source

    return Node(config, open_source(config, hardware, port.clock), port, config["models"])


def forgive() -> None:
    """For `enose flash`: new firmware starts out of safe mode, and the reset that starts it is no crash."""
    from enose.crashes import Crashes
    from enose.ports.store import Store

    crashes = Crashes(Store(STATE), "power")
    crashes.forgive()
    crashes.note("restart")


def _run_node() -> None:
    from enose.ports.micropython.hardware import Hardware

    try:
        config = read_config()
        hardware = Hardware(config)
        try:
            assemble(config, hardware, watchdog.feed).run()
        finally:
            hardware.close()
    except Exception as error:
        if isinstance(error, EnoseError):
            print("enose:", error)
        else:
            sys.print_exception(error)  # type: ignore[attr-defined]
        time.sleep_ms(RETRY_S * 1000)  # type: ignore[attr-defined]  # time to read that, and to press Ctrl-C


def _read(name: str) -> Table:
    from enose.texts import interned

    seen: dict[str, Any] = {}

    def shared(value: "Any") -> "Any":
        """The value with only one copy of each text and list, since the sensors repeat the same ones."""
        if isinstance(value, dict):
            return {shared(key): shared(item) for key, item in value.items()}
        if isinstance(value, list):
            value = [shared(item) for item in value]
            if value and isinstance(value[0], dict):
                return value
        return seen.setdefault(repr(value), interned(value) if isinstance(value, str) else value)

    try:
        with open(name) as file:
            return shared(json.load(file))
    except OSError:
        return {}
    except ValueError:
        raise EnoseError(f"{name} is not valid JSON: run enose flash again")
