import json
from pathlib import Path
from typing import Annotated

import typer

import enose_host
from enose_host.cli import options
from enose_host.cli.output import note, progress

EPILOG = options.recipe_list()


@options.of_reading()
@options.of_kinds("evaluate")
def command(
    data: options.Data,
    test: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATA", help="Train on all of DATA, and test on this. You can give several."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a report with plots.")
    ] = None,
    recipe: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A recipe from below, or a TOML file. Repeat it to compare. [default: auto]",
        ),
    ] = None,
    channels: options.Channels = None,
    board: options.FitBoard = None,
    seed: options.Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    **more: str | None,
) -> None:
    """Test a recipe on recordings that it did not train on.

    Example: enose evaluate monday tuesday --report report.html
    """
    from enose_host.api.evaluation import report_path

    path = report_path(report) if report else None
    shared = {"channels": channels, "board": board, "seed": seed}
    with progress() as bar:
        found = enose_host.evaluate(
            *data, test=test, recipe=recipe or [], say=note, progress=bar, **shared, **more
        )
        print(json.dumps(found.scores) if as_json else found)
        if path:
            bar("Drawing the report", 0, 1)
            found.save_report(path)
            note(f"Wrote {path}")
