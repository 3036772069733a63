from collections.abc import Iterator
from typing import Annotated, Any

import typer

from enose.errors import EnoseError
from enose_host.cli import options
from enose_host.wording import counted

COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


def command(
    board: options.Board,
    model: Annotated[str | None, typer.Option(metavar="FILE", help="Check that this model fits too.")] = None,
    broker: options.Broker = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    node: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ask this running node, and leave the hardware alone.")
    ] = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Check simulated chips.")] = False,
    fault: Annotated[
        list[str] | None, typer.Option(metavar="PART=FAULT", help="Break a simulated part: adc1=missing.")
    ] = None,
) -> None:
    """Check wiring, sensors, clock and broker, and say what to do about each fault."""
    from enose_host import boards

    if fault and not simulate:
        raise EnoseError("--fault is for --simulate")
    if simulate and node:
        raise EnoseError("--node asks a running node, so it does not go with --simulate")
    config = boards.load(board, options.board_changes(node, broker, user, ca_file))
    remote = not simulate and bool(node or config["platform"] == "micropython")
    statuses = [_show(finding) for finding in _findings(config, model, remote, simulate, fault or [])]
    failed, warned = statuses.count("FAIL"), statuses.count("warn")
    what = counted(len(statuses), "check") + " on simulated chips" * simulate
    print(f"{what}: {failed or 'none'} failed" + f", {warned} gave a warning" * bool(warned))
    raise typer.Exit(bool(failed))


def _findings(
    config: dict[str, Any], model: str | None, remote: bool, simulate: bool, faults: list[str]
) -> Iterator[Any]:
    from enose.ports.linux.clock import Clock
    from enose_host.doctor import services, wiring

    if simulate:
        hardware = _simulated(config, faults)
        yield from wiring.parts(config, hardware, hardware.clock)
    elif not remote:
        yield from wiring.wiring(config, Clock())
    if model:
        yield services.model(config, model)
    yield from services.node(config) if remote else services.computer(config)


def _simulated(config: dict[str, Any], faults: list[str]) -> Any:
    from enose_host.simulation.clock import SteppedClock
    from enose_host.simulation.rig import SimulatedHardware

    hardware = SimulatedHardware(config, SteppedClock())
    for text in faults:
        part, _, fault = text.partition("=")
        hardware.fail(part, fault or "?")
    return hardware


def _show(finding: Any) -> str:
    status = typer.style(f"{finding.status:4}", fg=COLOURS[finding.status])
    # A node's words come from the network, and must not steer the terminal.
    subject, found, advice = ("".join(filter(str.isprintable, text)) for text in finding[1:])
    typer.echo(f"{status}  {subject}: {found}" + f"\n      {advice}" * bool(advice))
    return finding.status
