"""The settings of an LSTM network, which models/lstm.toml explains."""

from typing import Annotated, Literal

from pydantic import Field

from enose_host.training.recipes import RecipeSettings

Units = Annotated[int, Field(ge=1, le=4096)]


class NetworkSettings(RecipeSettings):
    lstm_units: list[Units] = Field(min_length=1, max_length=8)
    bidirectional: bool
    pool: Literal["last", "mean"]
    dense_units: list[Units] = Field(max_length=8)
    dropout: float = Field(ge=0, lt=1)
    epochs: int = Field(ge=1)
    min_steps: int = Field(ge=1)
    max_steps: int = Field(ge=1)
    learning_rate: float = Field(gt=0, le=1)
    threshold: float = Field(ge=0, le=1)
    reach: float = Field(gt=0)

    def steps(self, batches_an_epoch: float) -> int:
        return min(max(round(self.epochs * batches_an_epoch), self.min_steps), self.max_steps)


class Settings(NetworkSettings):
    window_rows: int = Field(ge=1, le=10_000)
    lag_rows: int = Field(ge=1, le=1000)
    levels: bool
    drift: float = Field(ge=0)
