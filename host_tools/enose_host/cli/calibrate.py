from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from enose.errors import EnoseError
from enose_host.cli import options
from enose_host.cli.data import say_notes
from enose_host.cli.output import note, progress
from enose_host.wording import counted

if TYPE_CHECKING:
    from enose.model.file import Model
    from enose_host.data.recording import Recording


def command(
    model: options.ModelFile,
    data: Annotated[list[Path], typer.Argument(help="New recordings: some of the classes, or clean air.")],
    output: options.ModelOutput,
    clean_air: Annotated[
        bool, typer.Option("--clean-air", help="DATA is all clean air, whatever its labels say.")
    ] = False,
    reference: Annotated[
        Path | None,
        typer.Option(metavar="LOG", help="The trained device's log of the same air as DATA, the new one's."),
    ] = None,
    missing: options.Missing = None,
) -> None:
    """Adapt a model to a new day or device."""
    from enose_host import model_files
    from enose_host.files import write_atomic

    loaded = model_files.tested(model)
    if loaded.kind == "curve":
        raise EnoseError(f"{model} is an odour curve, which is not calibrated: train it on the newer log")
    model_files.check_target(output)
    if reference:
        revised, outcome = _transfer(loaded, data, reference, missing or [])
    else:
        revised, outcome = _calibrate(loaded, data, clean_air, missing or [])
    write_atomic(output, bytes(revised.data))
    print(f"{outcome}\nWrote {output}: {len(revised.data):,} bytes, id {revised.id}")


def _read(model: "Model", data: list[Path], missing: list[float]) -> "list[Recording]":
    from enose_host.data import dataset
    from enose_host.tasks.classifier.verdicts import for_model

    with progress() as report:
        found = dataset.load(data, model.channels, missing, report, labelled=False, other_columns=False)
    say_notes(found.notes)
    return [for_model(one, model) for one in found.recordings]


def _transfer(model: "Model", data: list[Path], reference: Path, missing: list[float]) -> "tuple[Model, str]":
    from enose_host.tasks.classifier.transfer import transfer

    logs = _read(model, data, missing) + _read(model, [reference], missing)
    if len(logs) != 2:
        raise EnoseError(f"a transfer takes one log from each device, and these are {len(logs)} files")
    revised = transfer(model, *logs)
    record = revised.about()["transfer"]
    return revised, (
        f"On held-out rows, the devices differed by {record['mismatch_before']:.0%} of a channel's spread, "
        f"and now by {record['mismatch_after']:.0%}."
    )


def _calibrate(
    model: "Model", data: list[Path], clean_air: bool, missing: list[float]
) -> "tuple[Model, str]":
    from enose_host.methods.auto.calibration import calibrate
    from enose_host.training.job import Job

    parts = [part for file in _read(model, data, missing) for part in file.exposures() or [file]]
    usable = [one for one in parts if len(one.exposure) or len(one.baseline)]
    if not usable:
        raise EnoseError("these recordings have no baseline or sample row with a value in every channel")
    with progress() as report:
        revised = calibrate(
            model, usable, Job(say=lambda text: note(f"note: {text}"), progress=report), clean_air
        )
    return revised, _outcome(revised.about()["calibration"])


def _outcome(record: dict[str, Any]) -> str:
    if not record["held_out"]:
        return "Nothing could be held out to measure the gain: that takes two labelled exposures."
    return (
        f"On {counted(record['held_out'], 'new recording')}, each held out in turn: "
        f"{record['before']:.0%} right before, {record['after']:.0%} after."
    ) + " That is still poor: record about three exposures of each class." * (record["after"] < 0.5)
