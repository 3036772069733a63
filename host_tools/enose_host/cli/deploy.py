import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from enose.errors import EnoseError
from enose.types import Table
from enose_host.cli import options
from enose_host.cli.output import check_login, note

if TYPE_CHECKING:
    from enose_host.deployment.earlier import Earlier
    from enose_host.deployment.installer import Computer
    from enose_host.deployment.target import Target
    from enose_host.monitor.deploying import Wishes


def command(
    board: Annotated[
        str | None, typer.Argument(metavar="BOARD", help="A board file, or a shipped board's name.")
    ] = None,
    models: options.Models = None,
    host: Annotated[
        str | None,
        typer.Option(metavar="USER@HOST", help="Install on this Pi, over ssh. [default: this computer]"),
    ] = None,
    ssh_option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="An option for ssh, such as Port=2222.")
    ] = None,
    node: options.Node = None,
    broker: options.Broker = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Remove the models of the last deploy.")
    ] = False,
    no_broker: Annotated[bool, typer.Option("--no-broker", help="Remove the broker and its login.")] = False,
    simulate: Annotated[bool, typer.Option("--simulate", help="Run the node on simulated chips.")] = False,
    monitor: Annotated[bool, typer.Option("--monitor", help="Install the monitor, and not a node.")] = False,
    with_broker: Annotated[
        bool, typer.Option("--with-broker", help="For --monitor: also set up a broker with a login.")
    ] = False,
    notify: options.Notify = None,
    webhook: options.Webhook = None,
    heartbeat: options.Heartbeat = None,
    steer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NODE", help="For --monitor: let the page steer this node. You can give several."
        ),
    ] = None,
    root: Annotated[
        str, typer.Option(metavar="DIR", help="Install under this folder as if it were /, and start nothing.")
    ] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the files, and change nothing.")] = False,
) -> None:
    """Set up a Pi to run a node or the monitor.

    Run it again to update the Pi. It keeps every setting that you do not give.
    """
    from enose_host.deployment import earlier, installer, logins, pi

    root, computer = pi.checked_root(root), installer.Computer(host, ssh_option or [])
    if monitor:
        from enose_host.monitor.deploying import Wishes

        if board or models or node or no_model or no_broker or simulate:
            raise EnoseError(
                "--monitor takes no board, model or other option of a node: deploy the node apart"
            )
        wishes = Wishes(broker, user, ca_file, with_broker, notify, webhook, heartbeat, steer or [])
        return _monitor(wishes, computer, root, dry_run)
    urls = {"NOTIFY": notify, "WEBHOOK": webhook, "HEARTBEAT": heartbeat}
    if with_broker or steer or any(url and f"ENOSE_{name}" not in os.environ for name, url in urls.items()):
        raise EnoseError("--with-broker, --notify, --webhook, --heartbeat and --steer are for --monitor")
    if not board:
        raise EnoseError("name the board to deploy, or give --monitor")
    if no_model and models or no_broker and (broker or user or ca_file):
        raise EnoseError("--no-model and --no-broker remove what the other options would set: give only one")
    with TemporaryDirectory() as folder:
        before = earlier.read(computer, root, Path(folder))
        changes = options.board_changes(node, broker, user, ca_file)
        target = _target(board, [] if no_model else models or None, changes, no_broker, before)
    files = pi.plan(target, root, simulate)
    name, place = target.config["node"], host or "this computer"
    check_login(target.config["mqtt"]["broker"], target.config["mqtt"]["user"])
    if not target.config["mqtt"]["broker"]:
        note("note: there is no --broker, so the node's results go only to its journal")
    if target.config["log"]["folder"]:
        note(f"note: the node keeps its log in {root}/var/lib/enose/log")
    if dry_run:
        return _show(files, place)
    has_password = before.has_login(target.config["mqtt"])
    secrets = logins.gather(target.config, ("mqtt_password",) if has_password else ())
    if has_password and "mqtt_password" not in secrets:
        files["keep-password"] = b""
    installer.install(files, secrets, computer)
    if root:
        print(f"Installed the node {name} under {root} on {place}. It was not started.")
    else:
        print(f"The node {name} is running on {place}. To follow it there: journalctl -fu enose")


def _monitor(wishes: "Wishes", computer: "Computer", root: str, dry_run: bool) -> None:
    from enose_host.deployment import installer
    from enose_host.monitor import deploying

    is_first, address = not deploying.is_installed(computer, root), deploying.address(computer)
    deploying.check(wishes, is_first)
    check_login(wishes.broker, wishes.user)
    files = deploying.plan(wishes, root)
    if dry_run:
        return _show(files, address)
    secret_files, environment = deploying.gather(wishes, root, address, is_first)
    installer.install(files | secret_files, environment, computer)
    if root:
        print(f"Installed the monitor under {root} on {address}. It was not started.")
    else:
        print(f"The monitor is running at {environment['monitor_link']}")
    if wishes.with_broker:
        print(f"Deploy the nodes with: --broker mqtt://{address} --user {environment['mqtt_user']}")


def _show(files: dict[str, bytes], place: str) -> None:
    for path, data in files.items():
        print(f"==> {path} <==\n{f'{len(data):,} bytes' if path.endswith('.enose') else data.decode()}\n")
    note(f"Nothing was changed. These files, enose itself and the secrets would go to {place}.")


def _target(
    board: str, models: list[str] | None, changes: Table, no_broker: bool, before: "Earlier"
) -> "Target":
    """Add what is kept from the last deploy to the options. Its models stay if `models` is None."""
    from enose_host import boards
    from enose_host.deployment.target import prepare

    boards.load(board, changes)  # so that a mistake in it is named first
    kept = {k: v for k, v in before.kept(boards.read(board, changes)).items() if k == "node" or not no_broker}
    target = prepare(board, "linux", before.models if models is None else models, changes | kept, no_broker)
    if misfit := target.misfit():
        hint = ". That model is from the last deploy: give --model or --no-model" if models is None else ""
        raise EnoseError(misfit + hint)
    names = [f"{key} = {value}" if key != "mqtt.ca_file" else key for key, value in kept.items()]
    if models is None:
        names += [f"the model {model.id}" for model in target.models]
    if names:
        note(f"note: kept from the last deploy: {', '.join(names)}")
    return target
