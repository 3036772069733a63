"""What each view and constant of `auto` is worth, and its score when they are chosen without the scored set.

Each variant changes one setting of the recipe. For each set, the variant that does best on the other sets is
then scored on it.
"""

import numpy as np

import splits
from scoring import percent, print_table

# The distances decide `best`. The limits decide only which exposures get a name.
DISTANCES = {"knee": (0.15, 1.5), "ridge": (0.3, 3.0), "drift": (0.03, 0.3), "pull": (0.0, 1.0)}
LIMITS = {"near": (2.7, 6.0), "explained": (0.3, 0.6), "usual_lead": (0.0, 0.6), "wrong": (0.5,)}
MOST_TESTS = 150  # of one split
WRONG_COST = 4  # a wrong name costs this many right ones
TASKS = splits.OTHER_DAYS | splits.SAME_DAY


def variants(recipe):
    """Two tables of recipes by name: those that change the distances, and those that change the limits."""

    def changed(values):
        return {
            f"{key} = {one}": recipe.changed(**{key: one}) for key, both in values.items() for one in both
        }

    weights = recipe.settings.weights
    fewer = {
        f"no {view} view": recipe.changed(weights={key: weights[key] for key in weights if key != view})
        for view in weights
    }
    return {"as shipped": recipe} | fewer | changed(DISTANCES), {"as shipped": recipe} | changed(LIMITS)


def _means(scores, tasks):
    return {key: np.mean([scores[task][key] for task in tasks]) for key in ("errors", "right", "wrong")}


def _cells(scores):
    other, same = (_means(scores, tasks) for tasks in (splits.OTHER_DAYS, splits.SAME_DAY))
    return [
        cell
        for one in (other, same)
        for cell in (f"{one['errors']:.2f}", *percent(one["right"], one["wrong"]))
    ]


def _left_out(scores, names, cost):
    """Each task's scores under the variant that costs least on all other sets, and those choices."""
    chosen = {}
    for source in dict.fromkeys(task.source for task in TASKS.values()):
        others = [name for name, task in TASKS.items() if task.source != source]
        chosen[source] = min(names, key=lambda name, others=others: cost(_means(scores[name], others)))
    return {name: scores[chosen[task.source]][name] for name, task in TASKS.items()}, chosen


def ablation(scorer, recipe):
    distances, limits = variants(recipe)
    scores, choices = {}, []

    def rows():
        for name, variant in (distances | limits).items():
            found = {key: scorer.ours(task, variant, 0, MOST_TESTS) for key, task in TASKS.items()}
            scores[name] = {
                key: one | {"errors": scorer.errors(TASKS[key], one)} for key, one in found.items()
            }
            yield [name, *_cells(scores[name])]
        for title, names, cost in (
            ("Distances", distances, lambda mean: mean["errors"]),
            ("Limits", limits, lambda mean: WRONG_COST * mean["wrong"] - mean["right"]),
        ):
            held, chosen = _left_out(scores, names, cost)
            choices.append(f"{title} chosen without each set: {chosen}")
            yield [f"{title} chosen without the scored set", *_cells(held)]

    columns = ["Errors / best peer's", "Named right", "Named wrong"]
    print_table(
        "The ablation: on other days, then within one sitting", ["Variant", *columns, *columns], rows()
    )
    print("", *choices, sep="\n")
