"""Files and recordings as one data set: its channels, and its labelled exposures or whole logs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose_host.data import folders, labels, names, patterns, shapes
from enose_host.data.cut_short import cut_exposures
from enose_host.data.folders import Progress
from enose_host.data.quality import flaws
from enose_host.data.recording import Recording
from enose_host.data.roles import Column, having
from enose_host.data.settings import DEFAULTS, NONE, ReadSettings
from enose_host.wording import counted, listed

MOST_MISSING = 0.2  # of all rows, in a channel that was not asked for by name
Source = Path | str | list[Recording]


@dataclass
class Dataset:
    recordings: list[Recording]  # with every column of their files
    channels: list[str]
    notes: list[str]
    summary: str = ""  # what was taken, for the user
    columns: dict[str, Column] = field(default_factory=dict)  # the role of each
    is_named: bool = False  # the user chose the channels
    has_folder: bool = False  # a folder was named, and not only files

    def selected(self) -> list[Recording]:
        return [recording.select(self.channels) for recording in self.recordings]


def load(
    sources: Sequence[Source],
    channels: Sequence[str] | None = None,
    settings: ReadSettings = DEFAULTS,
    progress: Progress | None = None,
    labelled: bool = True,
    other_columns: bool = True,
    known: Sequence[str] = (),
) -> Dataset:
    """Read a data set. Each source is one sitting: a path, or recordings in memory.

    Args:
        channels: The columns to use. The default is the sensors.
        labelled: Cut the files into labelled exposures. Otherwise they stay whole logs.
        other_columns: Keep the columns that are not channels.
        known: A model's classes, which help to read the label in a name such as mint_7.csv.
    """
    paths = [Path(one) for one in sources if not isinstance(one, list)]
    files = folders.read(paths, settings, progress, known)
    recordings, notes = files.recordings, files.skipped_notes() + files.notes
    for number, source in enumerate(sources, 1):
        if isinstance(source, list):
            whole = source if labelled else dict.fromkeys(one.whole or one for one in source)
            recordings += [_in_memory(one, f"sitting {number}", settings) for one in whole]
            notes += dict.fromkeys(note for one in source for note in one.notes if note not in notes)
    if not recordings:
        raise EnoseError("; ".join([f"found no recordings in {listed(map(_name, sources))}", *notes[:3]]))
    found = assemble(recordings, channels, notes, labelled, other_columns)
    found.has_folder = any(path.is_dir() for path in paths)
    return found


def assemble(
    files: list[Recording],
    channels: Sequence[str] | None,
    notes: list[str],
    labelled: bool,
    other_columns: bool = True,
) -> Dataset:
    """Decide the channels of files that were read, and cut them into exposures if `labelled`."""
    for file in files:
        file.check_width(files[0].unnamed_columns)
    _check_named_columns(files)
    channels = channels or files[0].settings.channels
    columns = _columns(files, judge_values=not channels)
    recordings = files
    if labelled:
        notes += labels.folders_that_look_like_sittings(files)
        recordings = _exposures(files, notes)
    if channels:
        chosen = _asked_for(files[0], channels)
        unused = Column("status", "it is not among the channels that were named")
        columns |= {name: unused for name in having(columns, "sensor") if name not in chosen}
        columns |= {name: Column("sensor", "it was named as a channel") for name in chosen}
    else:
        chosen = _sensors(files, columns, notes)
    if not other_columns:
        recordings = [one.select(chosen) for one in recordings]
    notes += flaws(file.select(chosen) for file in (files if files[0].row_is_sample else recordings))
    if labelled:
        recordings = _usable(recordings, chosen, notes)
    return Dataset(recordings, chosen, notes, columns=columns, is_named=bool(channels))


def _name(source: Source) -> str:
    return (
        listed(one.source for one in source) or "an empty list" if isinstance(source, list) else str(source)
    )


def _in_memory(recording: Recording, sitting: str, settings: ReadSettings) -> Recording:
    part = f"#{recording.part}" if recording.part_kind != "sheet" else ""
    own = replace(recording.settings, window=settings.window or recording.settings.window)
    return replace(recording, sitting=recording.sitting or sitting + part, settings=own)


def _check_named_columns(files: list[Recording]) -> None:
    """One file may lack a column that an option names. If all do, the name is a slip."""
    present = {channel_key(name) for file in files for name in file.columns}
    for role in ("label", "id", "sitting"):
        name = getattr(files[0].settings, f"{role}_column")
        if name not in ("", NONE) and not any(having(file.columns, role) for file in files):
            raise EnoseError(
                f"no file has the {role} column '{name}'. The columns are {listed(files[0].columns)}"
            )
    for name in files[0].settings.ignore:
        if present and channel_key(name) not in present:
            raise EnoseError(f"no file has the column '{name}'. The columns are {listed(files[0].columns)}")


def _columns(files: list[Recording], judge_values: bool) -> dict[str, Column]:
    """Return the roles in the commonest set of columns. A file that lacks a sensor is refused later."""
    usual = Counter(file.channels for file in files).most_common(1)[0][0]
    first = next(file for file in files if file.channels == usual)
    columns = first.roles()
    if judge_values:
        sensors = [name for name in having(columns, "sensor") if not columns[name].is_stated]
        alike = dict.fromkeys(file.whole or file for file in files)
        keys = set(map(channel_key, sensors))
        columns |= patterns.judge(
            [one for one in alike if keys <= set(map(channel_key, one.channels))], sensors
        )
    return columns


def _sensors(files: list[Recording], columns: dict[str, Column], notes: list[str]) -> list[str]:
    """Return the sensors that are not missing too often, and note the columns that are left out."""
    chosen = having(columns, "sensor")
    gaps = [np.isnan(file.select(chosen).values).mean(axis=0) for file in files]
    share, lost = np.mean(gaps, axis=0), np.mean(np.equal(gaps, 1), axis=0)
    gappy = [
        n for n, a, b in zip(chosen, share, lost, strict=True) if a > MOST_MISSING or b > MOST_MISSING / 4
    ]
    others = [name for name in files[0].channels if name in columns and columns[name].role != "sensor"]
    if plain := [name for name in others if names.role(name) != "smell" and columns[name].role != "target"]:
        notes.append(f"not taken as smell channels: {listed(plain)}")
    reasons: dict[Column, list[str]] = {}
    for name in others:
        if name not in plain and not columns[name].is_stated:
            reasons.setdefault(columns[name], []).append(name)
    notes += [f"left out {listed(some)}, as a {one.role}: {one.reason}" for one, some in reasons.items()]
    if gappy:
        notes.append(f"left out, as too often missing: {listed(gappy)}")
        columns.update(dict.fromkeys(gappy, Column("sensor", "it is too often missing, and is left out")))
    if len(gappy) == len(chosen):
        raise EnoseError(
            f"none of the columns {listed(columns)} is a usable smell channel: name them with --channels"
        )
    return [name for name in chosen if name not in gappy]


def _exposures(files: list[Recording], notes: list[str]) -> list[Recording]:
    exposures = []
    for file in files:
        parts = [file] if file.whole else file.exposures()
        if not parts:
            notes.append(f"{file.source} has no sample phase, and was left out")
        if window := file.settings.window:
            log = (file.whole or file).source
            parts = [one for part in parts for one in shapes.windows(part, window, log)]
        exposures += parts
    if not exposures:
        raise EnoseError("; ".join(["found no recordings", *notes[-3:]]))
    if any(file.row_is_sample and not file.settings.rows and file.row_labels is not None for file in files):
        notes.append("each row is taken as a sample of its own. If the rows are a log, give --rows series")
    spellings = Counter(one.label for one in exposures if one.label)
    if not spellings:
        raise EnoseError(
            f"no exposure has a label, as in {exposures[0].source}. Fill in `label` on the sample rows, "
            "or use --recipe barn for an odour curve"
        )
    if unlabelled := len(exposures) - spellings.total():
        notes.append(f"left out {counted(unlabelled, 'exposure')} with an empty label")
    usual = names.usual_spellings(spellings)
    labelled = ((one, usual[one.label]) for one in exposures if one.label)
    return [one if one.label == label else replace(one, label=label) for one, label in labelled]


def _asked_for(first: Recording, channels: Sequence[str]) -> list[str]:
    """Return the channels as the files spell them."""
    keys = [channel_key(name) for name in channels]
    if len(set(keys)) < len(keys):
        raise EnoseError(f"the channel {Counter(keys).most_common(1)[0][0]} is named twice")
    first.select(channels)
    spelled = {channel_key(name): name for name in (*first.channels, *first.other_numbers)}
    return [spelled[key] for key in keys]


def _usable(recordings: list[Recording], channels: list[str], notes: list[str]) -> list[Recording]:
    empty = [recording for recording in recordings if not len(recording.select(channels).exposure)]
    if len(empty) == len(recordings):
        raise EnoseError(f"no sample row has a value in every channel; {notes[-1]}")
    if empty:
        notes.append(f"left out, with no complete sample row: {listed((one.source for one in empty), 5)}")
    left_out = set(empty)
    cut = [one for one in cut_exposures(recordings) if one not in left_out]
    if cut:
        notes.append(f"left out, as cut short: {listed((one.source for one in cut), 5)}")
    left_out.update(cut)
    return [recording for recording in recordings if recording not in left_out]
