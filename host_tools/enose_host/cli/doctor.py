from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from enose.errors import EnoseError
from enose.types import Table
from enose_host.cli import options
from enose_host.cli.output import check_login, note
from enose_host.wording import counted

if TYPE_CHECKING:
    from enose_host.doctor.findings import Finding
    from enose_host.simulation.rig import SimulatedHardware

COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}
LISTENING = "Listening to the port. A sketch that preheats its sensors may take minutes."


def command(
    board: Annotated[
        str | None,
        typer.Argument(metavar="BOARD", help="A board file, or a shipped board's name. --port needs none."),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="FILE", help="Check that this model fits too.")] = None,
    broker: options.Broker = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    node: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ask this running node through the broker.")
    ] = None,
    port: Annotated[
        str | None,
        typer.Option(
            "--port", metavar="PORT", help="Listen to an Arduino, or list a MicroPython board's chips."
        ),
    ] = None,
    wait: Annotated[str, typer.Option(metavar="TIME", help="How long an Arduino may stay silent.")] = "3min",
    simulate: Annotated[bool, typer.Option("--simulate", help="Check simulated chips.")] = False,
    fault: Annotated[
        list[str] | None,
        typer.Option(metavar="PART=FAULT", help="Break a simulated part, as in adc1=missing."),
    ] = None,
) -> None:
    """Check the wiring, sensors, clock and broker. It says what to do about each fault."""
    from enose_host import boards
    from enose_host.doctor.sketch import SHIPPED
    from enose_host.durations import parse_ms

    if not board and not port:
        raise EnoseError("give a BOARD, or --port PORT to listen to an Arduino")
    if port and (simulate or node or model):
        raise EnoseError(
            "--port looks only at that port, so it does not go with --simulate, --node or --model"
        )
    if fault and not simulate:
        raise EnoseError("--fault is for --simulate")
    if simulate and node:
        raise EnoseError("--node asks a running node, so it does not go with --simulate")
    config = boards.load(board or SHIPPED, options.board_changes(node, broker, user, ca_file))
    check_login(config["mqtt"]["broker"], config["mqtt"]["user"])
    remote = not simulate and bool(node or config["platform"] == "micropython")
    wait_ms = parse_ms(wait, "--wait")
    if port:
        findings = _on_port(config, port, wait_ms)
    else:
        findings = _findings(config, model, remote, simulate, fault or [], wait_ms)
    statuses = [_show(finding) for finding in findings]
    failed, warned = statuses.count("FAIL"), statuses.count("warn")
    what = counted(len(statuses), "check") + (" on simulated chips" if simulate else "")
    print(f"{what}: {failed or 'none'} failed" + (f", {warned} gave a warning" if warned else ""))
    raise typer.Exit(bool(failed))


def _on_port(config: Table, port: str, wait_ms: int) -> Iterator["Finding"]:
    if config["platform"] == "micropython":
        from enose_host.doctor import usb

        return usb.scan(config, port)
    from enose_host.doctor import sketch

    note(LISTENING)
    return sketch.describe(config, port, wait_ms)


def _findings(
    config: Table, model: str | None, remote: bool, simulate: bool, faults: list[str], wait_ms: int
) -> Iterator["Finding"]:
    from enose.ports.linux.clock import Clock
    from enose_host.doctor import chips, services, sketch, wiring

    if simulate:
        hardware = _simulated(config, faults)
        yield from chips.scan(config, hardware, hardware.clock)
        yield from wiring.parts(config, hardware, hardware.clock)
    elif not remote:
        if sketch.senders(config):
            note(LISTENING)
        yield from wiring.wiring(config, Clock(), wait_ms)
    if model:
        yield services.model(config, model)
    yield from services.node(config) if remote else services.computer(config)


def _simulated(config: Table, faults: list[str]) -> "SimulatedHardware":
    from enose_host.simulation.clock import SteppedClock
    from enose_host.simulation.rig import SimulatedHardware

    hardware = SimulatedHardware(config, SteppedClock())
    for text in faults:
        part, _, fault = text.partition("=")
        hardware.fail(part, fault or "?")
    return hardware


def _show(finding: "Finding") -> str:
    status = typer.style(f"{finding.status:4}", fg=COLOURS[finding.status])
    # A node's words come from the network, and must not steer the terminal.
    subject, found, advice = ("".join(filter(str.isprintable, text)) for text in finding[1:4])
    typer.echo(f"{status}  {subject}: {found}")
    if advice:
        typer.echo(f"      {advice}")
    if finding.lines:
        typer.echo("\n" + "\n".join(finding.lines) + "\n")
    return finding.status
