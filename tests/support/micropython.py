"""Running scripts on real MicroPython: with ulab (WebAssembly), or with sockets and a heap cap (unix)."""

import json
import subprocess
import textwrap
from pathlib import Path

import pytest

from support import ROOT, TOOLS, program

ULAB_PACKAGE = TOOLS / "node_modules/@micropython/micropython-webassembly-pyscript"
# For scripts that run a model and watch its heap.
HEAP_PRELUDE = """
import asyncio, gc, json
from enose.model.file import load

async def retained():
    for _ in range(2):
        gc.collect()
        await asyncio.sleep(0)
    return gc.mem_alloc()
"""


def ulab_command(script, folder, firmware=True):
    """The script runs in a copy of `folder`, and may await. It imports the source or the folder's `lib`."""
    if not ULAB_PACKAGE.exists():
        pytest.skip("MicroPython with ulab is not installed")
    path = folder / "_script.py"
    path.write_text(f"import sys; sys.path[:0] = ['/work', '/work/lib', '/firmware']\n{script}")
    mounts = [f"{folder}=/work"] + ([f"{ROOT}/firmware=/firmware"] if firmware else [])
    return [program("node"), Path(__file__).with_name("ulab.mjs"), ULAB_PACKAGE, path, *mounts]


def in_turns(script):
    """Makes `script` a generator's body. At each `yield`, JavaScript runs: sockets move, and garbage goes.

    `await` would do that too, but leaves some twenty bytes behind each time.
    """
    loop = "const go = () => (turn() ? setImmediate(go) : process.exit()); setImmediate(go)"
    return f"""
import js
def turns():
{textwrap.indent(script, "    ")}
running = turns()
js.Function("turn", {loop!r})(lambda: next(running, False) is None)
"""


def unix_command(script, folder, heap="4M", firmware=True):
    path = folder / "_script.py"
    places = [str(folder), f"{folder}/lib"] + ([f"{ROOT}/firmware"] if firmware else [])
    path.write_text(f"import os, sys; os.chdir({str(folder)!r}); sys.path[:0] = {places!r}\n{script}")
    return [program("micropython"), "-X", f"heapsize={heap}", path]


def last_json(command, timeout=300):
    """Run either command, and return the JSON on its last line of output."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])
