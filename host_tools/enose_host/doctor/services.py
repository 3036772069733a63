"""The checks that `doctor` makes beyond the wiring: model, clock, log, broker and a running node."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from enose.errors import EnoseError
from enose.ports.linux.clock import is_set
from enose.types import Table
from enose_host.doctor.findings import Finding, bad_channels, failure, readings
from enose_host.recorder.running_node import LATE_MS
from enose_host.remote.client import REPORTS, Remote

LEAST_FREE_BYTES = 100 * 10**6
BROKER_ADVICE = "Check the broker's address and login. docs/broker.md shows how to set Mosquitto up"


def model(config: Table, name: str) -> Finding:
    from enose_host.running.launch import check_models

    try:
        check_models([name], config)
    except EnoseError as error:
        return failure("model", str(error), "Train one on recordings from this rig")
    return Finding("ok", "model", f"{name} fits the rig's channels and period, and passes its test vectors")


def computer(config: Table) -> Iterator[Finding]:
    now = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    if is_set():
        yield Finding("ok", "clock", f"{now}, set by a time server or kept by a battery")
    else:
        advice = "Until then, readings have no time. Join a network, and run: sudo timedatectl set-ntp true"
        yield Finding("warn", "clock", f"{now}, but no time server has set it", advice)
    if config["log"]["folder"]:
        yield _log(Path(config["log"]["folder"]))
    yield _broker(config)


def _log(folder: Path) -> Finding:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        return Finding("FAIL", "log", f"cannot write in {existing}: {error.strerror}", "Change log.folder")
    free_bytes = shutil.disk_usage(existing).free
    found = f"{folder} has {free_bytes // 10**6:,} MB free"
    if free_bytes < LEAST_FREE_BYTES:
        return Finding("warn", "log", found, "Make room, or shorten log.keep")
    return Finding("ok", "log", found)


def _broker(config: Table) -> Finding:
    if not config["mqtt"]["broker"]:
        advice = "Give --broker, or set mqtt.broker"
        return Finding("warn", "broker", "none is set, so results are only printed", advice)
    try:
        with closing(Remote(config, kinds=("reply",))) as remote:
            echoed = remote.echo()
    except EnoseError as error:
        return failure("broker", str(error), BROKER_ADVICE)
    if echoed:
        return _connected(config)
    found = f"it takes the login, but a message to enose/{config['node']}/reply did not come back"
    advice = (
        f"Let this login read and write enose/{config['node']}/#: a broker drops forbidden messages silently"
    )
    return Finding("FAIL", "broker", found, advice)


def _connected(config: Table) -> Finding:
    user = config["mqtt"]["user"]
    return Finding("ok", "broker", f"{config['mqtt']['broker']} accepts {user or 'anyone, with no login'}")


def node(config: Table) -> Iterator[Finding]:
    """Check a running node by what it publishes."""
    subject = "broker"
    try:
        with closing(Remote(config, kinds=REPORTS)) as remote:
            yield _connected(config)
            subject = "node"
            remote.find_node()
            yield from _health(remote.node, remote.status, remote.health)
            if remote.status.get("period_ms"):  # otherwise it scans, and a scan may be hours away
                yield _reading(remote)
    except EnoseError as error:
        yield failure(subject, str(error), BROKER_ADVICE)


def _health(name: str, status: Table, health: Table) -> Iterator[Finding]:
    models = health.get("models") or ([status["model"]] if status.get("model") else [])
    model = " and ".join(f"the model {one}" for one in models) or "no model"
    yield Finding("ok", "node", f"{name} is online, with firmware {status.get('firmware')} and {model}")
    if not health or health.get("boot") != status.get("boot"):
        yield Finding("warn", "node", "its health has not come", f"Check who may read enose/{name}/health")
        return
    yield from bad_channels({channel: str(reason) for channel, reason in health.get("faults", {}).items()})
    for problem in health.get("problems", []):
        yield failure("node", str(problem), "See docs/troubleshooting.md")
    if health.get("paused"):
        yield Finding("warn", "cycle", "it is paused", f"Run: enose send {name} resume")
    if health.get("time") is None:
        yield Finding("warn", "clock", "the node's is not set", "Check that it can reach a time server")
    else:
        yield Finding("ok", "clock", "the node's is set")


def _reading(remote: Remote) -> Finding:
    if not remote.wait(lambda: remote.readings, (remote.status["period_ms"] + LATE_MS) / 1000):
        return Finding("FAIL", "sensors", "no reading came", f"Check who may use enose/{remote.node}/reading")
    values = remote.readings[-1]["values"]
    good = {channel: value for channel, value in values.items() if value is not None}
    found = f"{len(good)} of {len(values)} channels are good"
    if good:
        found += ": " + readings(good, remote.status.get("units", {}))
    return Finding("ok" if good == values else "FAIL", "sensors", found)
