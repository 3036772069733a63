"""The node: rows from a source, through the models, into the outbox, and out to the broker."""

import json

from enose import __version__
from enose.crashes import Crashes
from enose.errors import EnoseError
from enose.inference import Inference
from enose.types import Row, Table, Values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose.interfaces import Port, RowSource
    from enose.link.commands import Commands
    from enose.link.records import Item
    from enose.link.uplink import Uplink

BUSY_MS, IDLE_MS = 20, 200
CHECK_MS, HEALTH_MS = 1000, 60_000
STALLED_MS = 30_000
GOODBYE_MS = 2000
STEERING = "steering"


class Node:
    """`models` are the paths of the installed models. `log` is a RotatingLog, or None.

    An `outbox.max_bytes` of 0 in `config` stores nothing. An `origin` marks records that are not real.
    """

    def __init__(
        self, config: Table, source: "RowSource", port: "Port", models: list[str], log: "Any" = None
    ):
        self.config, self.source, self.port, self.log = config, source, port, log
        self.crashes = Crashes(port.store, port.reset_cause)
        self._restore_steering()
        self.inference = Inference(port.store, models, source, config["name"])
        if not self.crashes.safe_mode:
            self.inference.start(self.crashes.crashed)
        # The models load first. Their tables need long free stretches of a board's heap, and code does not.
        port.tidy()
        from enose.link.journal import Journal
        from enose.link.outbox import Outbox

        max_bytes = config["outbox"]["max_bytes"]
        self.outbox = Outbox(port.store, max_bytes, config["outbox"].get("bits", ())) if max_bytes else None
        self.scans = hasattr(source, "summary")  # its rows go to the model, and one reading sums them up
        self.units = getattr(source, "summary_units", source.units)
        channels = list(self.units) if self.scans else source.channels
        self.journal = Journal(channels, port.clock, self.outbox, config.get("origin", ""))
        self.link = self._open_link()
        self.commands: Commands | None = None
        self.ending = self.log_fault = ""
        self.told: list[Any] = [None, []]  # the state and the troubles in the last health
        self.announced: list[str] | None = None
        self.check_at_ms = self.health_at_ms = 0
        self.progress_ms = port.real_clock.uptime_ms()

    def run(self, speed: float = 1) -> str:
        """Returns `stop` or `restart`. `speed` is that of a simulated clock."""
        try:
            while not self.ending:
                wait_ms = self.step()
                if not self.source.finished:
                    self.port.clock.sleep_ms(min(self.source.wait_ms(), max(int(wait_ms * speed), 1)))
                elif self.link and (self.link.outbox.backlog or self.link.refiller):
                    self.port.real_clock.sleep_ms(wait_ms)
                else:
                    self.stop()
        except Exception as error:
            self.stop(f"crash: {type(error).__name__}: {error}"[:120])
            raise
        finally:
            self.close()
        return self.ending

    def stop(self, cause: str = "stop") -> None:
        """Ends `run`. A signal handler or another thread may call it."""
        self.ending = cause

    def step(self) -> int:
        """Do what is due, without waiting. Returns the real milliseconds until the link needs a turn."""
        row = self.source.poll()
        if row:
            self._sample(row)
        now_ms = self.port.real_clock.uptime_ms()
        if self.outbox:
            self.outbox.poll(now_ms, self.source.finished)
        for event in self.link.poll(now_ms) if self.link else ():
            self._hear(event, now_ms)
        if now_ms >= self.check_at_ms:
            self._check(now_ms)
        if self.link:
            self.link.send(now_ms, self.source.finished)
        if row or self.source.wait_ms():
            self.progress_ms = now_ms
        if now_ms - self.progress_ms < STALLED_MS:
            self.port.feed()
        return BUSY_MS if self.link and self.link.busy() else IDLE_MS

    def close(self) -> None:
        """The pump and valve first, then the records, then the goodbye."""
        self.source.close()
        self.crashes.note(self.ending or "stop")
        if self.outbox:
            self.outbox.poll(self.port.real_clock.uptime_ms(), True)
        if not self.ending.startswith("crash"):
            self.inference.save()
            if self.link:
                self._say_goodbye(self.link)
        if self.outbox:
            self.outbox.close()

    def steer(self, changes: Table) -> bool:
        """Pause, resume or change the cycle. Return whether that was saved, to last across restarts."""
        if "cycle" in changes:
            self.source.set_cycle(changes["cycle"])
        if "paused" in changes:
            (self.source.pause if changes["paused"] else self.source.resume)()
        self.steering.update(changes)
        return self.port.store.save(STEERING, self.steering)

    def status(self) -> Table:
        models = [self.inference.running[model_id].status for model_id in self.inference.ids()]
        return {
            "state": "offline" if self.ending else "online",
            "boot": self.journal.boot,
            "firmware": __version__,
            "board": self.config["name"],
            "device": self.port.device,
            "period_ms": None if self.scans else self.source.period_ms or self.config["period_ms"],
            "model": models[0]["id"] if models else None,
            "labels": models[0]["labels"] if models else [],
            "models": models,
            "units": self.units,
        }

    def health(self) -> Table:
        uptime_ms, ids = self.port.clock.uptime_ms(), self.inference.ids()
        health: Table = {
            "boot": self.journal.boot,
            "time": self.journal.time(uptime_ms),
            "uptime_ms": uptime_ms,
            "phase": self.source.phase,
            "paused": self.steering["paused"],
            "faults": self.source.faults(),
            "problems": self._problems(),
            "backlog": self.link.backlog() if self.link else self.outbox.backlog if self.outbox else 0,
            "sent": self.link.sent() if self.link else 0,
            "device": self.port.device,
            "twin": self.link and self.link.echo.twin or None,
            "dropped": self.outbox.dropped if self.outbox else 0,
            "reconnects": max(self.link.connections - 1, 0) if self.link else 0,
            "free_memory": self.port.free_memory(),
            "free_disk": self.port.store.free_bytes(),
            "reset_cause": self.crashes.cause,
            "firmware": __version__,
            "model": ids[0] if ids else None,
            "models": ids,
            "safe_mode": self.crashes.safe_mode,
        }
        for one in self.inference.running.values():
            for key, value in one.runner.health().items():
                health[key] = health.get(key) or value
        return health

    def _open_link(self) -> "Uplink | None":
        if not self.config["mqtt"]["broker"] or not self.outbox:
            return None
        from enose.link import uplink

        will = json.dumps({"state": "offline", "boot": self.journal.boot}).encode()
        settings = uplink.settings(
            self.config, self.port.secrets.get("mqtt_password"), will, self.port.device
        )
        return uplink.Uplink(self.config["node"], self.journal.boot, self.port.connect(settings), self.outbox)

    def _open_commands(self) -> "Commands":
        from enose.link.commands import BOARD_MAX_BYTES, LINUX_MAX_BYTES, Commands

        max_bytes = BOARD_MAX_BYTES if self.config["memory"] else LINUX_MAX_BYTES
        return Commands(self.config["node"], self.port.secrets.get("command_key"), max_bytes, self._act)

    def _act(self, command: Table) -> "Table | None":
        from enose.control import Control

        return Control(self).action(command)(command)

    def _restore_steering(self) -> None:
        cycle, saved = self.config["cycle"], self.port.store.load(STEERING)
        self.steering = {"board": cycle, "cycle": cycle, "paused": False}
        changes = [{"paused": True}] if saved.get("paused") else []
        if saved and saved["cycle"] != saved["board"]:
            changes.append({"cycle": saved["cycle"]} if saved["board"] == cycle else {})  # {} forgets it
        for change in changes:
            try:
                self.steer(change)
            except EnoseError as error:
                self.port.say(f"a command that was sent earlier is set aside: {error}")

    def _sample(self, row: Row) -> None:
        values, phase, uptime_ms = row
        self.journal.follow_clock()
        unix_ms = self.journal.time(uptime_ms)
        items = self._readings(values, phase, uptime_ms)
        shown = len(items) if self.inference.running else 0
        for model_id, result in self.inference.push(row, unix_ms, self.source.exposure_ended):
            items.append(self.journal.result(result, model_id, uptime_ms))
        if not self.link:
            from enose.link.records import message

            for item in items[shown:]:
                self.port.show(message(item)[1])
        if self.log:
            try:
                self.log.write(values, phase, uptime_ms, unix_ms)
                self.log_fault = ""
            except OSError as error:
                self.log_fault = f"cannot write the log: {error}"
        has_ended = (phase == "purge" or self.source.exposure_ended) and self.source.phase != "purge"
        if (has_ended or self.source.phase == "rest") and self.port.prepare_radio_reset():
            self.stop("radio")  # between cycles, so that no exposure is spoiled

    def _readings(self, values: Values, phase: str, uptime_ms: int) -> "list[Item]":
        if not self.scans:
            return [self.journal.reading(values, phase, uptime_ms)]
        summary = [self.source.summary[name] for name in self.units]  # type: ignore[attr-defined]
        return [] if phase == "sample" else [self.journal.reading(summary, "sample", uptime_ms)]

    def _hear(self, event: "tuple[Any, ...]", now_ms: int) -> None:
        if event[0] == "up":
            self.announced, self.health_at_ms = None, 0
        else:
            self.commands = self.commands or self._open_commands()
            reply = self.commands.receive(event[2], event[3], now_ms)
            if not reply or not self.link:
                return
            self.link.post("reply", reply)
            if not reply["ok"]:
                return
        self.check_at_ms = 0

    def _check(self, now_ms: int) -> None:
        """Tell of new troubles, and send the status and health if they have changed or are due."""
        self.check_at_ms = now_ms + CHECK_MS
        self.port.tidy()
        self.crashes.poll(self.port.clock.uptime_ms())
        self.journal.follow_clock()
        if self.port.store.remade:
            self.port.store.remade = False
            self.steer({})
            self.inference.choose(self.inference.changes, self.inference.on_trial)
        faults = self.source.faults()
        troubles = (_by_cause(faults) if faults else []) + self._problems()
        for text in troubles:
            if text not in self.told[1]:
                self.port.say(text)
        ids = self.inference.ids()
        told = [(ids, self.source.phase, self.steering["paused"]), troubles]
        if self.link and self.link.connected:
            if self.announced != ids:
                self._announce(self.link)
                self.announced = ids
            if told != self.told or now_ms >= self.health_at_ms:
                self.link.post("health", self.health())
                self.health_at_ms = now_ms + HEALTH_MS
        self.told = told

    def _announce(self, link: "Uplink") -> None:
        status = self.status()
        link.post("status", status)
        if self.config["mqtt"]["discovery"]:
            try:
                from enose.link.discovery import Announcement

                message = Announcement(status, self.config["node"], self.port.store)
            except MemoryError:
                return  # the broker still has the last copy
            link.queue(message.topic, message, True)

    def _problems(self) -> list[str]:
        safe = "safe mode: the model is set aside after repeated crashes" if self.crashes.safe_mode else ""
        full = "the outbox is full: old records are being thinned" if self.outbox and self.outbox.full else ""
        unread = self.outbox.fault if self.outbox else ""
        others = [self.port.store.fault, unread, full, self.log_fault]
        others += self.link.problems() if self.link else []
        return [text for text in [safe] + sorted(self.inference.problems.values()) + others if text]

    def _say_goodbye(self, link: "Uplink") -> None:
        self.ending = self.ending or "stop"
        link.post("health", self.health())
        link.post("status", self.status())
        clock = self.port.real_clock
        until_ms = clock.uptime_ms() + GOODBYE_MS
        while (link.busy() or link.echo.trusted and link.outbox.unconfirmed) and clock.uptime_ms() < until_ms:
            link.send(clock.uptime_ms(), True)
            clock.sleep_ms(5)
            link.poll(clock.uptime_ms())
        link.transport.close()


def _by_cause(faults: dict[str, str]) -> list[str]:
    """One line for all the channels of an unplugged chip."""
    causes = sorted(set(faults.values()))
    return [", ".join(name for name in faults if faults[name] == why) + ": " + why for why in causes]
