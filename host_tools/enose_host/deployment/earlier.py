"""What the last deploy left on a Pi. A new deploy keeps whatever it is not given."""

import io
import tarfile
import tomllib
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from enose.errors import EnoseError
from enose.types import Table
from enose_host import boards
from enose_host.deployment.installer import Computer

SERVICE = "systemd/system/enose.service"


@dataclass
class Earlier:
    settings: dict[str, str | None] = field(default_factory=dict)  # by board key, such as `mqtt.broker`
    models: list[str] = field(default_factory=list)  # the paths of copies on this computer

    def kept(self, board: Table) -> dict[str, str]:
        """Return the settings that `board`, with the command's options in it, does not have."""
        given = {"node": board.get("node")} | {f"mqtt.{k}": v for k, v in board.get("mqtt", {}).items()}
        kept = {key: value for key, value in self.settings.items() if value and not given.get(key)}
        if not str(given.get("mqtt.broker") or kept.get("mqtt.broker")).startswith("mqtts:"):
            kept.pop("mqtt.ca_file", None)
        return kept

    def has_login(self, mqtt: Table) -> bool:
        """Whether the Pi has the password of this user at this broker."""
        return bool(mqtt["user"]) and all(
            self.settings.get(f"mqtt.{k}") == mqtt[k] for k in ("broker", "user")
        )


def read(computer: Computer, root: str, folder: Path) -> Earlier:
    """Copy the installed board, models and certificate into `folder`. The secrets stay on the Pi."""
    pack = f"tar -cf - -C {root}/etc --exclude secrets.env {SERVICE} enose"
    packed = computer.output(f"if [ -e {root}/etc/{SERVICE} -a -d {root}/etc/enose ]; then {pack}; fi")
    if not packed:
        return Earlier()
    try:
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            for member in archive:
                if member.isfile() and (file := archive.extractfile(member)):
                    (folder / Path(member.name).name).write_bytes(file.read())
        return _parse(folder)
    except (tarfile.TarError, OSError, ValueError, LookupError, EnoseError) as error:
        raise EnoseError(
            f"cannot read the last deploy: {error}. Remove {root}/etc/{SERVICE}, and give all options"
        ) from None


def _parse(folder: Path) -> Earlier:
    lines = (folder / Path(SERVICE).name).read_text().splitlines()
    words = [line for line in lines if line.startswith("ExecStart=")][0].split()  # enose run BOARD OPTIONS
    path = folder / Path(words[2]).name
    board = tomllib.loads(path.read_text())
    mqtt = boards.settings.table(board.get("mqtt", {}), "mqtt")
    settings = {
        "node": board.get("node") if board.get("node") != path.stem else None,  # not the default name
        "mqtt.broker": mqtt.get("broker"),
        "mqtt.user": mqtt.get("user"),
        "mqtt.ca_file": mqtt.get("ca_file") and str(folder / Path(mqtt["ca_file"]).name),
    }
    return Earlier(
        settings, [str(folder / Path(value).name) for key, value in pairwise(words) if key == "--model"]
    )
