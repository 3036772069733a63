"""The heap that a Pico W's self-test and node need with the 50-class smellnet model, on simulated chips."""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from datasets import add_data_option
from enose.model.file import load
from enose_host import boards
from enose_host.deployment import memory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import enose, heap  # noqa: E402
from support.board import TimeServer  # noqa: E402
from support.flashed import board_file, flash_to  # noqa: E402
from support.mosquitto import Mosquitto  # noqa: E402

CYCLE_MS = 360_000


def sensors_named(channels: list[str]) -> str:
    """A Pico W's gas sensors, under the model's names. Its two ADCs have room for seven."""
    gases = [name for name, sensor in boards.read("pico-w")["sensors"].items() if sensor["driver"] == "mos"]
    lines = [f"{name} = false" for name in gases if name not in channels]
    for at, name in enumerate(channels):
        wiring = f'adc = "adc{at // 4 + 1}", input = {at % 4}, divider_ohms = [4700, 4700]'
        lines.append(f'{name} = {{ driver = "mos", {wiring} }}')
    return 'warmup = "0s"\n[sensors]\n' + "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--model", type=Path, help="measure this model instead")
    parser.add_argument("--board", help="with --model: use this shipped board and its own sensors")
    parser.add_argument("--channels", help="as for train")
    parser.add_argument("--cycles", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, TimeServer() as clock:
        folder = Path(name)
        path = options.model or folder / "smellnet.enose"
        if not options.model:
            data = options.data / "smellnet/offline_training"
            channels = ["--channels", options.channels] if options.channels else []
            enose("train", data, *channels, "--board", "pico-w", "-o", path)
        model = load(str(path))
        board = board_file(folder, clock.port, 'memory.heap = "1MB"\n' + sensors_named(model.channels))
        if options.board:
            board = board_file(folder, clock.port, 'memory.heap = "1MB"', options.board)
        with closing(Mosquitto(folder).start()) as broker:
            tree = flash_to(folder / "tree", board, "--model", path, "--broker", broker.url)
            alone, node = heap.of_self_test(tree), heap.of_node(tree, options.cycles, CYCLE_MS)
        estimate = memory.node_bytes(boards.load(board), [model])
    assert node["health"]["model"] == model.id and not node["health"]["problems"], node["health"]
    print(f"model file: {len(model.data):,} bytes")
    for what, found in (("self-test", alone), ("node", node)):
        steps = ", ".join(f"{step} {size:,}" for step, size in found["steps"].items() if size)
        print(f"{what}: peak {found['peak']:,}; retains {found['retained']:,}; largest steps: {steps}")
    print("node, retained after each cycle:", *node["laps"])
    print(f"the first remote command adds {node['commands']:,}; `enose flash` estimates {estimate:,}")


if __name__ == "__main__":
    main()
