"""Cutting a model to a board's memory, where held-out recordings miss it least."""

from collections.abc import Iterator

import numpy as np

from enose_host.methods.auto import validation
from enose_host.methods.auto.settings import Plan
from enose_host.methods.auto.study import Study
from enose_host.training.job import Draft, Job
from enose_host.training.packing import stage_bytes

VIEW_BYTES = 170  # of header
COLUMN_BYTES = 12  # of standardisation
WORK_A_COLUMN, WORK_A_PROTOTYPE = 50, 12  # bytes of heap in a decision, which count against the room too
WORTH = 0.03  # the share of the loss that an addition must save
THINNING = 0.1  # the prior cost of fewer prototypes, which folds with fewer recordings understate

Choice = dict[int, Plan]  # the views that are kept, by their place in the recipe


def cut(study: Study, plans: list[Plan], job: Job) -> Draft:
    """The smallest cut has one prototype for each class."""
    whole, chosen = study.draft(plans), dict(enumerate(plans))
    excess = stage_bytes(whole.stages) - (job.budget_bytes or 0)
    if excess <= 0:
        job.say("the whole model fits the board, so that cost no accuracy")
        return whole
    room = _bytes(study, chosen, working=False) - excess
    chosen = _refill(study, _shrink(study, chosen, room, job), plans, room)
    draft = study.draft(list(chosen.values()))
    job.say(f"cut to {_kept(study, chosen)} to fit the board: {_cost(whole, draft)}")
    return draft


def _shrink(study: Study, chosen: Choice, room: int, job: Job) -> Choice:
    """Drops views, prototypes and directions, each time where a byte saved costs least."""
    start = _bytes(study, chosen)
    while (size := _bytes(study, chosen)) > room:
        job.progress("Fitting the model to the board", start - size, start - room)
        options = [less for less in _smaller(study, chosen) if _bytes(study, less) < size]
        if not options:
            break
        loss = _loss(study, chosen)
        chosen = min(options, key=lambda less: (_loss(study, less) - loss) / (size - _bytes(study, less)))
    return chosen


def _refill(study: Study, chosen: Choice, plans: list[Plan], room: int) -> Choice:
    """The last cut may have left room for something that is worth having."""
    while options := [more for more in _larger(study, chosen, plans) if _bytes(study, more) <= room]:
        best = min(options, key=lambda more: _loss(study, more))
        if _loss(study, best) > (1 - WORTH) * _loss(study, chosen):
            break
        chosen = best
    return chosen


def _smaller(study: Study, chosen: Choice) -> Iterator[Choice]:
    """A view for each kind of drift always stays, since one sitting cannot show their worth."""
    gain = [index for index in sorted(chosen) if chosen[index].unit == "gain"]
    offset = [index for index in sorted(chosen) if "difference" in chosen[index].parts]
    for index, plan in chosen.items():
        if len(chosen) > 1 and index not in gain[:1] + offset[:1]:
            yield {other: kept for other, kept in chosen.items() if other != index}
        for key, count in _counts(study, plan).items():
            if count > 1:
                yield chosen | {index: plan.model_copy(update={key: count * 3 // 5})}


def _larger(study: Study, chosen: Choice, plans: list[Plan]) -> Iterator[Choice]:
    for index, whole in enumerate(plans):
        plan = chosen.get(index, whole.model_copy(update={"prototypes": 1, "directions": 4}))
        yield chosen | {index: plan}
        for key, count in _counts(study, plan).items():
            for more in (count + 1, 2 * count + 1):
                yield chosen | {index: plan.model_copy(update={key: min(more, getattr(whole, key))})}


def _counts(study: Study, plan: Plan) -> dict[str, int]:
    view = study.view(plan)
    return {"prototypes": view["table"].shape[1] // len(study.labels), "directions": view["basis"].shape[1]}


def _bytes(study: Study, chosen: Choice, working: bool = True) -> int:
    """Any model works on each channel once, so only the columns beyond those are charged for."""
    total = -working * WORK_A_COLUMN * len(study.front[0]["gain"])
    for view in map(study.view, chosen.values()):
        columns, prototypes = len(view["basis"]), view["table"].shape[1]
        total += VIEW_BYTES + COLUMN_BYTES * columns + sum(view[key].nbytes for key in ("table", "basis"))
        total += working * (WORK_A_COLUMN * columns + WORK_A_PROTOTYPE * prototypes)
    return total


def _loss(study: Study, chosen: Choice) -> float:
    held = study.held(list(chosen.values()))
    thinned = np.mean([np.log(_counts(study, plan)["prototypes"]) for plan in chosen.values()])
    return validation.weigh(held.logs[:, 0], held.truth, held.sittings)[1] * np.exp(-THINNING * thinned)


def _kept(study: Study, chosen: Choice) -> str:
    most = max(_counts(study, plan)["prototypes"] for plan in chosen.values())
    return f"{len(chosen)} view{'s' * (len(chosen) > 1)} and {most} prototype{'s' * (most > 1)} a class"


def _cost(whole: Draft, draft: Draft) -> str:
    before, after = whole.about["validation"], draft.about["validation"]
    if before is None:
        return "there are too few recordings to measure what that costs"
    return f"accuracy goes from {before:.1%} to {after:.1%} on the held-out recordings that chose the cuts"
