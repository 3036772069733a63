from typing import Annotated

import typer

import enose_host
from enose_host.cli import options
from enose_host.cli.output import note, progress

EPILOG = options.recipe_list()


@options.of_reading()
@options.of_kinds("train")
def command(
    data: options.Data,
    output: options.ModelOutput,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A recipe from the list below, or a TOML file. [default: auto]"),
    ] = None,
    channels: options.Channels = None,
    board: options.FitBoard = None,
    seed: options.Seed = 0,
    **more: str | None,
) -> None:
    """Train a model on recordings.

    Example: enose train monday tuesday -o smells.enose
    """
    from enose_host.model_files import check_target

    check_target(output)
    shared = {"channels": channels, "board": board, "seed": seed}
    with progress() as bar:
        model = enose_host.train(*data, recipe=recipe, say=note, progress=bar, **shared, **more)
    model.save(output)
    print(f"Wrote {output}: {model.summary}, {len(model.data):,} bytes, id {model.id}")
