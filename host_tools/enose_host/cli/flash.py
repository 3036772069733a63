from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from enose.errors import EnoseError
from enose_host.cli import options
from enose_host.cli.output import check_login, note, progress

if TYPE_CHECKING:
    from enose_host.deployment.target import Target


def command(
    board: options.Board,
    models: options.Models = None,
    port: Annotated[
        str | None, typer.Option("--port", metavar="PORT", help="The board's serial port, or auto.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the files here instead, without secrets.")
    ] = None,
    wifi: Annotated[
        str | None, typer.Option(metavar="SSID", help="The Wi-Fi network. Set ENOSE_WIFI_PASSWORD too.")
    ] = None,
    node: options.Node = None,
    broker: options.Broker = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use no network: the node prints its results over USB.")
    ] = False,
) -> None:
    """Put the firmware and models on a MicroPython board."""
    from enose_host.deployment import logins, tree
    from enose_host.deployment.memory import check_fit
    from enose_host.deployment.target import prepare

    if bool(port) == bool(out):
        raise EnoseError("give either --port PORT (auto finds the board) or --out DIR")
    changes = options.board_changes(node, broker, user, ca_file)
    target = prepare(board, "micropython", models or [], changes | {"wifi.ssid": wifi}, offline)
    if offline:
        target.config["wifi"]["ssid"] = None
    if target.config.get("chip") == "esp32-s3" and target.config["wifi"]["country"]:
        note("note: wifi.country has no effect on an ESP32")
    check_login(target.config["mqtt"]["broker"], target.config["mqtt"]["user"])
    note(check_fit(target.config, target.models))
    files = tree.build(target)
    lacking = [text for text in [target.misfit(), *([] if offline else _lacking(target))] if text]
    if out:
        tree.write(files, out)
        wanted = ", ".join([*logins.wanted(target.config).values(), "a command key"])
        for text in [*lacking, f"the tree has no secrets: --port adds {wanted}"]:
            note(f"note: {text}")
        print(f"Wrote {out}: {len(files)} files, {sum(map(len, files.values())):,} bytes")
    elif lacking:
        raise EnoseError("; ".join(lacking))
    else:
        _flash(target, files, str(port))


def _lacking(target: "Target") -> list[str]:
    broker = target.config["mqtt"]["broker"]
    needs = {
        "there is no Wi-Fi network: give --wifi SSID": target.config["wifi"]["ssid"],
        "there is no broker: give --broker URL, or --offline": broker,
        "TLS on a board needs --ca-file": target.ca or not str(broker).startswith("mqtts:"),
    }
    return [text for text, met in needs.items() if not met]


def _flash(target: "Target", files: dict[str, bytes], port: str) -> None:
    import json

    from enose_host.boards import pins
    from enose_host.deployment import device, logins, memory, tree

    files[tree.SECRETS] = json.dumps(logins.gather(target.config), ensure_ascii=False).encode()
    with device.connect(port) as board, progress() as report:
        chip, heap_bytes = device.measure(board)
        if chip:
            pins.check(target.config, chip)
        note(memory.check_measured(target.config, target.models, heap_bytes))
        tested = device.install(board, files, report)
    passed = (
        f"The model passed its self-test there, at {tested['us_per_decision']:,} us a decision."
        if tested
        else ""
    )
    print(f"Flashed and restarted the node {target.config['node']}. {passed}".strip())
