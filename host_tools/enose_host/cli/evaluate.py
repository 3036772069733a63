import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from enose.errors import EnoseError
from enose_host.cli import options
from enose_host.cli.data import make_job, read_data, say_notes
from enose_host.cli.output import note, progress

if TYPE_CHECKING:
    from enose_host.tasks.classifier.evaluation import Evaluation


def command(
    data: options.Data,
    test: Annotated[
        list[Path] | None, typer.Option(help="Score on this instead of on folds of DATA. Repeatable.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a report with plots.")
    ] = None,
    recipe: options.RecipeName = options.DEFAULT_RECIPE,
    channels: options.Channels = None,
    board: options.FitBoard = None,
    climate: options.Climate = None,
    interference: options.Interference = None,
    notes: Annotated[
        Path | None, typer.Option(help="The curer's notes, for an odour curve's report.")
    ] = None,
    missing: options.Missing = None,
    seed: options.Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print a classifier's scores as JSON.")] = False,
) -> None:
    """Score a recipe on recordings that it did not train on."""
    from enose_host.data import dataset
    from enose_host.tasks.classifier.evaluation import evaluate
    from enose_host.training import recipes

    chosen = recipes.load(recipe)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise EnoseError(f"--report writes a web page, so its name must end in .html, unlike {report}")
    with progress() as bar:
        found = read_data(data, chosen, channels, climate, missing, bar, other_columns=True)
        job = replace(make_job(chosen, found, interference, board, seed, bar), notes=notes)
        held = dataset.Dataset([], found.channels, [])
        if test:
            held = dataset.load(test, found.channels, missing or (), bar, labelled=not chosen.is_curve)
            say_notes(held.notes)
        if own := getattr(chosen.method, "evaluate", None):
            own(
                found.selected(),
                [one.select(found.channels) for one in held.recordings],
                chosen.settings,
                job,
                report,
            )
        else:
            evaluation = evaluate(found.recordings, held.recordings, found.channels, chosen, job)
            _show(evaluation, as_json)
            if report:
                from enose_host.tasks.classifier.report import write

                write(report, evaluation, job)
    if report:
        note(f"Wrote {report}")


def _show(evaluation: "Evaluation", as_json: bool) -> None:
    if as_json:
        print(json.dumps(evaluation.as_json()))
        return
    for name, value in evaluation.lines():
        print(f"{name + ':':<26}{value}")
    if evaluation.comparison:
        rows = evaluation.comparison.table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if len(rows) > 1 else []
        print("", *table, *evaluation.comparison.notes, sep="\n")
    for caution in evaluation.cautions():
        print(f"\n{caution}")
