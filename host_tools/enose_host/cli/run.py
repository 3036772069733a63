import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from enose.errors import EnoseError
from enose.types import Table
from enose_host.cli import options
from enose_host.cli.output import check_login, note
from enose_host.signals import on_termination
from enose_host.wording import counted

if TYPE_CHECKING:
    from enose.link.outbox import Outbox
    from enose.node import Node

FLAT_OUT = 1e9


@options.of_reading("window", "name_pattern", "labels_file")
def command(
    board: options.Board,
    models: options.Models = None,
    broker: options.Broker = None,
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder where records wait until they are delivered. A simulation or a replay keeps "
            "nothing without it. [default: ~/.local/state/enose/NODE]",
        ),
    ] = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Use simulated chips and smells.")] = False,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read this recording instead of the sensors.")
    ] = None,
    speed: Annotated[
        float | None,
        typer.Option(
            min=0.001,
            max=FLAT_OUT,
            metavar="N",
            help="Run N times faster. [default: 1, or full speed for a replay]",
        ),
    ] = None,
    node: options.Node = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    **reading: object,
) -> None:
    """Run a node on this computer.

    Without a broker, it prints its results. With no model either, it prints its readings.
    """
    from enose.ports.linux.port import Port
    from enose_host import boards, shipped
    from enose_host.deployment.logins import from_environment
    from enose_host.running import launch
    from enose_host.simulation.clock import SteppedClock

    config = boards.load(board, options.board_changes(node, broker, user, ca_file))
    check_login(config["mqtt"]["broker"], config["mqtt"]["user"])
    _check_mode(config, simulate, bool(replay), speed)
    speed = speed or (FLAT_OUT if replay else 1)
    trial = simulate or bool(replay)
    stores = bool(state or config["mqtt"]["broker"])
    paths = [str(shipped.find("model", name)) for name in models or []]
    with ExitStack() as stack:
        kept = state or (None if trial or not stores else launch.usual_state(config["node"]))
        folder = str(kept or stack.enter_context(TemporaryDirectory(prefix="enose-")))
        port = Port(folder, from_environment(), SteppedClock(speed) if trial else None)
        port.store.lasting = bool(kept)
        if kept:
            port.own_folder()
        if replay:
            config["mqtt"]["discovery"], config["log"]["folder"] = False, None
            config["origin"] = "replayed"
            config["outbox"]["max_bytes"] = launch.MOST_OUTBOX_BYTES  # a file outruns the link
            source = launch.replayed_source(config, port, paths, replay, reading)
        else:
            source = launch.rig_source(config, port, paths, simulate)
        stack.callback(source.close)
        ending = _run(launch.make_node(config, source, port, paths, stores), speed, bool(kept))
    if ending == "restart":
        os.execv(sys.executable, sys.orig_argv)


def _check_mode(config: Table, simulate: bool, replay: bool, speed: float | None) -> None:
    if simulate and replay:
        raise EnoseError("give --simulate or --replay, not both")
    if speed != speed:
        raise EnoseError("--speed must be a number")
    if speed not in (None, 1) and not (simulate or replay):
        raise EnoseError("--speed is for --simulate and --replay")
    if config["platform"] != "linux" and not (simulate or replay):
        raise EnoseError(f"{config['name']} is a MicroPython board: use `enose flash`, or add --simulate")


def _run(node: "Node", speed: float, kept: bool) -> str:
    on_termination(lambda *_: node.stop())
    signal.signal(signal.SIGINT, lambda *_: node.stop())
    inference, broker = node.inference, node.config["mqtt"]["broker"]
    names = [
        f"the model {one}" + ("" if one in inference.installed else ", which was sent to it")
        for one in inference.ids()
    ]
    reports = f", and reports to {broker}" if broker else ""
    note(f"The node {node.config['node']} runs {' and '.join(names) or 'no model'}{reports}.")
    ending = node.run(speed)
    if node.outbox:
        _tell_undelivered(node.outbox, kept)
    return ending


def _tell_undelivered(outbox: "Outbox", kept: bool) -> None:
    lost = len(outbox.held) if kept else outbox.backlog
    if outbox.backlog > lost:
        waiting = counted(outbox.backlog - lost, "record")
        note(f"Stopped with {waiting} not yet delivered, in {outbox.store.folder}.")
    if lost:
        why = outbox.store.fault if kept else "a trial keeps nothing without --state"
        note(f"Lost {counted(lost, 'undelivered record')}: {why}.")
