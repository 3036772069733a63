import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from enose.errors import EnoseError
from enose_host.cli import options
from enose_host.cli.output import note

if TYPE_CHECKING:
    from enose.model.classifier import Classifier
    from enose.model.file import Model
    from enose_host.data.recording import Recording


def command(
    model: options.ModelFile,
    files: Annotated[list[str], typer.Argument(help="Recordings or logs.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    missing: options.Missing = None,
) -> None:
    """Show what a node would say of these files."""
    from enose_host import model_files

    loaded = model_files.tested(model)
    runner = loaded.runner()
    failed = False
    for file in files:
        try:
            recording = _read(file, loaded, missing or [])
            if loaded.kind == "curve":
                _print_curve(loaded, recording, as_json)
            else:
                _print_verdict({"file": file, **_verdict(runner, recording)}, as_json)
        except EnoseError as error:  # one bad file does not hide the others' verdicts
            note(f"error: {error}")
            failed = True
    if failed:
        raise typer.Exit(1)


def _read(file: str, model: "Model", missing: list[float]) -> "Recording":
    from enose_host.data.quality import flaws
    from enose_host.data.reader import read
    from enose_host.tasks.classifier.verdicts import for_model

    recording = read(file, missing)
    for text in recording.notes:
        note(f"note: {file}: {text}")
    recording = for_model(recording, model)
    for text in flaws([recording]):
        note(f"note: {file}: {text}")
    return recording


def _verdict(runner: "Classifier", recording: "Recording") -> dict[str, Any]:
    """The last exposure's, as a node's latest result would be. A log also lists them all."""
    from enose_host.tasks.classifier.verdicts import judge

    exposures = [exposure for exposure in recording.exposures() if len(exposure.exposure)] or [recording]
    if runner.model.needs_baseline and not all(len(exposure.baseline) for exposure in exposures):
        note(f"note: {recording.source}: the model needs a baseline phase before it can decide")
    results = [judge(runner, exposure) for exposure in exposures]
    return results[-1] | ({"exposures": results} if len(results) > 1 else {})


def _print_verdict(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result))
        return
    exposures = result.get("exposures", [result])
    for number, one in enumerate(exposures, 1):
        where = f"{result['file']}#{number}" if len(exposures) > 1 else result["file"]
        said = one["label"] or f"{one['status']}, nearest {one['best']}"
        print(f"{where}: {said} ({one['confidence']:.0%})")


def _print_curve(model: "Model", recording: "Recording", as_json: bool) -> None:
    from enose_host.tasks.curve import lines

    for number, line in enumerate(lines(model, recording)):
        if as_json:
            sys.stdout.write(json.dumps(line) + "\n")
            continue
        if number == 0:
            print(*line, sep="\t")
        print(
            *(",".join(v) if isinstance(v, list) else "" if v is None else v for v in line.values()), sep="\t"
        )
