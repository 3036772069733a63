"""Real parts for tests and benchmarks: the command line, Mosquitto and both MicroPythons."""

import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import forked

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"
ENOSE = [sys.executable, "-m", "enose_host"]


def enose(*args, ok=True, timeout=300, **options):
    """Run the command line. It must succeed, or fail if not `ok`, and never show a traceback."""
    words = list(map(str, args))
    if words[0] in forked.COMMANDS and options.keys() <= {"cwd"}:
        done = forked.run(words, timeout, **options)
    else:
        done = subprocess.run([*ENOSE, *words], capture_output=True, text=True, timeout=timeout, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def program(name):
    """The path of a program that a test needs. Without it the test is skipped, which CI counts as failed."""
    found = shutil.which(name) or shutil.which(name, path=f"/usr/sbin:{TOOLS}/micropython/bin")
    return found or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, timeout=60, what="the condition"):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value
