"""Whether a model may run on a rig or a file. `owner` names that rig or file in the error."""

from enose.errors import EnoseError
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.model.file import Model
    from enose.running_model import RunningModel

PERIOD_TOLERANCE = 0.2
LEAST_EXPOSURE = 0.15  # of the trained length
MOST_NAMED = 20


def channel_key(name: str) -> str:
    """Channels match in any case, and without outer spaces."""
    return name.strip().lower()


def columns(
    wanted: "list[str] | tuple[str, ...]", present: "list[str] | tuple[str, ...]", owner: str
) -> list[int]:
    """The place of each wanted channel among those that are present."""
    places = {channel_key(name): index for index, name in enumerate(present)}
    lacking = [name for name in wanted if channel_key(name) not in places]
    if lacking:
        raise EnoseError(f"{owner} lacks the channels {_some(lacking)}: it has {_some(list(present))}")
    return [places[channel_key(name)] for name in wanted]


def check_period(model: "Model", period_ms: int | None, owner: str) -> None:
    """An unknown period, on either side, fits any other."""
    if model.period_ms and period_ms and abs(period_ms / model.period_ms - 1) > PERIOD_TOLERANCE:
        raise EnoseError(
            f"the model was trained on a row every {model.period_ms / 1000:g} s, "
            f"but {owner} has a row every {period_ms / 1000:g} s"
        )


def check_cycle(model: "Model | RunningModel", cycle: Table, owner: str) -> None:
    """Refuse a cycle under which a model of exposures could not give a sound answer."""
    if model.follows != "exposures":
        return
    is_continuous = cycle["mode"] == "continuous"
    if is_continuous and model.clean_air:
        return  # it finds its own baselines and exposures
    if model.needs_baseline and (is_continuous or not cycle["baseline_ms"]):
        raise EnoseError(f"the model needs a baseline, and the cycle of {owner} has none")
    trained_ms = model.exposure_rows * (model.period_ms or 0)
    if cycle["sample_ms"] < LEAST_EXPOSURE * trained_ms:
        raise EnoseError(
            f"the model was trained on exposures of {trained_ms / 1000:g} s, "
            f"and those of {owner} last only {cycle['sample_ms'] / 1000:g} s"
        )


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
