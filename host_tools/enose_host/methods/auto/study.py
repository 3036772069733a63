"""One training set, and the models that different views of it make."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from enose.types import Table
from enose_host.data.folds import Fold
from enose_host.data.recording import Array
from enose_host.methods.auto import validation, views
from enose_host.methods.auto.features import Summaries
from enose_host.methods.auto.settings import Plan, Settings
from enose_host.methods.auto.validation import Held
from enose_host.tasks.classifier import KIND
from enose_host.training.job import Draft


@dataclass
class Study:
    labels: list[str]
    front: list[Table]  # the stages up to `summary`
    table: Summaries
    folds: list[Fold]  # none where there is too little to validate
    sittings: int  # that the folds hold out whole, or else 1
    settings: Settings
    about: Table
    _views: dict[Plan, Table] = field(default_factory=dict)
    _logs: dict[Plan, Array] = field(default_factory=dict)

    def view(self, plan: Plan) -> Table:
        if plan not in self._views:
            points, scaled = self.table.points(plan)
            self._views[plan] = views.fit(points[0], self.table.classes, scaled)
        return self._views[plan]

    def held(self, plans: Sequence[Plan]) -> Held:
        """Without folds, these are the training points' own distances."""
        for plan in set(plans) - set(self._logs):
            self._logs[plan] = (
                validation.held_logs(self.table, plan, self.folds)
                if self.folds
                else views.log_distances(self.view(plan), self.table.points(plan)[0][0], len(self.labels))[
                    None
                ]
            )
        tested = [index for _, test in self.folds for index in test] or slice(None)
        return Held(np.array([self._logs[plan] for plan in plans]), self.table.classes[tested], self.sittings)

    def draft(self, plans: Sequence[Plan]) -> Draft:
        held = self.held(plans)
        looks = (validation.looks if self.folds else validation.unvalidated)(held, self.settings)
        parts = [part for plan in plans for part in plan.parts]
        fitted, at = [], 0
        for plan in plans:
            fitted.append(self.view(plan) | {"at": at})
            at += len(self.view(plan)["basis"])
        relative = self.front[-1]["relative"]
        match = {"kind": "prototypes", "classes": len(self.labels), "views": fitted, "looks": looks}
        scales = [self.table.scaling(plan)[0] for plan in plans]
        match |= {key: np.concatenate([scale[key] for scale in scales]) for key in scales[0]}
        stages = [*self.front[:-1], self.front[-1] | {"parts": parts}, match | {"watch": not relative}]
        about = {"validation": round(held.accuracy(looks[0]["weights"]), 3) if self.folds else None}
        return Draft(KIND, stages, self.labels, needs_baseline=relative, about=about | self.about)
