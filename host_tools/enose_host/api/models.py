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
from enose_host.data import in_turn, prediction, settings
from enose_host.data.prediction import Judge, follow, for_model
from enose_host.data.recording import Recording
from enose_host.files import write_atomic

if TYPE_CHECKING:
    from pandas import DataFrame

    from enose_host.api.reading import Data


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

    def predict(self, data: "Data", **options: "Data") -> Results:
        """What a node would say: one result for each recording, or for each row if the model follows a log.

        `data` is anything that `read` takes, and the options are those of `read`. An array's columns are
        the model's channels, in order. With a `window`, there is one result for each window.

        Example: `model.predict("tuesday")[0].label`.
        """
        from enose_host.api.reading import recordings_of  # the command line starts faster without it

        given = prediction.settings_for(self, settings.from_options(**options))
        recordings = recordings_of(data, self.channels, given)
        if self.follows == "log" or given.window or "window" in self.about():
            recordings = list(dict.fromkeys(one.whole or one for one in recordings))
        return Results(Result(**line) for one in recordings for line in self.lines([one], given.window))

    def lines(self, parts: Sequence[Recording], window: str = "") -> Iterator[Table]:
        """The results for one file as dicts, one at a time, so that a long log needs little memory.

        `parts` are the file's sheets or devices. A file with several exposures has the last one's result,
        and lists them all in `exposures`.
        """
        parts = [for_model(one, self) for one in parts]
        window = window or parts[0].settings.window or self.about().get("window", "")
        if self.follows == "log":
            for one in parts:
                prediction.check_fit(one, self)
                yield from follow(self, one)
        elif window:
            for one in parts:
                windows = list(prediction.timeline(one, window)) or [({}, one)]
                found = self._judged(one, [piece for _, piece in windows], in_turns=False)
                yield from (
                    {"file": one.source} | place | said
                    for (place, _), said in zip(windows, found, strict=True)
                )
        else:
            results: list[Table] = []
            for one in parts:
                found = self._judged(one, prediction.exposures_for(one, self), in_turns=True)
                results += [{"part": one.part} | result for result in found] if len(parts) > 1 else found
            file = parts[0].source.removesuffix(f"#{parts[0].part}") if len(parts) > 1 else parts[0].source
            yield {"file": file} | results[-1] | ({"exposures": results} if len(results) > 1 else {})

    def _judged(self, file: Recording, exposures: list[Recording], in_turns: bool) -> list[Table]:
        """For input that does not fit, a verdict is withheld with the reason. Any other answer is refused."""
        if all(output["type"] != "verdict" for output in self.outputs):
            prediction.check_fit(file, self)
        elif cause := prediction.misfit_of(file, self):
            withheld: Table = {"status": "unknown", "label": None, "confidence": 0.0, "candidates": []}
            withheld["reason"] = f"It does not fit the model: {cause}."
            return [self._judge(one) | withheld for one in exposures]
        return in_turn.results(self._judge, exposures) if in_turns else list(map(self._judge, exposures))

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
