"""One LSTM layer, run over an exposure in windows."""

from enose.arrays import Array, multiplier, np
from enose.model.stages import Stage
from enose.types import Table


class Cell:
    """One direction. `weights` has a row for each input and each unit, and then a row of biases.

    Its columns are the output, input, forget and cell gates. Those of the first three are halved, so that
    one tanh serves all four: sigmoid(x) = tanh(x / 2) / 2 + 1 / 2.
    """

    def __init__(self, spec: Table) -> None:
        height, width = spec["weights"].shape
        units = width // 4
        self.multiply = multiplier(spec["weights"], spec["scale"])
        # Views made once: slicing costs as much as the arithmetic.
        self.state = np.ones(height)
        self.input, self.output = self.state[: height - units - 1], self.state[height - units - 1 : -1]
        work = np.zeros(5 * units)
        self.parts = tuple(work[at * units : (at + 1) * units] for at in (0, 1, 2, 4))
        self.gates, self.sigmoids = work[:width], work[: 3 * units]
        self.factors, self.terms = work[units : 3 * units], work[3 * units :]
        self.half = np.full(3 * units, 0.5)

    def reset(self) -> None:
        self.output[:] = 0.0
        self.parts[3][:] = 0.0

    def step(self, row: Array) -> None:
        shown, added, kept, memory = self.parts
        sigmoids, factors = self.sigmoids, self.factors
        self.input[:] = row
        np.tanh(self.multiply(self.state), out=self.gates)
        sigmoids *= self.half
        sigmoids += self.half
        factors *= self.terms  # the input gate times the cell gate, and the forget gate times the memory
        memory[:] = added + kept
        output = self.output
        np.tanh(memory, out=output)
        output *= shown


class Lstm(Stage):
    """Starts again every `window` rows. With one of `directions` it streams. With two it holds a window.

    `output` is "rows" (the units' values at each row), "last" (their final values) or "mean" (the window's
    mean input and units' values). Those two give one row for each window. It ends with the share
    of the window that was filled.
    """

    def __init__(self, spec: Table) -> None:
        self.window, self.output = spec["window"], spec["output"]
        self.cells = [Cell(one) for one in spec["directions"]]

    def start(self) -> None:
        for cell in self.cells:
            cell.reset()
        self.count = 0
        self.totals = [np.zeros(len(cell.state)) for cell in self.cells]
        self.held: list[Array] = []
        self.outputs: list[Array] = []

    def step(self, rows: Array) -> "Array | None":
        found: list[Array] = []
        cell, two_way = self.cells[0], len(self.cells) > 1
        for index in range(len(rows)):
            row = rows[index]
            cell.step(row)
            self.totals[0] += cell.state
            self.count += 1
            if two_way:
                self.held.append(row.copy())
            if self.output == "rows":
                self.outputs.append(cell.output.copy())
            if self.count == self.window:
                found += self._close()
        return np.array(found) if found else None

    def flush(self) -> "Array | None":
        return np.array(self._close()) if self.count else None

    def _close(self) -> "list[Array]":
        back = self.cells[-1]
        for index in range(len(self.held) - 1, -1, -1):
            back.step(self.held[index])
            self.totals[-1] += back.state
            if self.outputs:
                self.outputs[index] = np.concatenate((self.outputs[index], back.output))
        found = self.outputs or [self._summary()]
        self.start()
        return found

    def _summary(self) -> Array:
        if self.output == "last":
            parts = [cell.output for cell in self.cells]
        else:
            inputs = len(self.cells[0].input)
            sums = [self.totals[0][:inputs]] + [total[inputs:-1] for total in self.totals]
            parts = [total / self.count for total in sums]
        return np.concatenate(tuple(parts + [np.array([self.count / self.window])]))


STAGE = Lstm
