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
        list[Path], typer.Argument(help="New recordings: some classes, a new one, or clean air.")
    ],
    output: options.ModelOutput,
    clean_air: Annotated[
        bool, typer.Option("--clean-air", help="DATA is all clean air, whatever its labels say.")
    ] = False,
    reference: Annotated[
        Path | None,
        typer.Option(metavar="LOG", help="The trained device's log of the same air as DATA, the new one's."),
    ] = None,
    trust_labels: Annotated[
        bool, typer.Option("--trust-labels", help="Accept an exposure that smells like another class.")
    ] = False,
    **reading: object,
) -> None:
    """Adapt a model to a new day or device, or add a class to it."""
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
