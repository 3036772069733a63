"""Exact nearest neighbours by a k-d tree over a table of 16-bit integers."""

from math import sqrt

from enose.arrays import Array, np
from enose.model.stages import Stage
from enose.types import Table

FAR = 1e37
REACH = 1e15  # a query is held within this, so that squares stay finite in float32


class Knn(Stage):
    """Each row, in the table's units, becomes (the class of its `k` neighbours, their mean distance).

    The tree needs no pointers. Node n halves its run of `table`, (rows, dimensions), at `splits[n]` on
    `axes[n]`, and its children are 2n and 2n + 1. Node 1 is the root; a node past the end is a leaf.
    """

    def __init__(self, spec: Table) -> None:
        self.table = spec["table"]
        self.classes = spec["classes"]
        self.axes = spec["axes"]
        self.splits = spec["splits"]
        self.k = min(spec["k"], len(self.table))
        # One leaf's worth of floats, used again for every leaf.
        self.work = np.zeros((len(self.table) // len(self.axes) + 1, self.table.shape[1]))

    def step(self, rows: Array) -> Array:
        votes = []
        for row in rows:
            nearest = self.nearest(row)
            classes = [int(self.classes[index]) for _, index in nearest]
            # Of equal counts max keeps the first, which is the nearest.
            votes.append([max(classes, key=classes.count), sum(sqrt(d) for d, _ in nearest) / self.k])
        return np.array(votes)

    def nearest(self, row: Array) -> list[tuple[float, int]]:
        """The k nearest as (squared distance, index in the table), nearest first."""
        point = [max(-REACH, min(REACH, value)) for value in row.tolist()]
        self.row = np.array(point)
        self.point = point
        self.found = [(FAR, 0)] * self.k
        self.gaps = [0.0] * len(point)
        self._search(1, 0, len(self.table), 0.0)
        return self.found

    def _search(self, node: int, low: int, high: int, least: float) -> None:
        """`least` is the squared distance to the node's box, made up of `gaps` along each axis."""
        if node >= len(self.axes):
            self._scan(low, high)
            return
        axis, middle = int(self.axes[node]), (low + high) // 2
        gap = self.point[axis] - int(self.splits[node])
        near, far = (2 * node, low, middle), (2 * node + 1, middle, high)
        if gap >= 0:
            near, far = far, near
        self._search(near[0], near[1], near[2], least)
        before = self.gaps[axis]
        least += gap * gap - before
        if least < self.found[-1][0]:
            self.gaps[axis] = gap * gap
            self._search(far[0], far[1], far[2], least)
            self.gaps[axis] = before

    def _scan(self, low: int, high: int) -> None:
        work = self.work[: high - low]
        work[:] = self.table[low:high]
        work -= self.row
        work *= work
        squares = np.sum(work, axis=1)
        for _ in range(self.k):
            index = int(np.argmin(squares))
            square = float(squares[index])
            if square >= self.found[-1][0]:
                break
            self.found[-1] = (square, low + index)
            self.found.sort()
            squares[index] = FAR


STAGE = Knn
