"""What the report adds to a score: when verdicts come, and what each channel is worth."""

from collections.abc import Sequence

import numpy as np

from enose.errors import EnoseError
from enose_host.data.recording import Array
from enose_host.tasks.classifier.scores import Outcome

MOST_GROUPS = 16
MOST_RECORDINGS = 200
TIME_STEPS = 100


def rows_to_decision(outcome: Outcome) -> int:
    """How many exposure rows a node reads before its verdict is final, to 1% of the exposure."""
    runner, recording = outcome.judge.runner, outcome.recording
    runner.judge(recording.exposure, recording.baseline, -(-len(recording.exposure) // TIME_STEPS))
    return runner.rows


def channel_worth(outcomes: Sequence[Outcome], seed: int) -> list[tuple[str, float]]:
    """The accuracy lost when a channel is swapped for another recording's. Many channels go in groups."""
    rng = np.random.default_rng(seed)
    chosen = [outcomes[i] for i in rng.permutation(len(outcomes))[:MOST_RECORDINGS]]
    names = chosen[0].recording.channels
    before = np.mean([outcome.right for outcome in chosen])
    worth = []
    for group in np.array_split(np.arange(len(names)), min(MOST_GROUPS, len(names))):
        after = np.mean([_right_with(one, chosen[i - 1], group) for i, one in enumerate(chosen)])
        name = names[group[0]] + (f" to {names[group[-1]]}" if len(group) > 1 else "")
        worth.append((name, float(before - after)))
    return worth


def _right_with(outcome: Outcome, donor: Outcome, group: Array) -> bool:
    def swap(own: Array, other: Array) -> Array:
        rows = own.copy()
        if len(own) and len(other):
            rows[:, group] = other[np.linspace(0, len(other) - 1, len(own)).astype(int)][:, group]
        return rows

    own, other = outcome.recording, donor.recording
    try:
        result = outcome.judge.runner.judge(
            swap(own.exposure, other.exposure), swap(own.baseline, other.baseline)
        )
    except EnoseError:
        return False
    return result is not None and result["best"].casefold() == str(own.label).casefold()
