"""The least heap at which a flashed Pico W node works, beside what `enose flash` foresees.

It needs a unix MicroPython that is built like a board's: 32 bits, float32, ulab, and TLS on its own heap.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import datasets
import enose_host
from capped import Trial
from enose.model.file import Model
from enose_host import boards
from enose_host.deployment import bytecode, memory, tree
from enose_host.simulation.recordings import simulate
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import cures, gas_logs, heap, processes, program, scans, sniffs, usual_air  # noqa: E402
from support.board import TimeServer  # noqa: E402
from support.faults import Relay  # noqa: E402
from support.flashed import QUICK, board_file, flash_to  # noqa: E402
from support.micropython import last_json  # noqa: E402
from support.mosquitto import Mosquitto  # noqa: E402

CLASSES = 20
PICO = boards.load("pico-w")
ROOMY = 'memory.heap = "1MB"\n'


def smellnet_sensors() -> str:
    """A Pico W's gas sensors, under smellnet's names. They stay simulated, and so are unlike the model's."""
    gases = [name for name, sensor in boards.read("pico-w")["sensors"].items() if sensor["driver"] == "mos"]
    lines = [f"{name} = false" for name in gases]
    for at, name in enumerate(datasets.SMELLNET_GASES):
        wiring = f'adc = "adc{at // 4 + 1}", input = {at % 4}, divider_ohms = [4700, 4700]'
        lines.append(f'{name} = {{ driver = "mos", {wiring} }}')
    return QUICK.replace('"20s"', '"100s"') + "[sensors]\n" + "\n".join(lines)


def secure_broker(folder: Path) -> Mosquitto:
    """A broker with TLS, whose authority is ca.pem. Its RSA keys take more heap than elliptic ones."""
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1,DNS:127.0.0.1"]
    for name, more in [("ca", []), ("broker", signed)]:
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}"]
        request = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *more]
        subprocess.run(request, cwd=folder, check=True, capture_output=True)
    return Mosquitto(
        folder, f"allow_anonymous true\ncertfile {folder}/broker.pem\nkeyfile {folder}/broker.key"
    )


def nodes(options: argparse.Namespace, folder: Path) -> None:
    def measure(
        title: str,
        more: str,
        models: list[Model],
        is_secure: bool = False,
        outages: bool = False,
        **trial: Callable,
    ) -> None:
        words = []
        for at, model in enumerate(models):
            (folder / f"{at}.enose").write_bytes(model.data)
            words += ["--model", folder / f"{at}.enose"]
        with (
            TimeServer() as clock,
            closing((secure_broker if is_secure else Mosquitto)(folder).start()) as broker,
            closing(Relay(broker.port)) as relay,
        ):
            mqtt = {"broker": broker.url, "user": None, "ca_file": None}
            if is_secure:
                mqtt |= {"broker": broker.url.replace("mqtt", "mqtts"), "ca_file": str(folder / "ca.pem")}
                words += ["--ca-file", mqtt["ca_file"]]
            board = board_file(folder, clock.port, ROOMY + more)
            url = mqtt["broker"].replace(f":{broker.port}", f":{relay.port}") if outages else mqtt["broker"]
            flashed = flash_to(folder / "tree", board, *words, "--broker", url)
            node = Trial(options.micropython.resolve(), flashed, mqtt, options.cycles, **trial)
            node.relay = relay if outages else None
            least, row = node.least_heap(), node.row_bytes()
        foreseen = memory.node_bytes(boards.load(board) | {"mqtt": mqtt}, models)
        print(
            f"{title}: least heap {least:,}; flash foresees {foreseen:,}; a row allocates {row:,}", flush=True
        )

    recordings = datasets.smellnet(options.data, "offline_training")
    labels = sorted({one.label for one in recordings})[:CLASSES]
    real = train([one for one in recordings if one.label in labels], recipes.load("auto"), Job(board=PICO))
    simulate(
        boards.load(board_file(folder, 0, QUICK)), folder / "data", [f"smell {n}" for n in range(CLASSES)], 4
    )
    first, second, third = (enose_host.train(folder / "data", board="pico-w", seed=seed) for seed in range(3))
    update = {"command": lambda remote: remote.update(third, lambda *_: None, replace=first.id)}
    measure("No model", QUICK, [])
    measure(f"{CLASSES} smellnet classes, {len(real.data):,} bytes", smellnet_sensors(), [real])
    measure(f"{CLASSES} simulated smells with baselines, {len(first.data):,} bytes", QUICK, [first])
    measure("The same, and the command is an update", QUICK, [first], **update)
    measure("The same, with outages and refills", QUICK, [first], outages=True)
    measure("Two such models and TLS", QUICK, [first, second], True)
    measure("The same, and the command is an update", QUICK, [first, second], True, **update)
    measure("The same, with outages and refills", QUICK, [first, second], True, outages=True)


def self_tests(options: argparse.Namespace, folder: Path) -> None:
    """Each kind of model, trained on simulated data, must give its test vectors' answers in float32."""
    plots = [scan for day in range(3) for scan in scans.day(day, 2)]
    exposures, quick = sniffs.sniffs(baseline=True), {"min_steps": 60, "max_steps": 60}
    models = {
        name: scans.fitted(exposures, name, Job(board=PICO)) for name in ("auto", "paper-knn", "factor-map")
    }
    models |= {
        "normal, of exposures": enose_host.train(exposures[:8], recipe="normal"),
        "lstm": scans.fitted(exposures, "lstm", Job(board=PICO), **quick),
        "dms-knn": scans.fitted(plots),
        "dms-lstm-small": scans.fitted(plots, "dms-lstm-small", **quick),
        "quantity": gas_logs.model(),
        "quantity, of exposures": enose_host.train(
            [gas_logs.exposure(5 * n, n) for n in range(20)], target="co_ppm"
        ),
        "stages": processes.cure_model(),
        "normal": usual_air.model(),
        "paper-barn": cures.model(recipe="paper-barn"),
    }
    models |= {f"barn, {layout}": cures.model(layout) for layout in cures.RIGS}
    tree.write(bytecode.build(), folder)
    script = f"import os, sys; os.chdir({str(folder)!r}); sys.path.insert(0, 'lib')\n"
    script += "import enose.selftest; enose.selftest.run()"
    for name, model in models.items():
        (folder / "model.enose").write_bytes(model.data)
        report = last_json([options.micropython, "-X", "heapsize=1M", "-c", script])
        print(f"{name}: {report}; inspect foresees {memory.heap_bytes([model]):,} bytes")


def modules(options: argparse.Namespace, folder: Path) -> None:
    """Measure the modules again, for `enose flash`. The packaged 32-bit interpreter is enough for this."""
    sizes = heap.of_modules(folder)
    lines = ["# The heap that each module's code takes on a board. `benchmarks/heap.py modules` writes this."]
    memory.SIZES_FILE.write_text(
        "\n".join([*lines, *(f'"{name}" = {sizes[name]}' for name in sorted(sizes)), ""])
    )
    print(f"Wrote {memory.SIZES_FILE}")


def main() -> None:
    parts = {"nodes": nodes, "self-tests": self_tests, "modules": modules}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--micropython", type=Path, help="the path of that interpreter")
    parser.add_argument("--cycles", type=int, default=3)
    datasets.add_data_option(parser)
    options = parser.parse_args()
    if options.part != "modules" and not options.micropython:
        parser.error(f"{options.part} needs --micropython")
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](options, Path(folder))


if __name__ == "__main__":
    main()
