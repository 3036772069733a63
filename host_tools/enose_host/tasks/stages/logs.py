"""Whole logs with a stage on every row, from a label column or from notes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from enose.errors import EnoseError
from enose.inference import STALE_MS
from enose.types import Table
from enose_host.data.prediction import elapsed_ms
from enose_host.data.recording import Array, Recording
from enose_host.durations import HOUR_MS
from enose_host.tasks.curve import notes
from enose_host.wording import listed

# A note that the next one follows within this share of the log, such as a cure's name, is no stage.
BRIEFEST_SHARE = 0.005


def labelled(
    files: Sequence[Recording], note_files: Sequence[Path], say: Callable[[str], None]
) -> list[Recording]:
    """Return the logs from their first label on. A label holds until the next one, and case does not matter.

    `note_files` is empty, or has one file for all the logs, or one for each.
    """
    if len(note_files) > 1:
        if len(note_files) != len(files):
            raise EnoseError(f"there are {len(note_files)} files of notes for {len(files)} logs")
        logs = [_noted([log], path)[0] for log, path in zip(files, note_files, strict=True)]
    else:
        logs = _noted(_joined(files), note_files[0]) if note_files else _joined(files)
    if bare := [log.source for log in logs if not np.any(_cells(log) != "")]:
        if len(bare) == len(logs):
            cause = "no note falls within" if note_files else "there are no stages in"
            column = "|".join(files[0].label_candidates[:3]) or "NAME"
            raise EnoseError(
                f"{cause} {listed(bare, 3)}. Add a label column, or name one with --label-column {column}, "
                "or give the time when each stage began with --notes"
            )
        say(f"left out, with no stages: {listed(bare, 5)}")
    spellings: dict[str, str] = {}
    return [_filled(log, spellings) for log in logs if log.source not in bare]


def _cells(log: Recording) -> Array:
    return np.full(len(log.values), "") if log.row_labels is None else log.row_labels


def _filled(log: Recording, spellings: dict[str, str]) -> Recording:
    cells = _cells(log).astype(str)
    names, rows = np.unique(cells, return_inverse=True)
    names = np.array([spellings.setdefault(name.casefold(), name) for name in names.tolist()])
    last = np.maximum.accumulate(np.where(cells != "", np.arange(len(cells)), -1))
    return replace(log, row_labels=names[rows[last]]).take(last >= 0)


def _joined(files: Sequence[Recording]) -> list[Recording]:
    """Join the files of one folder that follow each other in time, as a node's daily files do."""
    spans = {one: (np.nanmin(one.time_s), np.nanmax(one.time_s)) for one in files if one.time_s is not None}
    chains: list[list[Recording]] = []
    for file in sorted(spans, key=lambda one: spans[one][0]):
        gaps_s = {
            index: spans[file][0] - spans[chain[-1]][1]
            for index, chain in enumerate(chains)
            if _is_alike(chain[-1], file) and 0 <= spans[file][0] - spans[chain[-1]][1] <= STALE_MS / 1000
        }
        if gaps_s:
            chains[min(gaps_s, key=gaps_s.__getitem__)].append(file)
        else:
            chains.append([file])
    return [_as_one(chain) for chain in chains] + [file for file in files if file not in spans]


def _is_alike(one: Recording, other: Recording) -> bool:
    return Path(one.source).parent == Path(other.source).parent and (one.phase is None) == (
        other.phase is None
    )


def _as_one(files: list[Recording]) -> Recording:
    if len(files) == 1:
        return files[0]
    arrays: Table = {
        name: np.concatenate([getattr(file, name) for file in files])
        for name in ("values", "time_s", "phase")
        if getattr(files[0], name) is not None
    }
    labels = np.concatenate([_cells(file) for file in files])
    return Recording(
        f"{files[0].source} and {len(files) - 1} more", files[0].channels, row_labels=labels, **arrays
    )


def _noted(logs: Sequence[Recording], path: Path) -> list[Recording]:
    """Without a `stage` column, the notes' words are the stages. If some come again, only those count."""
    hours = [_hours(log, path) for log in logs]
    found = [_notes_within(log, times_h[-1], path) for log, times_h in zip(logs, hours, strict=True)]
    has_stages = any(note.stage for some in found for note in some)
    counts = Counter(note.words.casefold() for some in found for note in some if note.words)
    least = 2 if sum(count > 1 for count in counts.values()) > 1 else 1
    noted = []
    for log, times_h, some in zip(logs, hours, found, strict=True):
        starts = [(note.hours, note.stage) for note in some if note.stage]
        if not has_stages:
            starts = [(note.hours, note.words) for note in some if counts[note.words.casefold()] >= least]
        ends_h = [start_h for start_h, _ in starts[1:]] + [np.inf]
        lasting = [
            one
            for one, end_h in zip(starts, ends_h, strict=False)
            if end_h - one[0] > BRIEFEST_SHARE * times_h[-1]
        ]
        places = np.searchsorted([start_h for start_h, _ in lasting], times_h, side="right")
        noted.append(replace(log, row_labels=np.array(["", *(name for _, name in lasting)])[places]))
    return noted


def _hours(log: Recording, path: Path) -> Array:
    if log.time_s is None:
        raise EnoseError(f"{log.source} has no time column, so the notes in {path} cannot be placed in it")
    return elapsed_ms(log, 0) / HOUR_MS


def _notes_within(log: Recording, span_h: float, path: Path) -> list[notes.Note]:
    assert log.time_s is not None
    every = notes.read(path, float(np.nanmin(log.time_s)))
    return [note for note in every if -notes.MARGIN_H <= note.hours <= span_h]
