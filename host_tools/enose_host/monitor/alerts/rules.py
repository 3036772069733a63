"""What a user wants to be told of one node."""

from functools import cached_property, lru_cache
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from enose.model.compatibility import channel_key
from enose.types import Table
from enose_host.monitor.database import Db, one
from enose_host.monitor.messages import LONGEST_NAME, MOST_CHANNELS
from enose_host.monitor.outputs import Output

RANGE_MARGIN, LONE_MARGIN = 0.05, 0.01  # the usual margin, as a share of the range or of a lone limit
LONGEST_S = 7 * 86_400
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]


class Limit(BaseModel):
    """A value must stay past `low` or `high` for `duration_s`. To clear, it must come back by `margin`."""

    model_config = ConfigDict(extra="forbid", strict=True)
    low: FiniteFloat | None = None
    high: FiniteFloat | None = None
    duration_s: Annotated[FiniteFloat, Field(ge=0, le=LONGEST_S)] | None = None
    margin: Annotated[FiniteFloat, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _ordered(self) -> "Limit":
        if self.low is not None and self.high is not None and self.low + (self.margin or 0) >= self.high:
            raise ValueError("the lower limit must be below the upper, by more than the margin")
        return self

    def margin_or_usual(self) -> float:
        share = LONE_MARGIN if None in (self.low, self.high) else RANGE_MARGIN
        return share * abs((self.high or 0) - (self.low or 0)) if self.margin is None else self.margin


class Rules(BaseModel):
    """The alert rules of one node. `limits` go by the name of a channel or an output."""

    model_config = ConfigDict(extra="forbid", strict=True)
    limits: Annotated[dict[Name, Limit], Field(max_length=MOST_CHANNELS)] = {}
    odour_low: FiniteFloat | None = None
    odour_high: FiniteFloat | None = None
    smells: Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=500)] = []
    unknown: bool = True
    unusual: bool = True
    stages: bool = True
    muted: bool = False

    @model_validator(mode="after")
    def _tidy(self) -> "Rules":
        if self.odour_low is not None and self.odour_high is not None and self.odour_low >= self.odour_high:
            raise ValueError("the lower odour limit must be below the upper")
        self.limits = {name: one for name, one in self.limits.items() if (one.low, one.high) != (None, None)}
        if len(set(map(channel_key, self.limits))) < len(self.limits):
            raise ValueError("two limits have names that differ only in letter case")
        return self

    @cached_property
    def by_key(self) -> dict[str, Limit]:
        """Every limit, by its name in lower case. A limit named `odour` goes before the two odour keys."""
        found = {channel_key(name): limit for name, limit in self.limits.items()}
        if (self.odour_low, self.odour_high) != (None, None):
            margin = RANGE_MARGIN * abs((self.odour_high or 0) - (self.odour_low or 0))
            odour = Limit.model_construct(low=self.odour_low, high=self.odour_high, margin=margin)
            found["odour"] = odour.model_copy(
                update=found.get("odour", Limit()).model_dump(exclude_none=True)
            )
        return found

    def limit_on(self, output: Output) -> Limit | None:
        if output.type not in ("number", "share"):
            return None
        return self.by_key.get(channel_key(output.key)) or self.by_key.get(channel_key(output.name))

    def follows(self, output: Output) -> bool:
        """Whether a rule needs this output's values. A verdict comes only when there is a smell."""
        if output.type == "flag":
            return self.unusual and output.name == "unusual"
        return self.stages if output.type == "label" else self.limit_on(output) is not None

    def names(self, smell: str) -> bool:
        return smell.casefold() in (wanted.casefold() for wanted in self.smells)


parse = lru_cache(4096)(Rules.model_validate_json)


@lru_cache(4096)
def shown(text: str) -> Table:
    """Return stored rules as the API shows them. A limit has only the keys that were given."""
    return parse(text).model_dump() | parse(text).model_dump(include={"limits"}, exclude_none=True)


def put(db: Db, node: int, rules: Rules) -> Table:
    db.execute("UPDATE nodes SET rules = ? WHERE id = ?", (text := rules.model_dump_json(), node))
    return shown(text)


def patch(db: Db, node: int, changes: Table) -> Table:
    """Change only the keys that are given, at any depth. A null removes a key, as in RFC 7396."""
    before = shown(one(db, "SELECT rules FROM nodes WHERE id = ?", node))
    if isinstance(limits := changes.get("limits"), dict):
        names = {channel_key(name): name for name in before["limits"]}  # in whatever case they were given
        changes = changes | {"limits": {names.get(channel_key(k), k): v for k, v in limits.items()}}
    # An odour key would have no effect behind a limit named `odour`, so it changes that limit too.
    sides = {side: changes[f"odour_{side}"] for side in ("low", "high") if f"odour_{side}" in changes}
    same = {"limits": {"odour": sides}} if "odour" in before["limits"] else {}
    return put(db, node, Rules.model_validate(_merged(_merged(before, same), changes)))


def _merged(before: object, changes: object) -> object:
    if not isinstance(changes, dict):
        return changes
    found = dict(before) if isinstance(before, dict) else {}
    for key, value in changes.items():
        found[key] = _merged(found.get(key), value)
    return {key: value for key, value in found.items() if value is not None}
