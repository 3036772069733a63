"""Putting a tree on a MicroPython board, through mpremote."""

import ast
import io
import json
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from hashlib import sha256

from mpremote.commands import CommandError, do_connect, do_disconnect
from mpremote.main import State
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from enose.errors import EnoseError
from enose.types import Table
from enose_host.deployment import tree
from enose_host.deployment.target import MODEL_NAMES

TIMEOUT_S = 15
BYTECODE_VERSION = 6
IMAGES = {"pico-w": "RPI_PICO_W", "pico2-w": "RPI_PICO2_W", "esp32-s3": "ESP32_GENERIC_S3"}
CHIP_NAMES = {"Pico W": "pico-w", "Pico 2 W": "pico2-w", "ESP32S3": "esp32-s3"}
UNFINISHED = b'print("enose: flashing did not finish. Run enose flash again.")\n'

# These run on the board.
SURVEY = """
import hashlib, os
def _digests(path):
    try:
        is_folder = os.stat(path)[0] & 0x4000
    except OSError:
        return
    if is_folder:
        for name in os.listdir(path):
            yield from _digests(path + "/" + name)
        return
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(512):
            digest.update(block)
    yield path, (digest.digest()[:8], os.stat(path)[6])
def _has(module):
    try:
        return bool(__import__(module))
    except ImportError:
        return False
"""
FORGET = """
import gc, sys
for _name in [name for name in sys.modules if name.split(".")[0] == "enose"]:
    del sys.modules[_name]
globals().pop("enose", None)
gc.collect()
sys.path.insert(0, "lib")
"""
# On an ESP32 the heap grows into memory that the radio needs too, so the radio takes its share first.
HEAP = """
if sys.platform == "esp32":
    import network
    network.WLAN(network.STA_IF).active(True)
gc.collect()
print(gc.mem_free() + gc.mem_alloc())
"""
SELF_TEST = "import enose.selftest\nenose.selftest.run()"
FORGIVE = "import enose.boot\nenose.boot.forgive()"


@contextmanager
def connect(port: str, job: str = "flashing") -> Iterator[SerialTransport]:
    """Stops whatever is running. No soft reset: it would end the timer that now feeds a node's watchdog."""
    state = State()
    try:
        with redirect_stdout(io.StringIO()):  # mpremote prints what it did not understand
            do_connect(state, Namespace(device=[port]))
            state.transport.serial.timeout = state.transport.serial.write_timeout = TIMEOUT_S
            state.transport.enter_raw_repl(soft_reset=False)
    except CommandError as error:
        raise EnoseError(f"{error}. `mpremote connect list` shows the ports") from None
    except (TransportError, OSError):
        raise EnoseError(f"MicroPython does not answer on {port}. Is it installed on the board?") from None
    try:
        yield state.transport
    except (TransportError, OSError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise EnoseError(f"{job} was cut short ({cause}). Run the same command again") from None
    finally:
        with suppress(OSError):
            do_disconnect(state)


def measure(board: SerialTransport) -> tuple[str | None, int]:
    """Return the board's chip, if it is a known one, and the size of its heap."""
    board.exec(FORGET)
    return _chip(board), int(board.exec(HEAP))


def _chip(board: SerialTransport) -> str | None:
    machine = board.eval("sys.implementation._machine").replace("-", "")
    return next((chip for name, chip in CHIP_NAMES.items() if name in machine), None)


def install(
    board: SerialTransport, files: dict[str, bytes], progress: Callable[[str, int, int], None]
) -> Table | None:
    """Returns the self-test's report, or None with no model. Only files that differ are written.

    main.py is the first to go and the last to come back, so a board never starts half a program.
    """
    board.exec(FORGET + SURVEY)
    has_model = MODEL_NAMES[0] in files
    _check_interpreter(board, needs_ulab=has_model)
    present = _survey(board)
    changed = {name: data for name, data in files.items() if present.get(name) != _digest(data)}
    changed.pop(tree.MAIN, None)
    _check_room(board, files, present)
    if tree.MAIN in present and present[tree.MAIN] not in (_digest(files[tree.MAIN]), _digest(UNFINISHED)):
        board.exec(f"os.rename({tree.MAIN!r}, 'main.old')")  # the owner's own program
    _replace_main(board, UNFINISHED)
    # littlefs keeps a file's old blocks until the new ones are written. A full outbox has no room for both.
    for name in present.keys() - (files.keys() - changed.keys()):
        board.fs_rmfile(name)
    _copy(board, changed, progress)
    present = _survey(board)
    if damaged := [name for name, data in changed.items() if present.get(name) != _digest(data)]:
        raise EnoseError(f"{damaged[0]} did not reach the board intact. Run the same command again")
    report = _self_test(board) if has_model else None
    board.exec(FORGIVE)
    _replace_main(board, files[tree.MAIN])
    with suppress(TransportError, OSError):  # the port may vanish before the command is acknowledged
        board.exec_raw_no_follow("import machine\nmachine.reset()")
    return report


def _check_interpreter(board: SerialTransport, needs_ulab: bool) -> None:
    version, bytecode = board.eval("(sys.implementation.version[:2], sys.implementation._mpy & 255)")
    cure = (
        f"Install the image {IMAGES.get(_chip(board) or '', 'for this board')} from "
        "https://github.com/v923z/micropython-builder/releases, and flash again"
    )
    if version < (1, 23) or bytecode != BYTECODE_VERSION:
        raise EnoseError(f"the board has MicroPython {version[0]}.{version[1]}, which will not do. {cure}")
    if needs_ulab and not board.eval("_has('ulab')"):
        raise EnoseError(f"a model needs ulab, which the board's MicroPython lacks. {cure}")
    if needs_ulab and not board.eval("hasattr(__import__('ulab').numpy, 'take')"):
        raise EnoseError(f"a model needs ulab 6.6 or later, and the board's is older. {cure}")


def _survey(board: SerialTransport) -> dict[str, tuple[bytes, int]]:
    """The digest and size of each file on the board that a flash owns."""
    listed = board.exec(f"for _top in {tree.OWNED!r}:\n for _entry in _digests(_top): print(_entry, ',')")
    return dict(ast.literal_eval(f"[{listed.decode()}]"))


def _digest(data: bytes) -> tuple[bytes, int]:
    return sha256(data).digest()[:8], len(data)


def _check_room(
    board: SerialTransport, files: dict[str, bytes], present: dict[str, tuple[bytes, int]]
) -> None:
    disk = board.eval("os.statvfs('.')")
    free = disk[0] * disk[3] + tree.flash_bytes(size for _, size in present.values())
    needed = tree.flash_bytes(map(len, files.values()))
    if needed > free:
        raise EnoseError(
            f"the board's flash has room for {free:,} bytes and this needs {needed:,}. "
            "Let the node deliver its backlog, or remove other files"
        )


def _replace_main(board: SerialTransport, program: bytes) -> None:
    board.fs_writefile("main.new", program)
    board.exec(f"os.rename('main.new', {tree.MAIN!r})")


def _copy(board: SerialTransport, files: dict[str, bytes], progress: Callable[[str, int, int], None]) -> None:
    folders = {name[:at] for name in files for at, letter in enumerate(name) if letter == "/"}
    for folder in sorted(folders):
        with suppress(FileExistsError):
            board.fs_mkdir(folder)
    done, total = 0, sum(map(len, files.values()))
    for name, data in files.items():
        progress("Copying", done, total)
        board.fs_writefile(name, data)
        done += len(data)


def _self_test(board: SerialTransport) -> Table:
    output, failure = board.exec_raw(SELF_TEST, timeout=120)
    report = {"ok": False, "error": failure.decode().splitlines()[-1]} if failure else json.loads(output)
    if not report["ok"]:
        raise EnoseError(f"the model fails its self-test on the board, so the node is off: {report['error']}")
    return report
