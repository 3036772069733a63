from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from enose.errors import EnoseError
from enose.types import Table
from enose_host.cli import options
from enose_host.cli.output import check_login, note

if TYPE_CHECKING:
    from enose_host.recorder.session import Recordable

Duration = Annotated[
    str | None, typer.Option(metavar="30s", help="The length of this phase. [default: from the board]")
]


def command(
    board: options.Board,
    label: Annotated[
        list[str], typer.Option(metavar="NAME", help="The smell. Repeat it to take several in turn.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for today's recordings.")
    ],
    count: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Record each smell N times.")] = 1,
    warmup: Duration = None,
    baseline: Duration = None,
    sample: Duration = None,
    purge: Duration = None,
    broker: Annotated[
        str | None, typer.Option(metavar="URL", help="Record from a running node, through this broker.")
    ] = None,
    node: options.Node = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Use simulated chips and smells.")] = False,
    speed: Annotated[
        float | None,
        typer.Option(min=0.001, metavar="N", help="Simulate N times faster. [default: full speed]"),
    ] = None,
    day: Annotated[
        int, typer.Option(min=0, metavar="N", help="Simulate the weather and the drift of day N.")
    ] = 0,
) -> None:
    """Record smells for training.

    It tells you when to give clean air, when to present the smell, and when to take it away.
    Ctrl-C stops it, and loses nothing.
    """
    from enose_host import boards
    from enose_host.data import declared_roles
    from enose_host.data.writer import check_label
    from enose_host.recorder import session

    labels = [check_label(name) for name in label] * count
    config = boards.load(board, options.board_changes(node, broker, user, ca_file))
    check_login(config["mqtt"]["broker"], config["mqtt"]["user"])
    durations = {"warmup": warmup, "baseline": baseline, "sample": sample, "purge": purge}
    if not simulate and (speed or day):
        raise EnoseError("--speed and --day are for --simulate")
    if simulate and (broker or node):
        raise EnoseError("--broker and --node record a running node, so they do not go with --simulate")
    remote = not simulate and bool(broker or node or config["platform"] == "micropython")
    if remote and any(durations.values()):
        raise EnoseError("a running node keeps its own cycle: change that with `enose send`")
    config = session.back_to_back(config, **durations)
    output.mkdir(parents=True, exist_ok=True)  # fail now, not after the warm-up
    declared_roles.save(output, boards.channels(config), boards.roles(config))
    if simulate:
        source = _simulated(config, labels, output, speed, day)
    else:
        source = _remote(config) if remote else _local(config)
    _record(source, config, labels, output, "-simulated" if simulate else "", timed=not remote)


def _local(config: Table) -> "Recordable":
    from enose.ports.linux.clock import Clock
    from enose.ports.linux.hardware import Hardware
    from enose.sources.rig import open_source

    return open_source(config, Hardware(config), Clock())


def _remote(config: Table) -> "Recordable":
    from enose_host.recorder.running_node import RunningNode

    return RunningNode(config)


def _simulated(config: Table, labels: list[str], output: Path, speed: float | None, day: int) -> "Recordable":
    from enose.sources.rig import open_source
    from enose_host.simulation.air import Air
    from enose_host.simulation.clock import SteppedClock
    from enose_host.simulation.rig import SimulatedHardware

    # The same command gives the same exposures, but never ones that are in this folder or another already.
    take = (output.resolve().name, *labels, sum(1 for _ in output.glob("*/*.csv")))
    clock = SteppedClock(speed)
    return open_source(config, SimulatedHardware(config, clock, day, Air(day, labels, take), take), clock)


def _record(
    source: "Recordable", config: Table, labels: list[str], output: Path, tag: str, timed: bool
) -> None:
    from enose_host.recorder.display import Guide
    from enose_host.recorder.session import Session, stopping_safely

    guide = Guide(config, {channel: source.units[channel] for channel in source.channels}, timed)
    session = Session(source, output, guide, tag)
    try:
        with stopping_safely(source), guide:
            session.run(labels)
    except KeyboardInterrupt:
        note("Stopped. Every row so far is saved." if session.paths else "Stopped before the first baseline.")
        raise typer.Exit(130) from None
    finally:
        for path in session.paths:
            print(path)
