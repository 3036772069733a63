"""What models declare that they output, and reading those outputs from a result.

This is the only file that knows the models of release 0.1.0, whose nodes declare nothing.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from enose.link import outputs
from enose.types import Table
from enose_host.monitor.messages import LONGEST_NAME, number

MOST_MODELS = 32
MOST_OUTPUTS = 100  # of one model
LABEL_MARK = "\t"  # a label is stored as the number 1, under the name KEY, this mark, LABEL
Value = float | bool | str | None
Parsed = TypeVar("Parsed", bound=BaseModel)


class Output(BaseModel):
    name: Annotated[str, Field(pattern=r"^[^\t]+$", max_length=LONGEST_NAME)]
    type: Literal["number", "share", "flag", "label", "verdict"]
    unit: str = ""
    title: str = ""
    path: list[str] = []
    interval: bool = False  # `low` and `high` stand beside the value
    key: str = ""  # unique on the node
    lead: str = ""  # the key of the model's first output

    def value(self, result: Table) -> Value:
        """Return the output's value in a result, or None if that is absent or of a wrong type."""
        found: object = result
        for step in self.path:
            found = found.get(step) if isinstance(found, dict) else None
        if self.type in ("label", "verdict"):
            return found if isinstance(found, str) else None
        if math.isnan(value := number(found)):
            return None
        return bool(value) if self.type == "flag" else value


class Declaration(BaseModel):
    """One model, as a node's status describes it."""

    id: Annotated[str, Field(pattern=r"^\S*$", max_length=LONGEST_NAME)] = ""
    kind: str = ""
    labels: list[str] = []
    outputs: list[Output] = []

    @cached_property
    def verdict(self) -> Output | None:
        return next((output for output in self.outputs if output.type == "verdict"), None)

    def final_verdict(self, result: Table) -> Table:
        """Return the verdict's `output` key and `label` if the result ends an exposure, and else {}."""
        if self.verdict and "status" in result and result.get("final") is not False:
            return {"output": self.verdict.key, "label": self.verdict.value(result)}
        return {}

    def numbers(self, result: Table) -> dict[str, float]:
        """Return what can be charted of a result, by key. A missing number is NaN."""
        found = {}
        for output in self.outputs:
            value = output.value(result)
            if output.type not in ("label", "verdict"):
                found[output.key] = number(value)
            elif output.type == "label" and value is not None:
                found[f"{output.key}{LABEL_MARK}{value}"] = 1
        return found

    def stores_like(self, other: "Declaration") -> bool:
        mine, theirs = ([(o.key, o.type, o.path) for o in model.outputs] for model in (self, other))
        return mine == theirs


def declared(models: list[object], before: Iterable[Declaration] = ()) -> list[Declaration]:
    """Read the `models` of a status, and give each output its key. `before` are those that ran until now.

    A model or an output that cannot be understood is left out.
    """
    found = list({model.id: model for model in _models(models[:MOST_MODELS])}.values())
    keys = outputs.assign_keys(list(_by_identity(found)), {k: o.key for k, o in _by_identity(before).items()})
    for identity, output in _by_identity(found).items():
        output.key, output.path = keys[identity], output.path or [output.name]
        output.title = outputs.title(dict(output), output.key)
    for model in found:
        for output in model.outputs:
            output.lead = model.outputs[0].key
    return found


def _models(entries: list[object]) -> Iterator[Declaration]:
    for entry in entries:
        if isinstance(entry, dict) and isinstance(entry.get("outputs"), list):
            listed = {one.name: one for one in _valid(Output, entry["outputs"][:MOST_OUTPUTS])}
            if any(one.type == "verdict" for one in listed.values()):
                listed.pop("confidence", None)  # it is shown as a part of the verdict
            yield from _valid(Declaration, [entry | {"outputs": list(listed.values())}])


def _valid(shape: type[Parsed], entries: Iterable[object]) -> Iterator[Parsed]:
    for entry in entries:
        with suppress(ValidationError):
            yield shape.model_validate(entry)


def _by_identity(models: Iterable[Declaration]) -> dict[str, Output]:
    return {outputs.identity(dict(model), dict(one)): one for model in models for one in model.outputs}


CURVE = [
    {"name": "odour", "type": "number"},
    {"name": "climate", "type": "number", "title": "Weather's part"},
    {"name": "smoke", "type": "flag", "title": "Furnace smoke"},
]
CLASSIFIER_KEY = "smell"  # released databases store a verdict without its key
CLASSIFIER = [{"name": CLASSIFIER_KEY, "type": "verdict", "path": ["label"]}]
# The released models, each under a field that only its results have.
RELEASED = {
    "odour": declared([{"kind": "curve", "outputs": CURVE}])[0],
    "status": declared([{"kind": "classifier", "outputs": CLASSIFIER}])[0],
}
NO_OUTPUTS = Declaration()


def assumed(result: Table) -> Declaration:
    """Return what to assume of a model that no status has declared."""
    return next((model for field, model in RELEASED.items() if field in result), NO_OUTPUTS)
