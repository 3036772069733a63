"""Timing and memory, measured the same way for us and for a peer."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence

ENOSE = [sys.executable, "-m", "enose_host"]
# A child starts with its parent's peak memory, so commands are started from a small process.
LAUNCHER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def command(words: Sequence[object], repeats: int = 3) -> tuple[float, float]:
    """The least CPU time in seconds of a command, with its peak memory in MB."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", LAUNCHER, *map(str, words)], capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        seconds, megabytes = map(float, done.stdout.split())
        runs.append((seconds, megabytes))
    return min(runs)


def microseconds(call: Callable[[object], object], inputs: Sequence[object], repeats: int = 5) -> float:
    """The mean time of a call over the inputs, in the best of several passes."""
    passes = []
    for _ in range(repeats):
        start = time.perf_counter()
        for one in inputs:
            call(one)
        passes.append(time.perf_counter() - start)
    return min(passes) / len(inputs) * 1e6
