"""Running a command in a copy of a process that has already imported the slow libraries.

Those imports take longer than most commands in the tests. enose itself is imported afresh for each command.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

COMMANDS = ("train", "evaluate", "calibrate", "predict", "inspect", "cure")
LIBRARIES = ["matplotlib.figure", "pandas", "pydantic.main", "pytest", "scipy.signal", "sklearn.ensemble"]

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(LIBRARIES)


def run(words, timeout, cwd="."):
    """Return what `subprocess.run` would for this enose command."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = context.Process(target=_main, args=(words, cwd, dict(os.environ), outputs))
        process.start()
        try:
            process.join(timeout)
            assert process.exitcode is not None, f"timed out: {words}"
        finally:
            process.kill()
        return subprocess.CompletedProcess(words, process.exitcode, *(one.read_text() for one in outputs))


def _main(words, cwd, environment, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["enose", *words]
    runpy.run_module("enose_host", run_name="__main__")
