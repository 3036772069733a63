import json
from typing import TYPE_CHECKING, Annotated

import typer

from enose.types import Table
from enose_host.cli import options
from enose_host.wording import listed

if TYPE_CHECKING:
    from enose.model.file import Model

MOST_SHOWN = 60  # of a list; --json has them all


def command(
    model: options.ModelFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a model's stages, channels, labels, size and origin."""
    from enose_host import model_files

    facts = _facts(model_files.tested(model))
    if as_json:
        print(json.dumps(facts))
        return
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
