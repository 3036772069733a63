"""Models trained on simulated data. `python -m enose_host.demo.models` rebuilds the shipped ones."""

from pathlib import Path
from tempfile import TemporaryDirectory

import enose_host
from enose.model.file import Model
from enose_host import boards, shipped
from enose_host.simulation import cure
from enose_host.simulation.recordings import simulate

DAYS = (1, 2, 3)  # a simulated node runs on day 0


def smells(board: str, folder: Path) -> Model:
    """Record four smells on three days into `folder`, and train on them."""
    config = boards.load(board)
    days = [folder / f"day{day}" for day in DAYS]
    for day, sitting in zip(DAYS, days, strict=True):
        simulate(config, sitting, count=2, day=day)
    return enose_host.train(*days, board=board)


def curve(earlier: cure.Cure) -> Model:
    every = f"{earlier.interference_ms}ms"
    return enose_host.train(
        earlier.log, recipe="barn", climate=earlier.log.channels[-3:], interference_every=every
    )


def stages(earlier: list[cure.Cure]) -> Model:
    return enose_host.train([one.labelled for one in earlier], recipe="stages")


def normal(earlier: cure.Cure) -> Model:
    return enose_host.train([earlier.log], recipe="normal")


def rebuild(target: Path) -> None:
    with TemporaryDirectory() as scratch:
        built = {
            "demo-ims": smells("ims-serial", Path(scratch, "ims")),
            "demo-pico": smells("pico-w", Path(scratch, "pico")),
            "demo-barn": curve(cure.simulate(0, 0, **cure.BARN_PI)),
        }
    for name, model in built.items():
        (target / f"{name}.enose").write_bytes(model.data)
        print(f"{name}: {len(model.data):,} bytes")


if __name__ == "__main__":
    rebuild(shipped.PLACES["model"][0])
