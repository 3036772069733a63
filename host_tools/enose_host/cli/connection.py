"""Connecting to the node that a command names."""

from typing import TYPE_CHECKING

from enose.errors import EnoseError
from enose_host.cli.output import check_login

if TYPE_CHECKING:
    from enose_host.remote.client import Remote


def connect(
    node: str, broker: str | None, user: str | None, ca_file: str | None, timeout: str, kinds: tuple[str, ...]
) -> "Remote":
    """A client that can sign commands for a node that is online. `kinds` are the topics to hear."""
    from enose_host import boards
    from enose_host.deployment import logins
    from enose_host.durations import parse_ms
    from enose_host.remote.client import Remote

    if not broker:
        raise EnoseError("name the node's broker with --broker URL, or in ENOSE_BROKER")
    given = {"node": node, "mqtt": {"broker": broker, "user": user, "ca_file": ca_file}}
    config = boards.settings.read(given, {key: boards.BOARD[key] for key in given}, "")
    check_login(config["mqtt"]["broker"], config["mqtt"]["user"])
    remote = Remote(config, logins.required_key(node), parse_ms(timeout, "--timeout") / 1000, kinds)
    remote.find_node()
    return remote
