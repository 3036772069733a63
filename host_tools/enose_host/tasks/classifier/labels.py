"""What every classifier's method first asks of its recordings: their classes and their baselines."""

from collections.abc import Sequence

import numpy as np

from enose_host.data.recording import Array, Recording
from enose_host.training.job import Job
from enose_host.wording import counted

WITH_BASELINE = 0.8  # if this share of the recordings have a baseline, the others are left out


def classes_of(recordings: Sequence[Recording]) -> tuple[list[str], Array]:
    """The sorted labels, and each recording's index among them."""
    labels, classes = np.unique([str(one.label) for one in recordings], return_inverse=True)
    return labels.tolist(), classes


def with_baselines(
    recordings: list[Recording], job: Job, wanted: bool = True
) -> tuple[list[Recording], bool]:
    """The recordings to train on, and whether to use their baselines.

    One model cannot mix changes from clean air with absolute levels.
    """
    having = [one for one in recordings if wanted and len(one.baseline)]
    every_class = {one.label for one in having} == {one.label for one in recordings}
    if every_class and len(having) >= WITH_BASELINE * len(recordings):
        if len(having) < len(recordings):
            job.say(f"left out {counted(len(recordings) - len(having), 'recording')} with no baseline")
        return having, True
    if having:
        job.say(f"only {len(having)} of {len(recordings)} recordings have a baseline, so none is used")
    return recordings, False
