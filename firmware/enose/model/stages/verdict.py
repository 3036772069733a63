"""The one rule that turns a classifier's evidence into a name, a shortlist or `unknown`."""

from enose.arrays import Array, np, total
from enose.model.stages import Stage
from enose.types import Table

COVERAGE = 0.9  # a shortlist holds this much of the chance
MOST_CANDIDATES = 4
UNFAMILIAR_CONFIDENCE = 0.75  # the most that a smell beyond the familiar gets
ALIKE_SURE = 0.9  # the confidence that a class needs if the rig confuses it with another
RIVALS = 10  # each further ten classes add one to the odds that a name needs
NEVER = 2.0  # as `sure`: there is too little of the exposure for any confidence to be enough


def least_odds(classes: int) -> float:
    """The odds that a name needs. With many classes, a new or drifted smell is often near one by chance."""
    return 1 + (classes - 2) / RIVALS


def shortlist(chances: Array) -> list[int]:
    """The likeliest classes, best first. It has two or more, since the best alone would be a name."""
    left, covered = chances.tolist(), 0.0
    found: list[int] = []
    while len(found) < min(MOST_CANDIDATES, len(left)) and (len(found) < 2 or covered < COVERAGE):
        found.append(left.index(max(left)))
        covered += left[found[-1]]
        left[found[-1]] = -1.0
    return found


def answer(best: str, confidence: float, candidates: list[str], reason: str) -> Table:
    """A classifier's result. It is a name if there is no reason against that."""
    return {
        "status": "decided" if not reason else "undecided" if candidates else "unknown",
        "label": None if reason else best,
        "best": best,
        "confidence": round(confidence, 4),
        "candidates": candidates,
        "reason": reason or None,
    }


class VerdictStage(Stage):
    """The last stage of a classifier. As rows arrive, it sets `evidence` to (chances, excess, sure).

    `chances` has one value for each class. What they lack of 1 is the chance that it is none of them.
    `excess` is the logarithm of the smell's squared distance from the best class, over the largest that is
    still familiar. Drift can explain an excess of up to `slack`. A name needs a share of the chances above
    `sure`. The spec's `alike` lists pairs of classes that the rig cannot keep apart.
    """

    evidence: "tuple[Array, float, float] | None" = None
    slack = 0.5

    def __init__(self, spec: Table) -> None:
        self.spec = spec

    def start(self) -> None:
        self.evidence, self.done = None, False

    def result(self, labels: list[str], withheld: str) -> "Table | None":
        if self.evidence is None:
            return None
        chances, excess, sure = self.evidence
        best = int(np.argmax(chances))
        confidence = min(float(chances[best]), UNFAMILIAR_CONFIDENCE if excess > 0 else 1.0)
        if excess > self.slack and sure < NEVER:
            return answer(labels[best], confidence, [], withheld or "The smell is like no trained class.")
        reason = withheld or self.doubt(best)
        if not reason:
            return answer(labels[best], confidence, [labels[best]], "")
        found = shortlist(chances)
        found += [index for index in self._alike(best) if index not in found]
        return answer(labels[best], confidence, [labels[index] for index in found], reason)

    def doubt(self, best: int) -> str:
        """Why the evidence is too weak to name the class `best`. It is empty if there is no such reason."""
        assert self.evidence
        chances, excess, sure = self.evidence
        if sure >= NEVER:
            return "There is too little of the exposure to judge."
        if excess > 0:
            return "The smell is new, or the sensors have drifted."
        if chances[best] <= ALIKE_SURE and self._alike(best):
            return "The rig cannot keep these classes apart."
        share = float(chances[best]) / float(total(chances))
        if share <= max(sure, 1 - 1 / (1 + least_odds(len(chances)))):
            return "The smell is near more than one class."
        return ""

    def _alike(self, best: int) -> list[int]:
        return [index for group in self.spec.get("alike", ()) if best in group for index in group]
