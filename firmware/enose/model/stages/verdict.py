"""The rule that turns a classifier's evidence into a name, `undecided` or `unknown`."""

from enose.model.stages import Stage
from enose.types import Table


class VerdictStage(Stage):
    """The last stage of a classifier. It sets `evidence` as rows arrive.

    That is the best class's index, the confidence, whether the smell is like a trained one, and whether
    there is enough evidence to name it.
    """

    evidence: "tuple[int, float, bool, bool] | None" = None

    def start(self) -> None:
        self.evidence, self.done = None, False

    def result(self, labels: list[str], withheld: str) -> "Table | None":
        if self.evidence is None:
            return None
        best, confidence, known, sure = self.evidence
        status = "unknown" if not known else "decided" if sure and not withheld else "undecided"
        return {
            "status": status,
            "label": labels[best] if status == "decided" else None,
            "best": labels[best],
            "confidence": round(float(confidence), 4),
        }
