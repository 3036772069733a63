"""Cutting a model to a board's memory, where held-out recordings miss it least."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from enose_host.methods.auto.study import Study
from enose_host.methods.auto.views import Plan
from enose_host.training.job import Draft, Job
from enose_host.training.packing import stage_bytes
from enose_host.wording import counted

LOOK_BYTES = 16  # for each view in each look
THINNING = 0.1  # the prior cost of fewer prototypes, which folds with fewer recordings understate


def cut(study: Study, plans: list[Plan], job: Job) -> Draft:
    """Drop views, prototypes and directions, each time where a byte saved costs least."""
    whole = study.draft(plans)
    excess = stage_bytes(whole.stages) - (job.budget_bytes or 0)
    if excess <= 0:
        job.say("the whole model fits the board, so that cost no accuracy")
        return whole
    start = _bytes(study, plans)
    room, plans = start - excess, [replace(plan, eight_bits=True) for plan in plans]
    while (size := _bytes(study, plans)) > room:
        job.progress("Fitting the model to the board", start - size, excess)
        options = [less for less in _smaller(study, plans) if _bytes(study, less) < size]
        if not options:
            break
        loss = _loss(study, plans)
        plans = min(options, key=lambda less: (_loss(study, less) - loss) / (size - _bytes(study, less)))
    draft = study.draft(plans)
    most = max(_prototypes(study, plan) for plan in plans)
    kept = f"{counted(len(plans), 'view')} and {counted(most, 'prototype')} a class"
    job.say(f"cut to {kept} to fit the board: {_cost(whole, draft)}")
    return draft


def _smaller(study: Study, plans: list[Plan]) -> Iterator[list[Plan]]:
    """The drift view always stays, since one sitting cannot show its worth."""
    for at, plan in enumerate(plans):
        before, after = plans[:at], plans[at + 1 :]
        if plan.name != "drift" and len(plans) > 1:
            yield before + after
        if (count := _prototypes(study, plan)) > 1:
            yield [*before, replace(plan, prototypes=count * 3 // 5), *after]
        if (count := study.view(plan)["basis"].shape[1]) > 1:
            yield [*before, replace(plan, directions=count * 3 // 5), *after]


def _prototypes(study: Study, plan: Plan) -> int:
    return int(study.view(plan)["table"].shape[1]) // len(study.labels)


def _bytes(study: Study, plans: list[Plan]) -> int:
    return sum(stage_bytes([study.view(plan)]) + LOOK_BYTES * len(study.columns.points) for plan in plans)


def _loss(study: Study, plans: list[Plan]) -> float:
    thinned = np.mean([np.log(_prototypes(study, plan)) for plan in plans])
    return float(study.weigh(plans)[1] * np.exp(-THINNING * thinned))


def _cost(whole: Draft, draft: Draft) -> str:
    before, after = whole.about["validation"], draft.about["validation"]
    if before is None:
        return "there are too few recordings to measure what that costs"
    return f"accuracy goes from {before:.1%} to {after:.1%} on the held-out recordings that chose the cuts"
