import gc
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from enose.errors import EnoseError
from enose_host.cli import options
from enose_host.cli.output import check_login, note
from enose_host.signals import on_termination


def command(
    broker: Annotated[str, typer.Option(metavar="URL", envvar="ENOSE_BROKER", help="The nodes' broker.")],
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The page's port. 0 is any free one.")
    ] = 8080,
    db: Annotated[Path, typer.Option(metavar="FILE", help="The database.")] = Path("enose-monitor.db"),
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            help="0.0.0.0 opens the page to your network, and needs ENOSE_MONITOR_PASSWORD.",
        ),
    ] = "127.0.0.1",
    user: options.User = None,
    ca_file: Annotated[
        str | None,
        typer.Option(metavar="FILE", envvar="ENOSE_CA_FILE", help="The certificate to trust for mqtts://."),
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Serve the page over HTTPS with this certificate.")
    ] = None,
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The certificate's key, if it is in a file of its own."),
    ] = None,
    notify: options.Notify = None,
    remind: Annotated[
        str, typer.Option(metavar="30min", envvar="ENOSE_REMIND", help="Repeat an urgent alert this often.")
    ] = "30min",
    link: Annotated[
        str | None,
        typer.Option(
            metavar="URL", envvar="ENOSE_MONITOR_LINK", help="The page's address, as a phone reaches it."
        ),
    ] = None,
    webhook: options.Webhook = None,
    heartbeat: options.Heartbeat = None,
    keep: Annotated[
        str | None, typer.Option(metavar="90d", help="Delete records after this long. [default: never]")
    ] = None,
    delete_older: Annotated[
        bool, typer.Option("--delete-older", help="Let a new --keep delete what is already stored.")
    ] = False,
) -> None:
    """Store what the nodes send, show it on a page, and raise alerts."""
    from enose_host.durations import parse_ms
    from enose_host.monitor.service import Monitor
    from enose_host.monitor.session import Broker

    if key and not certificate:
        raise EnoseError("--key needs --certificate")
    monitor = Monitor(
        Broker(broker, user, os.environ.get("ENOSE_MQTT_PASSWORD"), ca_file),
        db,
        port,
        host=host,
        password=os.environ.get("ENOSE_MONITOR_PASSWORD"),
        certificate=(certificate, key) if certificate else None,
        webhook=webhook,
        notify=notify or (),
        remind_ms=parse_ms(remind, "--remind"),
        heartbeat=heartbeat,
        link=link,
        keep_ms=parse_ms(keep, "--keep") if keep else None,
        delete_older=delete_older,
        say=note,
    )
    check_login(broker, user)
    on_termination()
    with suppress(KeyboardInterrupt), monitor:
        gc.freeze()  # or a large fleet's page waits while the collector goes through every import
        note(f"Storing in {db}{f' for {keep}' if keep else ''}. Ctrl-C stops.")
        print(monitor.url, flush=True)
        while True:
            time.sleep(3600)
