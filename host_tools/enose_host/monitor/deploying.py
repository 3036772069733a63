"""The files and settings that a Pi needs to run the monitor, and perhaps a broker."""

import hashlib
import secrets
import socket
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from enose.errors import EnoseError
from enose_host import boards
from enose_host.deployment import logins, wheel
from enose_host.deployment.installer import Computer
from enose_host.deployment.target import certificates
from enose_host.monitor.guard import check_password
from enose_host.monitor.senders import Endpoint, apprise_for
from enose_host.monitor.session import Broker

HERE = Path(__file__).parent
UNIT = "enose-monitor.service"
PORT = 8080
USUAL_USER = "enose"
HASH_ROUNDS = 101  # as mosquitto_passwd has it


@dataclass
class Wishes:
    """What the command was given. The Pi keeps each setting that is None."""

    broker: str | None
    user: str | None
    ca_file: str | None
    with_broker: bool
    notify: list[str] | None
    webhook: str | None
    heartbeat: str | None
    steer: list[str]


def address(computer: Computer) -> str:
    """The Pi's name, as other computers know it."""
    return computer.host.rpartition("@")[2] if computer.host else f"{socket.gethostname()}.local"


def is_installed(computer: Computer, root: str) -> bool:
    return bool(computer.output(f"if [ -e {root}/etc/systemd/system/{UNIT} ]; then echo yes; fi"))


def plan(wishes: Wishes, root: str) -> dict[str, bytes]:
    """Everything but the wheel and the secrets."""
    variables = f"root='{root}'\nstart='{'' if root else 'yes'}'\nwheel='{wheel.NAME}'\n"
    texts = {
        UNIT: (HERE / UNIT).read_text().format(root=root),
        "enose-monitor.conf": 'u enose-monitor - "enose monitor" /var/lib/enose-monitor\n',
        "install.sh": variables + (HERE / "install.sh").read_text(),
    }
    if wishes.with_broker:
        texts["mosquitto.conf"] = f"listener 1883\npassword_file {root}/etc/mosquitto/logins\n"
    files = {name: text.encode() for name, text in texts.items()}
    return files | ({"ca.pem": certificates(Path(wishes.ca_file))} if wishes.ca_file else {})


def check(wishes: Wishes, is_first: bool) -> None:
    """Refuse here what the monitor would refuse on the Pi."""
    if wishes.with_broker and (wishes.broker or wishes.ca_file):
        raise EnoseError("--with-broker sets up a broker on the Pi, so it takes no --broker or --ca-file")
    if is_first and not (wishes.broker or wishes.with_broker):
        raise EnoseError("give --with-broker to set up a broker on the Pi, or name yours with --broker")
    if wishes.with_broker and not (wishes.user or USUAL_USER).replace("-", "_").isidentifier():
        raise EnoseError("the --user of a new broker may have only letters, digits, _ and -")
    if wishes.broker:
        Broker(wishes.broker, wishes.user, None, wishes.ca_file)
    for number, url in enumerate(filter(None, wishes.notify or ()), 1):
        apprise_for(url, number)
    if wishes.webhook:
        Endpoint(wishes.webhook, "webhook")
    if wishes.heartbeat:
        Endpoint(wishes.heartbeat, "heartbeat URL")


def gather(wishes: Wishes, root: str, host: str, is_first: bool) -> tuple[dict[str, bytes], dict[str, str]]:
    """Return the secret files, and the monitor's environment without the `ENOSE_` of each name."""
    files = {f"etc/{node}": _key(node) for node in wishes.steer}
    user = wishes.user or (USUAL_USER if wishes.with_broker else None)
    broker = "mqtt://127.0.0.1" if wishes.with_broker else wishes.broker
    is_plain = broker and not broker.startswith("mqtts:")
    given = {
        "broker": broker,
        "mqtt_user": user,
        "mqtt_password": user and logins.secret("mqtt_password", f"the broker's password for {user}"),
        "ca_file": f"{root}/etc/enose-monitor/ca.pem" if wishes.ca_file else "" if is_plain else None,
        "monitor_password": logins.secret("monitor_password", "a password for the page", is_first),
        "monitor_link": f"http://{host}:{PORT}",
        "notify": " ".join(wishes.notify) if wishes.notify else None,
        "webhook": wishes.webhook,
        "heartbeat": wishes.heartbeat,
    }
    found = {name: value for name, value in given.items() if value is not None}
    if "monitor_password" in found:
        check_password("0.0.0.0", found["monitor_password"])
    if wishes.with_broker and not found["mqtt_password"] or any("\n" in value for value in found.values()):
        raise EnoseError("a password must not be empty, and no setting may have more than one line")
    if wishes.with_broker:
        files["login"] = _login(found["mqtt_user"], found["mqtt_password"])
    return files, found


def _key(node: str) -> bytes:
    boards.settings.read({"node": node}, {"node": boards.BOARD["node"]}, "")
    return logins.required_key(node).encode()


def _login(user: str, password: str) -> bytes:
    """A line of Mosquitto's password file. Its own tool would need the password as an argument."""
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, HASH_ROUNDS)
    return b"%s:$7$%d$%s$%s\n" % (user.encode(), HASH_ROUNDS, b64encode(salt), b64encode(digest))
