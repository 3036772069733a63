import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from enose.errors import EnoseError
from enose.types import Table
from enose_host.cli import options
from enose_host.cli.output import note, progress
from enose_host.wording import listed

if TYPE_CHECKING:
    from enose.model.file import Model

MOST_SHOWN = 60  # of a list; --json has them all


@options.of_reading()
def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="MODEL|DATA...", help="A model, or folders and files of recordings."),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Plot the recordings. A .png, .svg or .pdf file works too."),
    ] = None,
    write_settings: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="Save these options, so that later commands use them too."),
    ] = None,
    channels: options.Channels = None,
    **reading: str | None,
) -> None:
    """Show what a model holds, or how recordings are read.

    For a model, it shows the channels, labels, size and origin. For recordings, it shows the role of
    each column, the sample period, the classes, and every file that is skipped.
    """
    if len(paths) > 1 or not _is_model(paths[0]):
        _show_data(paths, reading | {"channels": channels}, as_json, plot, write_settings)
    elif plot or write_settings or channels or any(reading.values()):
        raise EnoseError(f"{paths[0]} is a model, and only --json is for a model")
    else:
        _show_model(paths[0], as_json)


def _is_model(path: Path) -> bool:
    """A name that is no file and has no other suffix may be a shipped model's."""
    from enose.model.file import MAGIC

    if not path.is_file():
        return not path.is_dir() and path.suffix in ("", ".enose")
    with path.open("rb") as file:
        return path.suffix == ".enose" or file.read(len(MAGIC)) == MAGIC


def _show_data(
    paths: list[Path], reading: Table, as_json: bool, plot: Path | None, saved: Path | None
) -> None:
    from enose_host.data import description, settings

    with progress() as bar:
        found = description.describe(paths, settings.from_options(**reading), bar)
    print(json.dumps(found.facts()) if as_json else found.text())
    if found.files.refused:
        file, reason = next(iter(found.files.refused.items()))
        raise EnoseError(f"{file}: {reason}")
    if not found.files.recordings:
        raise EnoseError(f"found no recordings in {listed(map(str, paths))}")
    if plot:
        from enose_host.api.data_plot import save

        save(found.found, plot)
        note(f"Wrote {plot}")
    if saved:
        note(f"Wrote {found.save_settings(saved)}")


def _show_model(path: Path, as_json: bool) -> None:
    from enose_host import model_files

    facts = _facts(model_files.tested(path))
    if as_json:
        print(json.dumps(facts))
        return
    facts["provenance"].pop("input", None)  # its ranges would fill the screen
    for key, value in facts.items():
        title = key.replace("_", " ").capitalize() + ":"
        print(f"{title:<16}{_plain(value, key in ('outputs', 'stages', 'provenance'))}")


def _facts(model: "Model") -> Table:
    from enose_host.deployment.memory import heap_bytes

    return {
        "id": model.id,
        "kind": model.kind,
        "outputs": model.outputs,
        "channels": model.channels,
        "labels": model.labels,
        "period_ms": model.period_ms or "any",
        "needs_baseline": model.needs_baseline,
        "size_bytes": len(model.data),
        "memory_bytes": heap_bytes([model]),
        "test_vectors": len(model.vectors),
        "stages": [_shapes(stage) for stage in model.stages],
        "provenance": model.about(),
    }


def _shapes(value: object) -> object:
    """A stage with each array replaced by its type and shape."""
    if isinstance(value, dict):
        return {key: _shapes(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_shapes(item) for item in value]
    return (
        f"{value.dtype}[{'x'.join(map(str, value.shape))}]"
        if hasattr(value, "dtype") and hasattr(value, "shape")
        else value
    )


def _plain(value: object, lines: bool = False) -> str:
    if isinstance(value, dict):
        value = [
            f"{_plain(item)}" if key == "kind" else f"{key} {_plain(item)}" for key, item in value.items()
        ]
    if isinstance(value, list):
        items = map(_plain, value)
        return (("\n" + " " * 16).join(items) if lines else listed(items, MOST_SHOWN)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
