"""Whether a model may run on a rig."""

from enose.errors import EnoseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from enose.model.file import Model

PERIOD_TOLERANCE = 0.2


def channel_key(name: str) -> str:
    """Channels match by this: in any case, and without outer spaces."""
    return name.strip().lower()


def columns(wanted: "Sequence[str]", present: "Sequence[str]", owner: str) -> list[int]:
    """Where each wanted channel is among those that `owner`, a rig or a file, has."""
    places = {channel_key(name): index for index, name in enumerate(present)}
    lacking = [name for name in wanted if channel_key(name) not in places]
    if lacking:
        raise EnoseError(f"{owner} lacks the channels {_some(lacking)}: it has {_some(present)}")
    return [places[channel_key(name)] for name in wanted]


def check_period(model: "Model", period_ms: int | None, owner: str) -> None:
    """An unknown period, on either side, fits any."""
    if model.period_ms and period_ms and abs(period_ms / model.period_ms - 1) > PERIOD_TOLERANCE:
        raise EnoseError(
            f"the model was trained on a row every {model.period_ms / 1000:g} s, "
            f"but {owner} has a row every {period_ms / 1000:g} s"
        )


def check_cycle(model: "Model", cycle: "dict[str, Any]", owner: str) -> None:
    """A classifier that learned changes from clean air would stay undecided for ever without any."""
    if model.needs_baseline and model.labels and (cycle["mode"] == "continuous" or not cycle["baseline_ms"]):
        raise EnoseError(f"the model needs a baseline, and the cycle of {owner} has none")


def self_check(model: "Model") -> None:
    """Replay the model's test vectors, as a node does before it trusts a model."""
    runner = model.runner()
    for index, vector in enumerate(model.vectors):
        if not runner.check(vector):
            raise EnoseError(
                f"the model {model.id} gives a wrong answer here for its test vector {index + 1}"
            )


def _some(names: "Sequence[str]", most: int = 20) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
