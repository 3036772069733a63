"""What a quantity model says at the rows that have reference values, and how good that is."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from enose.model.file import Model
from enose.model.log_runner import LogRunner
from enose.model.stages.quantities import Quantities
from enose.types import Table
from enose_host.data import prediction
from enose_host.data.recording import Array, Recording
from enose_host.tasks.quantity import references

FIELDS = ("value", "low", "high")


def heads(model: Model, recordings: Sequence[Recording]) -> Iterator[tuple[Array, Quantities]]:
    """Yield each answer's reference values, if it has any, with the model's last stage at that moment."""
    about = model.about()
    for one in recordings:
        known = references.answers(one, about["shape"])
        if model.follows == "exposures":
            judge = prediction.Judge(model)
            judge(one)
            yield known[0], cast(Quantities, judge.runner.head)
            continue
        runner, one = cast(LogRunner, model.runner()), prediction.for_model(one, model)
        answers = iter(known)
        for row in prediction.rows(one, prediction.elapsed_ms(one, about["row_ms"])):
            if runner.push(*row) and np.isfinite(values := next(answers)).any():
                yield values, cast(Quantities, runner.head)


def of_model(model: Model, recordings: Sequence[Recording]) -> Array:
    """Return the value, low and high of each answer that has a reference: (answers, targets, 3)."""
    results = (head.result([], "")["quantities"].values() for _, head in heads(model, recordings))
    return np.array([[[one[key] for key in FIELDS] for one in result] for result in results], float)


def scores(found: Array, truth: Array) -> Table:
    """Score one target. `found` has a value for each row, and may have a low and a high as well.

    A withheld row counts as not covered. It is left out of the errors.
    """
    found, truth = found[np.isfinite(truth)], truth[np.isfinite(truth)]
    given = np.isfinite(found[:, 0])
    table: Table = dict.fromkeys(("mae", "rmse", "r2", "coverage", "width"))
    if given.any():
        errors, variance = (found[:, 0] - truth)[given], truth[given].var()
        table["mae"], table["rmse"] = float(np.abs(errors).mean()), float(np.sqrt(np.mean(errors**2)))
        table["r2"] = float(1 - np.mean(errors**2) / variance) if np.ptp(truth[given]) else None
    if given.any() and found.shape[1] > 1:
        table["coverage"] = float(np.mean((found[:, 1] <= truth) & (truth <= found[:, 2])))
        table["width"] = float(np.mean(found[given, 2] - found[given, 1]))
    return table | {"values": len(truth), "withheld": int(np.sum(~given))}
