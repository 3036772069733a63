"""One training set, and the models that different views of it make."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from enose.types import Table
from enose_host.data.folds import Fold
from enose_host.data.recording import Array
from enose_host.methods.auto import validation, views
from enose_host.methods.auto.columns import Columns
from enose_host.methods.auto.settings import Settings
from enose_host.methods.auto.validation import Held
from enose_host.methods.auto.views import Plan
from enose_host.tasks.classifier import KIND, alike
from enose_host.training.job import Draft


@dataclass
class Study:
    labels: list[str]
    classes: Array
    front: list[Table]  # the stages up to `summary`
    air: Table  # the `air` and `air_limit` of the last stage
    columns: Columns
    folds: list[Fold]  # none where there is too little to validate
    settings: Settings
    _views: dict[Plan, Table] = field(default_factory=dict)
    _logs: dict[Plan, Array] = field(default_factory=dict)

    def view(self, plan: Plan) -> Table:
        if plan not in self._views:
            points, pull = self.columns.points[0], self.settings.pull
            self._views[plan] = views.fit(points, self.classes, plan, self._leeway(plan), pull)
        return self._views[plan]

    def held(self, plans: Sequence[Plan]) -> Held:
        for plan in set(plans) - set(self._logs):
            nothing = np.zeros((len(self.columns.points), 0, len(self.labels)))
            self._logs[plan] = np.concatenate([nothing, *(self._tested(plan, *one) for one in self.folds)], 1)
        truth = self.classes[[index for _, test in self.folds for index in test]]
        return Held([plan.name for plan in plans], np.array([self._logs[plan] for plan in plans]), truth)

    def weigh(self, plans: Sequence[Plan]) -> tuple[Array, float]:
        """The views' weights, and their held-out loss."""
        prior = validation.prior_weights([plan.name for plan in plans], self.settings)
        return validation.weigh(self.held(plans), prior) if self.folds else (prior.round(3), 1.0)

    def draft(self, plans: Sequence[Plan]) -> Draft:
        held, (weights, _) = self.held(plans), self.weigh(plans)
        final = validation.final_look(held, weights, self.columns.explained(self.settings), self.settings)
        early = [validation.early_look(held, at, final, self.settings) for at in range(1, held.logs.shape[1])]
        best = held.costs(weights).argmin(axis=1)
        last = {
            "kind": "prototypes",
            "classes": len(self.labels),
            "channels": self.columns.channels,
            "copies": self.front[-1]["copies"],
            "views": [self.view(plan) for plan in plans],
            "looks": [final, *early],
            "alike": alike.swapped(held.truth.tolist(), best.tolist()),
        }
        about = {"validation": round(float(np.mean(best == held.truth)), 3) if self.folds else None}
        stages = [*self.front, last | self.columns.scale | self.air]
        return Draft(KIND, stages, self.labels, needs_baseline=self.air["air"] is not None, about=about)

    def _leeway(self, plan: Plan) -> Array:
        return self.columns.leeway(plan.name, self.settings)

    def _tested(self, plan: Plan, training: list[int], test: list[int]) -> Array:
        """One fold's log distances: (looks, recordings, classes)."""
        points, classes, count = self.columns.points, self.classes[training], len(self.labels)
        leeway, pull = self._leeway(plan), self.settings.pull
        return views.held_out(points[0, training], classes, points[:, test], count, plan, leeway, pull)
