"""Passing rows through a model's stages. A node, `predict` and training all use this one loop."""

from enose.arrays import Array, np
from enose.model.stages import build
from enose.types import Table


class Chain:
    """Stages in a row. Each one's output is the next one's input.

    Example: `Chain([{"kind": "blocks", "rows": 10}]).run(rows)` gives the mean of every ten rows.
    """

    def __init__(self, specs: list[Table]) -> None:
        self.stages = [build(spec) for spec in specs]
        self.start()

    def start(self) -> None:
        """Begin a new exposure."""
        for stage in self.stages:
            stage.start()
        self.in_baseline = False

    def baseline(self, rows: "Array | None", first: int = 0) -> None:
        """Take clean-air rows."""
        self.in_baseline = True
        while rows is not None and first < len(self.stages):
            rows = self.stages[first].baseline(rows)
            first += 1

    def step(self, rows: "Array | None", first: int = 0) -> "Array | None":
        """Take rows. Return the last stage's output, if it has any."""
        if self.in_baseline:
            for index, stage in enumerate(self.stages):
                self.baseline(stage.flush_baseline(), index + 1)
            self.in_baseline = False
        for stage in self.stages[first:] if first else self.stages:
            if rows is None:
                break
            rows = stage.step(rows)
        return rows

    def flush(self) -> list[Array]:
        """End the exposure. Return the blocks of output that were held back."""
        blocks = []
        for index, stage in enumerate(self.stages):
            if not self.stages[-1].done:
                blocks.append(self.step(stage.flush(), index + 1))
        return [block for block in blocks if block is not None]

    def run(self, rows: Array, baseline: "Array | None" = None) -> Array:
        """All the output for one whole exposure."""
        self.start()
        if baseline is not None and len(baseline):
            self.baseline(baseline)
        blocks = [self.step(rows)] + self.flush()
        return np.concatenate(tuple(block for block in blocks if block is not None))
