"""Finding a gas sensor that still gives plausible readings, but no longer moves with the others."""

from enose.model.stages import HOUR_MS, LONGEST_STEP_MS, Stage
from enose.model.stages.curve import Curve
from enose.types import Table, Values

EVERY_MS = 600_000
LEVEL_MS = 3 * HOUR_MS  # a move is a change from the mean of about this long
MEMORY_MS = 12 * HOUR_MS
MENDED = 1.5  # times the least response, so that a dead sensor does not come and go
ALIVE = 2  # a sound sensor whose sample is this many times its clean air works, however it moves
CLEAR_MOVE = 0.1  # in the curve's unit; a smaller move counts for less, as it may be noise or drift


class DeadSensors(Stage):
    """Tracks each sensor's response: its change over the median change. That is about 1, or 0 when dead.

    `gains` put the sensors in the curve's unit. A sensor whose response is under its `least` is left out.
    """

    KEPT = ("levels", "responses", "dead")

    def __init__(self, spec: Table) -> None:
        self.gains, self.least = spec["gains"].tolist(), spec["least"].tolist()
        self.levels: Values = [None] * len(self.gains)
        self.responses = [1.0] * len(self.gains)
        self.dead: list[int] = []
        self.waited_ms = 0

    def step(self, curve: Curve) -> "Curve | None":
        self.waited_ms = min(self.waited_ms + curve.step_ms, LONGEST_STEP_MS)
        # `least` comes from settled rows, and an unsettled one differs more from sensor to sensor.
        if self.waited_ms >= EVERY_MS and not (curve.between_ticks or curve.risen):
            self.track(curve.values, min(self.waited_ms, HOUR_MS))
            for index, is_sound in enumerate(curve.sound):
                if is_sound and (curve.values[index] or 0) > ALIVE:
                    self.responses = self.responses[:index] + [1.0] + self.responses[index + 1 :]
            self.dead = [
                index
                for index, response in enumerate(self.responses)
                if response < self.least[index] * (MENDED if index in self.dead else 1)
            ]
            self.waited_ms = 0
        if self.dead:
            curve.values = [None if index in self.dead else value for index, value in enumerate(curve.values)]
            curve.doubted = curve.doubted if curve.between_ticks else curve.doubted + self.dead
        return curve

    def track(self, values: Values, step_ms: int) -> None:
        levels, moves = list(self.levels), []
        for index, value in enumerate(values):
            if value is not None:
                level = value if levels[index] is None else levels[index]
                levels[index] = level + (value - level) * step_ms / (step_ms + LEVEL_MS)
                moves.append(((value - level) * self.gains[index], index))
        self.levels = levels
        if len(moves) > 2:  # two cannot outvote each other
            self.compare(moves, step_ms / MEMORY_MS)

    def compare(self, moves: Values, share: float) -> None:
        moves.sort()
        median = (moves[len(moves) // 2][0] + moves[(len(moves) - 1) // 2][0]) / 2
        share *= median * median / (median * median + CLEAR_MOVE * CLEAR_MOVE)
        responses = list(self.responses)
        for move, index in moves if share else ():
            responses[index] += share * (min(max(move / median, -1), 2) - responses[index])
        self.responses = responses


STAGE = DeadSensors
