"""Trained models, and what they say of recordings."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

from enose.model.file import Model
from enose.types import Table
from enose_host import model_files
from enose_host.api.reading import Data, read
from enose_host.data.prediction import Judge, follow, for_model
from enose_host.data.recording import Recording
from enose_host.files import write_atomic

if TYPE_CHECKING:
    from pandas import DataFrame


class Result(SimpleNamespace):
    """One line of `enose predict --json`, with its fields as attributes."""


class Results(list[Result]):
    def to_frame(self) -> "DataFrame":
        """A table with one row for each result."""
        from pandas import json_normalize

        return json_normalize([vars(result) for result in self])


class TrainedModel(Model):
    """A model file in memory, with its `id`, `kind`, `channels`, `labels` and `outputs`.

    `summary` says what `train` or `calibrate` made, and `notes` holds their remarks on the data.
    """

    summary = ""
    notes: Sequence[str] = ()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file. It replaces an older model, but never a file of another type."""
        model_files.check_target(Path(path))
        write_atomic(Path(path), bytes(self.data))

    def predict(self, data: Data, *, missing: Sequence[float] = ()) -> Results:
        """What a node would say: one result for each recording, or for each row if the model follows a log.

        `data` is anything that `read` takes. An array's columns are the model's channels, in order.

        Example: `model.predict("tuesday")[0].label`.
        """
        recordings = read(data, channels=self.channels, missing=missing)
        if self.follows == "log":
            recordings = list(dict.fromkeys(one.whole or one for one in recordings))
        return Results(Result(**line) for one in recordings for line in self.lines(one))

    def lines(self, recording: Recording) -> Iterator[Table]:
        """The results for one recording as dicts, one at a time, so that a long log needs little memory.

        A recording with several exposures has the last one's result, and lists them all in `exposures`.
        """
        recording = for_model(recording, self)
        if self.follows == "log":
            yield from follow(self, recording)
            return
        exposures = [one for one in recording.exposures() if len(one.exposure)] or [recording]
        results = [self._judge(one) for one in exposures]
        yield {"file": recording.source} | results[-1] | ({"exposures": results} if len(results) > 1 else {})

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self)

    def __reduce__(self) -> tuple[type["TrainedModel"], tuple[bytes]]:
        return TrainedModel, (bytes(self.data),)

    def __repr__(self) -> str:
        return f"<enose {self.kind} {self.id}: {self.summary or ', '.join(self.channels)}>"


def load(path: str | PathLike[str]) -> TrainedModel:
    """Open a model file or a shipped model, and check it against its test vectors.

    Example: `load("smells.enose").labels`.
    """
    return TrainedModel(model_files.tested(Path(path)).data)
