"""Scoring a recipe: train on each fold, export the file, and run it on what was held out."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.stats import binomtest

from enose_host.data import in_turn
from enose_host.data.folds import Fold
from enose_host.data.prediction import Judge
from enose_host.data.recording import Recording
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe
from enose_host.training.train import train

FIELDS = ("status", "label", "best", "confidence", "candidates", "reason")


@dataclass
class Outcome:
    recording: Recording
    judge: Judge  # with a model that never saw the recording
    status: str
    label: str | None
    best: str
    confidence: float
    candidates: list[str]
    reason: str | None

    @property
    def right(self) -> bool:
        return self.best.casefold() == str(self.recording.label).casefold()

    @property
    def listed(self) -> bool:
        return str(self.recording.label).casefold() in map(str.casefold, self.candidates)

    @property
    def trained(self) -> bool:
        return str(self.recording.label).casefold() in map(str.casefold, self.judge.model.labels)


@dataclass
class Rate:
    hits: int
    count: int

    @classmethod
    def of(cls, flags: Sequence[bool]) -> "Rate":
        return cls(int(sum(flags)), len(flags))

    @property
    def share(self) -> float:
        return self.hits / self.count if self.count else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        low, high = binomtest(self.hits, self.count).proportion_ci(method="wilson")
        return float(low), float(high)

    def __str__(self) -> str:
        if not self.count:
            return "none"
        low, high = self.interval
        return f"{self.share:.1%} ({self.hits} of {self.count}; 95% interval {low:.0%} to {high:.0%})"


def run(
    recordings: Sequence[Recording], folds: Sequence[Fold], recipe: Recipe, job: Job, step: str
) -> list[Outcome]:
    outcomes = []
    for number, (training, test) in enumerate(folds):
        name = f"{step}, fold {number + 1} of {len(folds)}" if len(folds) > 1 else step
        job.progress(name, 0, 1)
        judge = Judge(train([recordings[i] for i in training], recipe, job.quiet(name)))
        for index in test:
            result = in_turn.results(judge, [recordings[index]])[-1]
            fields = (result[key] for key in FIELDS)
            outcomes.append(Outcome(recordings[index], judge, *fields))
    return outcomes


def accuracy(outcomes: Sequence[Outcome]) -> Rate:
    """How often the leading class is right, among the classes that were trained."""
    return Rate.of([outcome.right for outcome in outcomes if outcome.trained])
