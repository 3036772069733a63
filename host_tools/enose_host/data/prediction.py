"""What a node would say of a recording, for any kind of model. This needs only the plain install."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from enose.errors import EnoseError
from enose.model.chain import Chain
from enose.model.compatibility import check_period
from enose.model.exposure_runner import MOST_GAP_ROWS, ExposureRunner
from enose.model.file import Model
from enose.model.log_runner import LogRunner
from enose.types import Row, Table
from enose_host.data import misfit, shapes
from enose_host.data.quality import flaws
from enose_host.data.recording import Array, Recording
from enose_host.data.settings import ReadSettings, from_options
from enose_host.durations import HOUR_MS, format_ms

CHUNK_ROWS = 4096
ROW = "#row"  # the name under which a window keeps its rows' numbers


def for_model(recording: Recording, model: Model) -> Recording:
    """The model's channels of a recording, which is refused if it does not fit the model."""
    if recording.unnamed_columns:
        recording.check_width(model.about().get("unnamed_columns", 0))
    recording = recording.select(model.channels)
    check_period(model, recording.period_ms, recording.source)
    return recording


def misfit_of(recording: Recording, model: Model) -> str | None:
    """Return why a recording is not the kind of input that the model was trained on, or None."""
    return misfit.cause(recording.select(model.channels), model.about().get("input"), model.follows == "log")


def check_fit(recording: Recording, model: Model) -> None:
    if cause := misfit_of(recording, model):
        raise EnoseError(f"{recording.source} does not fit the model: {cause}")


def settings_for(model: Model, given: ReadSettings) -> ReadSettings:
    """Add the model's own reading settings, and its period, which can decide the unit of a time column."""
    about = model.about()
    given = given.over(from_options(**about.get("reading", {})))
    return replace(given, expected_ms=model.period_ms or about.get("row_ms"))


def exposures_for(recording: Recording, model: Model) -> list[Recording]:
    """Cut a recording into what the model judges. One that learned from single rows judges each row."""
    about = model.about()
    is_bare = all(part is None for part in (recording.time_s, recording.phase, recording.row_ids))
    if is_bare and about.get("rows") == about.get("recordings", 0) and recording.settings.rows != "series":
        recording = replace(recording, row_ids=np.arange(len(recording.values)))
    return [one for one in recording.exposures() if len(one.exposure)] or [recording]


def timeline(recording: Recording, window: str) -> Iterator[tuple[Table, Recording]]:
    """Yield each window of a log, with its number, its first and last row, and its hours from the start."""
    numbered = recording.other_numbers | {ROW: np.arange(len(recording.values))}
    log = replace(recording, row_labels=None, other_numbers=numbered)
    pieces = (one for part in log.exposures() for one in shapes.windows(part, window, log.source))
    start_s = None if log.time_s is None else np.fmin.reduce(log.time_s)
    for number, piece in enumerate((one for one in pieces if len(one.exposure)), 1):
        rows = (
            piece.other_numbers[ROW]
            if piece.phase is None
            else piece.other_numbers[ROW][piece.phase == "sample"]
        )
        hours = np.nan if log.time_s is None else (log.time_s[rows[0]] - start_s) / 3600
        place = {"window": number, "first_row": int(rows[0]) + 1, "last_row": int(rows[-1]) + 1}
        yield place | {"hours": None if np.isnan(hours) else round(float(hours), 4)}, piece


def remarks(recording: Recording, models: Sequence[Model]) -> Iterator[str]:
    """What the reader skipped, and what is wrong with the values that these models would use."""
    yield from recording.notes
    for used in [for_model(recording, model) for model in models] or [recording]:
        yield from flaws([used])
    if any(
        model.needs_baseline and not model.clean_air and model.follows == "exposures" for model in models
    ) and not all(len(exposure.baseline) for exposure in recording.exposures()):
        yield "the model needs a baseline phase before it can decide"


class Judge:
    """Gives a model's final result for one exposure at a time: `Judge(model)(exposure)["best"]`."""

    def __init__(self, model: Model) -> None:
        self.model, self.runner = model, cast(ExposureRunner, model.runner())

    def __call__(self, recording: Recording) -> Table:
        recording = for_model(recording, self.model)
        by_row = self.runner.head.can_leave_out and _lacks_a_channel(recording)
        if not by_row and not len(recording.exposure):
            raise EnoseError(
                f"{recording.source} has no sample row with a value in each of the model's channels"
            )
        try:
            result = (
                self._pushed(recording)
                if by_row
                else self.runner.judge(recording.exposure, recording.baseline)
            )
        except EnoseError as error:
            raise EnoseError(f"{recording.source}: {error}") from None
        if result is None:
            raise EnoseError(f"{recording.source} is too short for this model")
        del result["final"]
        return result

    def _pushed(self, recording: Recording) -> Table | None:
        """Row by row, as on a node, so that the runner sees which channels are missing."""
        self.runner.start()
        said = [
            self.runner.push([None if value != value else value for value in values], phase, 0)
            for values, phase, _ in rows(recording, np.zeros(len(recording.values)))
        ]
        return next((one for one in [*said, self.runner.end()] if one and one["final"]), None)


def _lacks_a_channel(recording: Recording) -> bool:
    """Whether some values are missing, other than in the first few rows, which a node skips too."""
    gaps = np.isnan(recording.values)
    if not gaps.any():
        return False
    partial = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1))
    is_late = partial >= min(len(partial), MOST_GAP_ROWS)
    return bool(is_late.any() or (len(partial) and not len(recording.exposure)))


def outputs(stages: list[Table], recordings: Sequence[Recording]) -> list[Array]:
    """What the first stages of a model make of each exposure. Training fits the next stage to this."""
    chain, found = Chain(stages), []
    for recording in recordings:
        try:
            found.append(chain.run(recording.exposure, recording.baseline))
        except EnoseError as error:
            raise EnoseError(f"{recording.source}: {error}") from None
    return found


def follow(model: Model, log: Recording) -> Iterator[Table]:
    """A line for each row of `log`, which has the model's channels. Only sample rows have an answer."""
    runner = cast(LogRunner, model.runner())
    for number, row in enumerate(rows(log, elapsed_ms(log, model.about()["row_ms"])), 1):
        result = runner.push(*row) or runner.idle() or {}
        yield {"row": number, "hours": round(row[2] / HOUR_MS, 4), "phase": row[1], **result}


def elapsed_ms(log: Recording, row_ms: float) -> Array:
    """Each row's time from the first. Without a time column, rows are `row_ms` apart."""
    if log.time_s is None:
        return np.round(np.arange(len(log.values)) * row_ms).astype(np.int64)
    latest_s = np.fmax.accumulate(log.time_s)
    for row in np.flatnonzero(log.time_s < latest_s)[:1]:
        back = format_ms(1000 * (latest_s[row] - log.time_s[row]))
        raise EnoseError(
            f"{log.source}: time runs backwards by {back} at data row {row + 1}. Sort the rows, "
            "split the log there, or log in UTC if the clocks went back"
        )
    return np.round(1000 * np.nan_to_num(latest_s - np.nanmin(latest_s))).astype(np.int64)


def rows(log: Recording, times_ms: Array) -> Iterator[Row]:
    """The rows, as a node's sensors would give them."""
    phase = np.full(len(times_ms), "sample") if log.phase is None else log.phase
    for start in range(0, len(times_ms), CHUNK_ROWS):
        part = slice(start, start + CHUNK_ROWS)
        yield from zip(log.values[part].tolist(), phase[part].tolist(), times_ms[part].tolist(), strict=True)
