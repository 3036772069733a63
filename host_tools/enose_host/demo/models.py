"""Models trained on simulated data. `python -m enose_host.demo.models` rebuilds the shipped ones."""

from pathlib import Path
from tempfile import TemporaryDirectory

from enose.model.file import Model
from enose_host import boards, shipped
from enose_host.data import dataset
from enose_host.simulation import cure
from enose_host.simulation.recordings import simulate
from enose_host.training import recipes
from enose_host.training.job import Job, fitted_to
from enose_host.training.train import train

DAYS = (1, 2, 3)  # a simulated node runs on day 0


def smells(board: str, folder: Path) -> Model:
    """Record four smells on three days into `folder`, and train on them."""
    config = boards.load(board)
    days = [folder / f"day{day}" for day in DAYS]
    for day, sitting in zip(DAYS, days, strict=True):
        simulate(config, sitting, count=2, day=day)
    return train(dataset.load(days).selected(), recipes.load("auto"), fitted_to(Job(), config))


def curve(earlier: cure.Cure) -> Model:
    job = Job(climate=earlier.log.channels[-3:], interference_ms=earlier.interference_ms)
    return train([earlier.log], recipes.load("barn"), job)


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
