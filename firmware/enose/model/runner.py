"""What the runners of exposures and of logs share."""

from enose.errors import EnoseError
from enose.model.chain import Chain
from enose.model.stages import Stage
from enose.types import Table, Values


class Runner(Chain):
    """Turns a node's rows into a model's results. `head` is the stage that gives them."""

    def __init__(self, stages: list[Stage], labels: list[str]) -> None:
        self.stages, self.labels = stages, labels
        self.head = [stage for stage in self.stages if type(stage).result is not Stage.result][-1]
        self.start()

    def push(self, values: Values, phase: str, uptime_ms: int) -> "Table | None":
        """Take one row in the model's channel order. Return a result if there is a new one."""
        raise NotImplementedError

    def replay(self, vector: Table) -> "Table | None":
        """The result for the input of a test vector."""
        raise NotImplementedError

    def end(self) -> "Table | None":
        """The exposure has ended. Return its final result, if one is still to come."""

    def state(self) -> "list[Values] | None":
        """What to keep over a restart, if anything."""

    def restore(self, state: list[Values]) -> None:
        """Go on from what `state` gave before a restart."""

    def health(self) -> Table:
        return {key: value for stage in self.stages for key, value in stage.health().items()}

    def check(self, vectors: list[Table]) -> None:
        """Replay test vectors, as a node does before it trusts a model."""
        for number, vector in enumerate(vectors, 1):
            if not agrees(self.replay(vector), vector["expect"], vector["tolerance"]):
                raise EnoseError(f"the model gives a wrong answer here for its test vector {number}")


def agrees(found: object, expected: object, tolerance: float) -> bool:
    """Whether a result has the expected fields. Numbers may differ a little: a board computes in float32."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return all(agrees(found.get(key), value, tolerance) for key, value in expected.items())
    if isinstance(found, (int, float)) and isinstance(expected, (int, float)):
        return abs(found - expected) <= tolerance * (1 + abs(expected))
    return found == expected
