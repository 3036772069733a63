"""Folders of files as labelled exposures, or as logs."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose_host.data.layout import NoTable
from enose_host.data.names import smell_channels
from enose_host.data.quality import flaws
from enose_host.data.reader import read
from enose_host.data.recording import Recording
from enose_host.data.writer import LOG_NAME
from enose_host.wording import counted, listed

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log", ".xlsx", ".json")
MOST_MISSING = 0.2  # of all rows, in a channel that was not asked for by name

Progress = Callable[[str, int, int], None]
Source = Path | str | list[Recording]


@dataclass
class Dataset:
    recordings: list[Recording]  # with every column of their files
    channels: list[str]
    notes: list[str]
    summary: str = ""  # what was taken, for the user

    def selected(self) -> list[Recording]:
        return [recording.select(self.channels) for recording in self.recordings]


def load(
    sources: Sequence[Source],
    channels: Sequence[str] | None = None,
    missing: Sequence[float] = (),
    progress: Progress | None = None,
    labelled: bool = True,
    other_columns: bool = True,
) -> Dataset:
    """Each source is one sitting: a path, or recordings in memory. Without `labelled`, files stay whole logs.

    Without `other_columns`, only the `channels` that were asked for are kept, which saves memory.
    """
    notes: list[str] = []
    recordings: list[Recording] = []
    for recording in _gather(sources, missing, progress, notes, labelled):
        if channels and not recordings:
            channels = _asked_for(recording, channels)
        recording.check_width(recordings[0].unnamed_columns if recordings else 0)
        recordings.append(recording.select(channels) if channels and not other_columns else recording)
    if labelled:
        notes += _folders_that_look_like_sittings(recordings)
        recordings = _exposures(recordings, notes)
    if not recordings:
        raise EnoseError("; ".join([f"found no recordings in {listed(map(_name, sources))}", *notes[:3]]))
    chosen = list(channels) if channels else _smell_channels(recordings, notes)
    notes += flaws(recording.select(chosen) for recording in recordings)
    if labelled:
        recordings = _usable(recordings, chosen, notes)
    return Dataset(recordings, chosen, notes)


def _name(source: Source) -> str:
    return (
        listed(one.source for one in source) or "an empty list" if isinstance(source, list) else str(source)
    )


def _gather(
    sources: Sequence[Source],
    missing: Sequence[float],
    progress: Progress | None,
    notes: list[str],
    cut: bool,
) -> Iterator[Recording]:
    """Without `cut`, the pieces of a labelled file are put back as that file."""
    yield from read_files(
        [Path(one) for one in sources if not isinstance(one, list)], missing, progress, notes
    )
    for number, source in enumerate(sources, 1):
        if isinstance(source, list):
            for one in source if cut else dict.fromkeys(one.whole or one for one in source):
                yield replace(one, sitting=one.sitting or f"sitting {number}")


def _files(data: Path) -> list[Path]:
    if not data.is_dir():
        return [data]
    found = [
        path
        for path in sorted(data.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(data).parts)
        and not re.match(r"(readme|licen[cs]e)\b", path.name, re.I)
        and path.is_file()
    ]
    if not found:
        raise EnoseError(f"{data} holds no recordings: no file ends in {', '.join(SUFFIXES)}")
    return found


def read_files(
    paths: list[Path], missing: Sequence[float], progress: Progress | None, notes: list[str]
) -> Iterator[Recording]:
    files = {path.resolve(): (data, path) for data in paths for path in _files(data)}  # none counts twice
    by_folder = len({path.parent for path in paths if path.is_file()}) > 1
    noted: set[str] = set()
    for done, (data, path) in enumerate(files.values()):
        if progress:
            progress("Reading recordings", done, len(files))
        try:
            recording = read(path, missing)
        except NoTable as error:
            if path == data:
                raise
            notes.append(f"{error}, and was left out")
            continue
        for note in recording.notes:
            note = f"{path}: {note}" if note.startswith("line") else note
            if note not in noted:
                notes.append(note)
                noted.add(note)
        label, sitting = None if LOG_NAME.fullmatch(path.name) else path.name.split(".")[0], str(data)
        if path == data and recording.row_labels is None:  # named one by one, as by a shell's *
            sitting = "files"
            label = path.resolve().parent.name if by_folder and path.name.count(".") < 2 else label
        elif path.parent != data and path != data:
            label, sitting = path.parent.name, str(path.parent.parent)
        yield replace(recording, label=label and normalize("NFC", label), sitting=sitting)


def _folders_that_look_like_sittings(files: list[Recording]) -> list[str]:
    """In DATA/kitchen/tea.1.csv the folder is the label, though the user may well mean the file's name."""
    named: dict[Path, set[str]] = defaultdict(set)
    for file in files:
        path = Path(file.source)
        if file.row_labels is None and file.label == path.parent.name and path.name.count(".") > 1:
            named[path.parent].add(path.name.split(".")[0])
    if len(named) < 2 or len(shared := set.intersection(*named.values())) < 2:
        return []
    return [
        f"the folders are taken as the classes. If the classes are {listed(sorted(shared), 3)}, as the "
        f"files' names suggest, give each folder as its own DATA: {listed(map(str, named), 3)}"
    ]


def _exposures(files: list[Recording], notes: list[str]) -> list[Recording]:
    parts = [[file] if file.whole else file.exposures() for file in files]
    notes += [
        f"{f.source} has no sample phase, and was left out"
        for f, p in zip(files, parts, strict=True)
        if not p
    ]
    exposures = [exposure for part in parts for exposure in part]
    spellings = Counter(exposure.label for exposure in exposures)
    if list(spellings) == [None]:
        raise EnoseError(
            f"no exposure has a label, as in {exposures[0].source}. Fill in `label` on the sample rows, "
            "or use --recipe barn for an odour curve"
        )
    if unlabelled := spellings.pop(None, 0):
        notes.append(f"left out {counted(unlabelled, 'exposure')} with an empty label")
    # "Apple" and "apple" are one class, under its commoner spelling.
    usual = {str(label).casefold(): label for label, _ in reversed(spellings.most_common())}
    return [replace(one, label=usual[one.label.casefold()]) for one in exposures if one.label]


def _asked_for(first: Recording, channels: Sequence[str]) -> list[str]:
    """The channels as the files spell them."""
    keys = [channel_key(name) for name in channels]
    if len(set(keys)) < len(keys):
        raise EnoseError(f"the channel {Counter(keys).most_common(1)[0][0]} is named twice")
    first.select(channels)
    spelled = {channel_key(name): name for name in first.channels}
    return [spelled[key] for key in keys]


def _smell_channels(recordings: list[Recording], notes: list[str]) -> list[str]:
    """Those of the commonest set of columns. A file that lacks one is then named, not passed over."""
    headers = Counter(recording.channels for recording in recordings)
    names = headers.most_common(1)[0][0]
    chosen = smell_channels(names)
    if others := [name for name in names if name not in chosen]:
        notes.append(f"not taken as smell channels: {', '.join(others)}")
    gaps = [np.isnan(recording.select(chosen).values).mean(axis=0) for recording in recordings]
    share, lost = np.mean(gaps, axis=0), np.mean(np.equal(gaps, 1), axis=0)
    if gappy := [
        n for n, a, b in zip(chosen, share, lost, strict=True) if a > MOST_MISSING or b > MOST_MISSING / 4
    ]:
        notes.append(f"left out, as too often missing: {', '.join(gappy)}")
    chosen = [name for name in chosen if name not in gappy]
    if not chosen:
        raise EnoseError(
            f"none of the columns {', '.join(names)} is a usable smell channel: name them with --channels"
        )
    return chosen


def _usable(recordings: list[Recording], channels: list[str], notes: list[str]) -> list[Recording]:
    empty = [recording for recording in recordings if not len(recording.select(channels).exposure)]
    if len(empty) == len(recordings):
        raise EnoseError(f"no sample row has a value in every channel; {notes[-1]}")
    notes += [f"{recording.source} has no complete sample row, and was left out" for recording in empty]
    left_out = set(empty)
    return [recording for recording in recordings if recording not in left_out]
