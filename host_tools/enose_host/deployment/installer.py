"""Running a Pi's installer, here or over ssh."""

import io
import os
import re
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from enose.errors import EnoseError
from enose_host.deployment import wheel

SSH_FAILED = 255


@dataclass
class Computer:
    """The computer at `host`, or this one. `options` are for ssh."""

    host: str | None
    options: list[str]

    def ssh(self, *flags: str) -> list[str]:
        return ["ssh", *(f"-o{option}" for option in self.options), *flags, "--", str(self.host)]

    def output(self, command: str) -> bytes:
        """Run a shell command there, and return what it prints."""
        words = [*(self.ssh() if self.host else ["sh", "-c"]), command]
        done = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        self.check(done.returncode)
        return done.stdout

    def check(self, status: int) -> None:
        if status == SSH_FAILED and self.host:
            raise EnoseError(f"ssh to {self.host} failed, as it says above")
        if status:
            raise EnoseError("the installer stopped at the fault above. Put that right, and deploy again")


def install(files: dict[str, bytes], secrets: dict[str, str], computer: Computer) -> None:
    """Secrets travel on standard input and rest in a private folder: never in a process's arguments."""
    files = files | {wheel.NAME: wheel.build(), "secrets.env": _environment(secrets).encode()}
    computer.check(_run_there(files, computer) if computer.host else _run_here(files))


def _run_here(files: dict[str, bytes]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "etc").mkdir()
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        return subprocess.run(["sh", f"{folder}/install.sh"]).returncode


def _run_there(files: dict[str, bytes], computer: Computer) -> int:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    folder = f"/tmp/enose-{os.urandom(8).hex()}"
    unpack = f"mkdir -m 700 {folder} && tar -xmf - -C {folder}"
    if status := subprocess.run([*computer.ssh(), unpack], input=packed.getvalue()).returncode:
        return status
    run = f"trap 'rm -rf {folder}' EXIT HUP INT; sh {folder}/install.sh"
    terminal = ["-t"] if os.isatty(0) else []  # where sudo can ask for a password
    return subprocess.run([*computer.ssh(*terminal), run]).returncode


def _environment(secrets: dict[str, str]) -> str:
    """In the quoting of systemd's EnvironmentFile."""
    quoted = {key: re.sub(r'([\\"$`])', r"\\\1", value) for key, value in secrets.items()}
    return "".join(f'ENOSE_{key.upper()}="{value}"\n' for key, value in quoted.items())
