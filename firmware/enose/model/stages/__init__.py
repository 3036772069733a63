"""The stages of models. A module's name is the stage's `kind` in a model file, and `STAGE` is its class."""

from enose.arrays import Array
from enose.errors import EnoseError
from enose.types import Protocol, Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

HOUR_MS = 3_600_000
LONGEST_STEP_MS = 200 * HOUR_MS  # a longer gap counts as this one, which is still a small integer


class Stage(Protocol):
    """One step of a model's chain. A stage inherits these defaults, and writes at least `step`.

    In a model that judges exposures, rows are 2-D float arrays, (rows, columns). A stage never changes its
    input, and gives the same output however the rows are split between calls. In a model that follows a log,
    the first stage gets one (values, phase, step_ms) at a time, and later ones get what it returns.
    """

    KEPT: "tuple[str, ...]" = ()  # the attributes that a log's stage keeps over a restart, as plain JSON
    done: bool = False  # the last stage sets this to end an exposure early
    can_leave_out: bool = False  # the last stage can judge an exposure without some of its channels
    failed: "Sequence[int]" = ()  # those channels, which the runner keeps up to date

    def __init__(self, spec: Table) -> None:
        """`spec` holds the stage's settings and arrays, as its trainer wrote them."""

    def start(self) -> None:
        """Forget the last exposure and its baseline."""
        return

    def baseline(self, rows: Array) -> "Array | None":
        """Take clean-air rows. Return what the next stage should see of them."""
        return None

    def flush_baseline(self) -> "Array | None":
        """The baseline has ended. Return any clean-air rows that were held back."""
        return None

    def step(self, rows: Array) -> "Array | None":
        """Take rows. Return the output, or None if the next stage has nothing to do."""
        return rows

    def flush(self) -> "Array | None":
        """The exposure has ended. Return any output that was held back."""
        return None

    def result(self, labels: list[str], withheld: str) -> "Table | None":
        """The model's answer, or None before any evidence. Exactly one stage of a chain writes this.

        `withheld` is empty, or says why no definite answer may be given.
        """
        return None

    def health(self) -> Table:
        """Fields to add to the node's health, such as `calibration_due`."""
        return {}


def build(spec: Table) -> Stage:
    """Make the stage that `spec` describes. Only the stages that a model uses are imported."""
    kind = spec["kind"]
    try:
        return __import__("enose.model.stages." + kind, None, None, ("STAGE",)).STAGE(spec)
    except ImportError:
        raise EnoseError(f"the model needs the stage '{kind}', which this firmware lacks: update enose")
    except KeyError as error:
        raise EnoseError(f"the model's stage '{kind}' lacks its setting {error}: train it again")
