from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from enose_host.training.recipes import RecipeSettings

Part = Literal[
    "mean", "pattern", "difference", "direction", "first", "last", "low", "high",
    "spread", "roughness", "slope", "bend",
]  # fmt: skip
Share = Annotated[float, Field(gt=0, lt=1)]


class Plan(RecipeSettings):
    """What a view is made of."""

    parts: tuple[Part, ...] = Field(min_length=1)
    ridge: PositiveFloat
    prototypes: PositiveInt
    unit: Literal["spread", "gain"] = "spread"
    directions: PositiveInt = 48  # the most that the metric discounts


class Limits(RecipeSettings):
    """When a smell gets a name."""

    sure: Share
    sure_early: Share
    known_share: Share
    impostor_cost: PositiveFloat


class Settings(Limits):
    baseline_rows: NonNegativeInt
    looks: list[Share]
    views: list[Plan] = Field(min_length=1)
    level_views: list[Plan] = Field(min_length=1)
    offset_views: list[Plan]
