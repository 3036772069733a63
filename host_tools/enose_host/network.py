"""Which addresses stay on this computer."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


def password_warning(broker: str | None, user: str | None) -> str | None:
    """Return a warning if a login would cross the network without encryption."""
    url = urlsplit(broker or "")
    if not user or url.scheme != "mqtt" or is_loopback(url.hostname or ""):
        return None
    return f"warning: the password goes to {url.hostname} unencrypted, so others can read it. Use mqtts://"
