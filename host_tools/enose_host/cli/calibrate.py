from pathlib import Path
from typing import Annotated

import typer

import enose_host
from enose_host.cli import options
from enose_host.cli.output import note, progress


@options.of_reading("window")
def command(
    model: options.ModelFile,
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="New recordings of known smells, a new smell, or clean air."),
    ],
    output: options.ModelOutput,
    clean_air: Annotated[
        bool, typer.Option("--clean-air", help="Take all of DATA as clean air, and ignore its labels.")
    ] = False,
    reference: Annotated[
        Path | None,
        typer.Option(
            metavar="LOG", help="The old device's log. DATA is then the new device's log of the same air."
        ),
    ] = None,
    trust_labels: Annotated[
        bool, typer.Option("--trust-labels", help="Accept an exposure that smells like another class.")
    ] = False,
    **reading: object,
) -> None:
    """Adapt a model to a new day or device, or add a smell to it.

    Example: enose calibrate smells.enose friday -o smells-friday.enose
    """
    from enose_host.model_files import check_target

    check_target(output)
    with progress() as bar:
        revised = enose_host.calibrate(
            model,
            *data,
            clean_air=clean_air,
            reference=reference,
            trust_labels=trust_labels,
            say=note,
            progress=bar,
            **reading,
        )
    revised.save(output)
    print(f"{revised.summary}\nWrote {output}: {len(revised.data):,} bytes, id {revised.id}")
