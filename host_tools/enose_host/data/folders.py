"""Reading every file of the folders that were named, and saying why a file was skipped."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose_host.data import labels, reader
from enose_host.data.importers import formats
from enose_host.data.labels import Found
from enose_host.data.names import spaced
from enose_host.data.recording import Recording
from enose_host.data.settings import FILE_NAME, ReadSettings, for_folder
from enose_host.data.table import NoTable
from enose_host.wording import counted, listed

Progress = Callable[[str, int, int], None]
NOT_RECORDINGS = re.compile(
    r"(readme|licen[cs]e|changelog)( .*)?|(.* )?(settings?|config(uration)?|meta ?data)( \d+)?"
)
COMPANIONS = {FILE_NAME: "it holds the settings for reading", labels.INFO_FILE: "it holds labels"}


@dataclass
class Files:
    """The recordings of some files, each with its label and sitting."""

    recordings: list[Recording] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)  # with the reason
    companions: dict[Path, str] = field(default_factory=dict)  # files that describe the recordings
    refused: dict[Path, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def skipped_notes(self) -> list[str]:
        """Return a note for each reason, which names its files."""
        paths: dict[str, list[str]] = {}
        for path, reason in self.skipped.items():
            paths.setdefault(reason, []).append(str(path))
        return [f"skipped {listed(names, 5)}: {reason}" for reason, names in paths.items()]


def read(
    paths: Sequence[Path],
    settings: ReadSettings,
    progress: Progress | None = None,
    known: Sequence[str] = (),
    keep_going: bool = False,
) -> Files:
    """Read files and folders. `known` are a model's classes. With `keep_going`, a bad file is only listed."""
    files, found = Files(), list[Found]()
    chosen = {
        os.path.realpath(path): (data, path) for data in paths for path in _listed(data, settings, files)
    }
    settings_in = cache(partial(for_folder, settings))
    for done, (data, path) in enumerate(chosen.values()):
        if progress:
            progress("Reading recordings", done, len(chosen))
        try:
            own = settings_in(path.parent, None if path == data else data)
            found += [Found(data, path, one) for one in reader.read_as(path, own)]
        except (EnoseError, OSError) as error:
            reason = str(error).removeprefix(f"{path}: ")
            if isinstance(error, NoTable) and path != data:
                files.skipped[path] = reason
            elif keep_going:
                files.refused[path] = reason
            else:
                raise
    found = _without_strangers(found, files)
    files.notes = _notes(found)
    files.recordings = labels.assign(found, known, files.notes)
    return files


def _listed(data: Path, settings: ReadSettings, files: Files) -> Iterator[Path]:
    """Yield the files to read. Each other file goes to `files`, with the reason."""
    if not data.is_dir():
        yield data
        return
    labels_file = for_folder(settings, data).labels_file
    count = 0
    for path in sorted(_walk(data, files)):
        is_kits = path.suffix == ".bmelabelinfo" and path.with_suffix(".bmerawdata").is_file()
        if path.name in COMPANIONS:
            files.companions[path] = COMPANIONS[path.name]
        elif is_kits or (labels_file and path.resolve() == Path(labels_file).resolve()):
            files.companions[path] = "it holds labels"
        elif reason := _reason_to_skip(path):
            files.skipped[path] = reason
        else:
            count += 1
            yield path
    if not count:
        causes = files.skipped_notes()[:3] or [f"no file ends in {', '.join(formats.SUFFIXES)}"]
        raise EnoseError(f"{data} holds no recordings: {'; '.join(causes)}")


def _walk(data: Path, files: Files) -> Iterator[Path]:
    seen = {data.resolve()}

    def refuse(error: OSError) -> None:
        files.skipped[Path(error.filename)] = "the folder cannot be opened"

    for folder, inner, names in os.walk(data, onerror=refuse, followlinks=True):
        yield from (Path(folder, name) for name in names)
        for path in [Path(folder, name) for name in sorted(inner)]:
            if _is_hidden(path) or path.resolve() in seen:
                files.skipped[path] = "it is hidden" if _is_hidden(path) else "it is a folder that was read"
                inner.remove(path.name)
            seen.add(path.resolve())


def _is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "~$", "__MACOSX"))


def _reason_to_skip(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if _is_hidden(path):
        return "it is hidden"
    if not path.is_file():
        return "it is not a regular file"
    if NOT_RECORDINGS.fullmatch(spaced(path.stem)) and suffix not in (".bmerawdata", ".bmespecimen"):
        return "by its name, it is no recording"
    if suffix not in (*formats.SUFFIXES, *formats.ADVICE):
        return "its type is not one that enose reads in a folder"
    return None


def _without_strangers(found: list[Found], files: Files) -> list[Found]:
    """Skip the files in folders, and the sheets, that share no column with most of the others."""
    keys = [frozenset(map(channel_key, one.recording.channels)) for one in found]
    # A kit's own format outweighs any table that lies beside it.
    votes = Counter(key for key, one in zip(keys, found, strict=True) if one.recording.part_kind == "device")
    usual, count = (votes or Counter(keys)).most_common(1)[0] if found else (frozenset(), 0)
    kept = []
    for key, one in zip(keys, found, strict=True):
        is_named = one.path == one.data and one.recording.source == str(one.path)
        if key & usual or is_named or (not votes and 2 * count <= len(found)):
            kept.append(one)
        else:
            reason = f"it has none of the channels of the other {counted(count, 'recording')}"
            files.skipped[Path(one.recording.source)] = reason
    return kept


def _notes(found: list[Found]) -> list[str]:
    """A note that many files share is given once. A note that names a line also names its file."""
    owners: dict[str, dict[Path, None]] = {}
    for one in found:
        for note in one.recording.notes:
            owners.setdefault(note, {})[one.path] = None
    notes = []
    for note, paths in owners.items():
        more = f" and {counted(len(paths) - 1, 'other file')}" if len(paths) > 1 else ""
        notes.append(f"{next(iter(paths))}{more}: {note}" if re.search(r"line \d|^it ", note) else note)
    return notes
