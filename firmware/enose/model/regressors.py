"""Small models that give one number. Their input is a 1 and then features that lie between -1 and 1."""

from enose.arrays import Array, dot, multiplier, np
from enose.types import Table

UNIT = 32767  # a feature of 1, as a tree's threshold


class Network:
    """One hidden tanh layer, or a linear model if there is no `output`. It reads only the first inputs."""

    def __init__(self, spec: Table) -> None:
        self.inputs = len(spec["weights"])
        self.multiply = multiplier(spec["weights"], spec["scale"])
        self.output, self.offset = spec["output"], spec["offset"]

    def predict(self, inputs: Array) -> float:
        sums = self.multiply(inputs[: self.inputs])
        return float(sums[0] if self.output is None else dot(np.tanh(sums), self.output)) + self.offset


class Forest:
    """The median of regression trees, which begin at the nodes `roots`.

    A node is three integers: its first child, an input and a threshold. The second child follows the first.
    A leaf has 0 for a child, and its value in place of a threshold.
    """

    def __init__(self, spec: Table) -> None:
        self.nodes, self.roots = memoryview(spec["nodes"]), spec["roots"]
        self.scale, self.offset = spec["scale"], spec["offset"]

    def predict(self, inputs: Array) -> float:
        nodes, values, leaves = self.nodes, (inputs * UNIT).tolist(), []
        for root in self.roots:
            at = 3 * root
            while child := nodes[at]:
                at = 3 * (child + 1 if values[nodes[at + 1]] > nodes[at + 2] else child)
            leaves.append(nodes[at + 2])
        leaves.sort()
        return leaves[len(leaves) // 2] * self.scale + self.offset
