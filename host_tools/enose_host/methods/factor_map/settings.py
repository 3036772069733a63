"""The recipe's settings, which models/factor-map.toml explains."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from enose_host.training.recipes import RecipeSettings


class Settings(RecipeSettings):
    factors: list[Annotated[int, Field(ge=1, le=5)]] = Field(min_length=1)
    molecules: int = Field(ge=1, le=3)
    statistic: Literal["distance", "signed-mean"]
    align: Literal["auto", "always", "never"]
    bins: int = Field(ge=2, le=512)
    baseline_rows: NonNegativeInt
    shrinkage: float = Field(gt=0, le=1)
    repeats: int = Field(ge=1, le=256)
    false_alarms: float = Field(gt=0, lt=0.5)
    usual_lead: float = Field(ge=0)
    wrong: float = Field(gt=0, lt=1)
    min_share: float = Field(ge=0, le=1)
