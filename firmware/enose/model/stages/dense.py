"""The dense layers after an LSTM, and the verdict of an exposure's windows."""

from math import log

from enose.arrays import Array, floats, multiplier, np
from enose.model.stages.verdict import NEVER, VerdictStage
from enose.model.stages.view import View
from enose.types import Table


class Dense(VerdictStage):
    """Averages the class probabilities of an exposure's windows. Each row is a summary, then its weight.

    A network is confident of any input, so a smell is unknown when its summaries lie beyond `reach` of the
    best class's centre. Centres are int8, in units of `step` from `origin`. `spread` scales each distance.
    Any `second` opinion measures the summaries' first columns. It gives half of the chances, and must be
    `sure` of a name too.
    """

    def __init__(self, spec: Table) -> None:
        self.layers = [multiplier(layer["weights"], layer["scale"]) for layer in spec["layers"]]
        self.spec = spec
        self.view = View(spec["second"]["view"], len(spec["centres"])) if "second" in spec else None
        self.one = np.ones(1)

    def start(self) -> None:
        super().start()
        self.weight = 0.0
        self.votes: Array = 0.0
        self.total: Array = 0.0

    def scores(self, summary: Array) -> Array:
        """The logits of one window."""
        values = self.layers[0](np.concatenate((summary, self.one)))
        for layer in self.layers[1:]:
            values = layer(np.concatenate((np.maximum(values, 0.0), self.one)))
        return values

    def step(self, rows: Array) -> Array:
        for row in rows:
            summary, weight = row[:-1], float(row[-1])
            scores = self.scores(summary)
            odds = np.exp(scores - np.max(scores))
            self.votes = self.votes + odds * (weight / np.sum(odds))
            self.total = self.total + summary * weight
            self.weight += weight
        chances, sure = self.votes / self.weight, self.spec["threshold"]
        if self.view:
            second = self.second_opinion(self.view)
            chances = (chances + second) / 2
            sure = sure if second[int(np.argmax(chances))] > self.spec["second"]["sure"] else 1.0
        excess = 2 * log(self.distance(int(np.argmax(chances))) / self.spec["reach"] + 1e-9)
        self.evidence = chances, excess, sure if self.weight >= self.spec["least_weight"] else NEVER
        return rows

    def second_opinion(self, view: View) -> Array:
        logs = view.nearest(view.squares(view.point(self.total / self.weight)))
        odds = np.exp((logs - np.min(logs)) * -self.spec["second"]["weight"])
        return odds / np.sum(odds)

    def distance(self, index: int) -> float:
        spec = self.spec
        centre = floats(spec["centres"][index]) * spec["step"] + spec["origin"]
        away = (self.total / self.weight - centre) / spec["spread"]
        return float(np.mean(away * away)) ** 0.5


STAGE = Dense
