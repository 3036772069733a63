import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

import enose_host
from enose.errors import EnoseError
from enose.types import Table
from enose_host.cli import options
from enose_host.cli.output import note
from enose_host.cli.results import cell, words

if TYPE_CHECKING:
    from enose.model.file import Model
    from enose_host.data.recording import Recording
    from enose_host.data.settings import ReadSettings


@options.of_reading("name_pattern", "labels_file")
def command(
    model: options.ModelFile,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Recordings or logs.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print each result as a line of JSON.")] = False,
    **reading: str | None,
) -> None:
    """Run a model on files, and print what a node would say.

    Example: enose predict smells.enose friday/lemon/*.csv
    """
    from enose_host.data import prediction, settings

    loaded, failed = enose_host.load(model), False
    given = prediction.settings_for(loaded, settings.from_options(**reading))
    for file in files:
        try:
            lines = loaded.lines(_read(file, loaded, given))
            if as_json:
                sys.stdout.writelines(json.dumps(line) + "\n" for line in lines)
            elif loaded.follows == "log":
                _print_table(lines)
            else:
                for line in lines:
                    _print_exposures(line, loaded.outputs)
        except EnoseError as error:  # one bad file does not hide the results of the others
            note(f"error: {error}")
            failed = True
    if failed:
        raise typer.Exit(1)


def _read(file: str, model: "Model", given: "ReadSettings") -> list["Recording"]:
    from enose_host.data.prediction import remarks
    from enose_host.data.reader import read_all

    parts = read_all(file, given)
    for text in dict.fromkeys(text for one in parts for text in remarks(one, [model])):
        note(f"note: {file}: {text}")
    return parts


def _print_exposures(line: Table, outputs: list[Table]) -> None:
    exposures = line.get("exposures", [line])
    for number, result in enumerate(exposures, 1):
        where = f"{line['file']}#{number}" if len(exposures) > 1 else line["file"]
        if "part" in result:
            where += f" ({result['part']})"
        if "window" in result:
            rows = f"rows {result['first_row']} to {result['last_row']}"
            where += f" {rows}" if result["hours"] is None else f" at {result['hours']:g} h ({rows})"
        print(f"{where}: {words(result, outputs)}")


def _print_table(lines: Iterable[Table]) -> None:
    for number, line in enumerate(map(_flat, lines)):
        if number == 0:
            print(*line, sep="\t")
        print(*map(cell, line.values()), sep="\t")


def _flat(line: Table, prefix: str = "") -> Table:
    """Give each nested field a column, named by its last two keys."""
    found: Table = {}
    for key, value in line.items():
        found |= _flat(value, f"{key} ") if isinstance(value, dict) else {prefix + key: value}
    return found
