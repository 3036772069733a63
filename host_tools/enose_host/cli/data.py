"""Turning the options of `train`, `evaluate` and `calibrate` into recordings and a job."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from enose.errors import EnoseError
from enose_host.cli.options import DEFAULT_RECIPE
from enose_host.cli.output import note
from enose_host.wording import listed

if TYPE_CHECKING:
    from enose_host.data.dataset import Dataset, Progress
    from enose_host.training.job import Job
    from enose_host.training.recipes import Recipe

MOST_NOTES = 12


def _split(names: str | None) -> list[str] | None:
    return [name.strip() for name in names.split(",") if name.strip()] if names else None


def read_data(
    data: list[Path],
    recipe: "Recipe",
    channels: str | None,
    climate: str | None,
    missing: list[float] | None,
    progress: "Progress",
    other_columns: bool = False,
) -> "Dataset":
    """Read the recordings, and say what was taken. A curve's last three channels are its climate."""
    from enose_host.data import dataset

    if climate and not recipe.is_curve:
        raise EnoseError(f"--climate is for an odour curve, such as --recipe barn, not for {recipe.name}")
    found = dataset.load(
        data, _split(channels), missing or (), progress, not recipe.is_curve, other_columns or recipe.is_curve
    )
    say_notes(found.notes)
    if recipe.is_curve:
        _put_climate_last(found, recipe, climate)
    else:
        classes = sorted(Counter(str(recording.label) for recording in found.recordings).items())
        note(f"Channels: {listed(found.channels)}")
        note(f"Classes: {listed(f'{label} ({count})' for label, count in classes)}")
    if recipe.name == DEFAULT_RECIPE and found.channels[0] == "usv":
        note("note: these are DMS scans, which --recipe dms-knn is made for")
    return found


def _put_climate_last(found: "Dataset", recipe: "Recipe", climate: str | None) -> None:
    from enose.model.compatibility import channel_key
    from enose_host.data import names

    weather = _split(climate) or names.climate_channels(found.recordings[0].channels)
    keys = {channel_key(name) for name in weather}
    if len(keys) != 3:
        raise EnoseError(
            f"{recipe.name} needs three climate columns: name them with --climate T,H,P. "
            f"The log has {', '.join(found.recordings[0].channels)}"
        )
    gases = [name for name in found.channels if channel_key(name) not in keys]
    found.channels = gases + weather
    note(f"Channels: {listed(gases)}\nClimate: {listed(weather)}")


def say_notes(notes: list[str]) -> None:
    for text in notes[:MOST_NOTES]:
        note(f"note: {text}")
    if len(notes) > MOST_NOTES:
        note(f"note: and {len(notes) - MOST_NOTES} more")


def make_job(
    recipe: "Recipe",
    found: "Dataset",
    interference: str | None,
    board: str | None,
    seed: int,
    progress: "Progress",
) -> "Job":
    from enose_host import boards
    from enose_host.durations import parse_ms
    from enose_host.training.job import Job, fitted_to

    if interference and not recipe.is_curve:
        raise EnoseError(
            f"--interference-every is for an odour curve, such as --recipe barn, not for {recipe.name}"
        )
    job = Job(
        climate=tuple(found.channels[-3:]) if recipe.is_curve else (),
        interference_ms=parse_ms(interference, "--interference-every") if interference else None,
        seed=seed,
        say=lambda text: note(f"note: {text}"),
        progress=progress,
    )
    return fitted_to(job, boards.load(board)) if board else job
