"""The settings of `auto`. Their values and meanings are in models/auto.toml."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from enose.types import Table
from enose_host.training.recipes import RecipeSettings

ViewName = Literal["level", "course", "drift"]
Share = Annotated[float, Field(gt=0, lt=1)]
RETIRED = ("views", "level_views", "offset_views", "known_share", "impostor_cost")  # of release 0.1.0


class Settings(RecipeSettings):
    baseline_rows: NonNegativeInt
    looks: list[Share]
    knee: PositiveFloat
    ridge: PositiveFloat
    drift: NonNegativeFloat
    pull: float = Field(ge=0, le=1)
    prototypes: PositiveInt
    weights: dict[ViewName, PositiveFloat] = Field(min_length=1)
    near: PositiveFloat
    explained: PositiveFloat
    usual_lead: NonNegativeFloat
    wrong: Share
    sure: Share
    sure_early: Share

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, values: Table) -> Table:
        return {key: value for key, value in values.items() if key not in RETIRED}
