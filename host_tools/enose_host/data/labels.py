"""The label and the sitting of each file, from its folder, its name, its sheet or a list of labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from enose.errors import EnoseError
from enose_host.data import names
from enose_host.data.importers import formats
from enose_host.data.recording import Recording
from enose_host.data.roles import Column, having
from enose_host.data.writer import LOG_NAME
from enose_host.wording import counted, listed

INFO_FILE = "info.labels"  # in an export from Edge Impulse
SPLITS = ("train", "training", "test", "testing", "val", "validation")  # folders that are no classes
# What tells apart the files of one class: a number, a date, "run3" or a hash.
COUNT = r"(?:(?:run|rep|trial|take|test|sample|day|no|nr)[-_ ]?)?\d[\dTZ]*|\(\d+\)|(?=[a-f]*\d)[\da-f]{6,40}"
FIRST_COUNTS = re.compile(r"^(?:\d[\dTZ]*[-_ .]+)+(?=[^\W\d])")
LAST_COUNT = re.compile(rf"(?<=[^-_ ])[-_ ]+(?:{COUNT})$", re.I)
DEFAULT_NAME = re.compile(r"(button|specimen|tag) [\d+ ]+|", re.I)  # a Bosch kit's, for a tag without a name


class Found(NamedTuple):
    data: Path  # the file or folder that the user named
    path: Path
    recording: Recording


def assign(found: list[Found], known: Sequence[str], notes: list[str]) -> list[Recording]:
    """Return the recordings with their labels and sittings. `known` are the classes of a model."""
    by_folder = len({one.path.parent for one in found if one.path == one.data}) > 1
    folders = [_folder(one, by_folder) for one in found]
    found = _without_guesses(found, folders, notes)
    pairs = zip(found, folders, strict=True)
    bare = [one for one, folder in pairs if not folder and one.recording.row_labels is None]
    listed_labels = _listed(found)
    by_name = _from_names([one for one in bare if one.path not in listed_labels], known, notes)
    recordings = []
    for one, folder in zip(found, folders, strict=True):
        groups = _pattern_groups(one)
        stated = groups.get("label") or listed_labels.get(one.path)
        label = stated or folder or by_name.get(one.recording.source)
        sitting = f"{one.data}#{groups['sitting']}" if groups.get("sitting") else _sitting(one, folder)
        recordings.append(replace(one.recording, label=label and normalize("NFC", label), sitting=sitting))
    return recordings


def _folder(one: Found, by_folder: bool) -> str | None:
    """Return the folder that names a file's class, if any. Files may be named one by one, as by a shell."""
    if one.path == one.data:
        is_class = by_folder and one.path.name.count(".") < 2
    else:
        is_class = one.path.parent != one.data
    name = one.path.resolve().parent.name if one.path == one.data else one.path.parent.name
    return name if is_class and name.lower() not in SPLITS else None


def _sitting(one: Found, folder: str | None) -> str:
    recording = one.recording
    if one.path != one.data:
        sitting = str(one.path.parent.parent if folder else one.path.parent)
    else:
        sitting = "files" if recording.row_labels is None else str(one.path)
    if recording.part_kind != "sheet":
        return f"{sitting}#{recording.part}"
    is_own_log = recording.source != str(one.path) and recording.row_labels is not None
    return recording.source if is_own_log else sitting


def _without_guesses(found: list[Found], folders: list[str | None], notes: list[str]) -> list[Found]:
    """A column such as `category` gives the labels, unless the folders do and it adds nothing to them."""
    guessed = {
        place: name
        for place, one in enumerate(found)
        for name in having(one.recording.columns, "label")
        if one.recording.columns[name].is_guess and one.recording.row_labels is not None
    }
    inside: dict[str | None, set[str]] = defaultdict(set)
    every: set[str] = set()
    for place in guessed:
        own = set(found[place].recording.row_labels)  # type: ignore[arg-type]
        inside[folders[place]] |= {label for label in own if not DEFAULT_NAME.fullmatch(label)}
        every |= own - {""}
    is_numbered = len({re.sub(r"\d", "", folder or "") for folder in folders}) == 1
    says_more = any(len(labels) > 1 for labels in inside.values())
    if all(folders):
        is_used = says_more or (is_numbered and len(set().union(*inside.values())) > 1)
    else:
        is_used = (
            len(every) > 1 or (len(found) == len({one.path for one in found}) == 1) or any(inside.values())
        )
        is_used &= len(every) > 1 or len({one.path.name.split(".")[0] for one in found}) == 1
    if is_used or not guessed:
        notes += [f"the labels come from the column '{name}'" for name in set(guessed.values())]
        return found
    found = list(found)
    for place, name in guessed.items():
        recording = found[place].recording
        columns = recording.columns | {
            name: Column("status", "the folders or the files' names give the labels")
        }
        found[place] = found[place]._replace(recording=replace(recording, row_labels=None, columns=columns))
    return found


def _from_names(found: list[Found], known: Sequence[str], notes: list[str]) -> dict[str, str]:
    """Return the label of each source: its sheet's name, or the first part of its file's name."""
    found = [
        one for one in found if not LOG_NAME.fullmatch(one.path.name) and "label" not in _pattern_groups(one)
    ]
    sheets = [
        one for one in found if one.recording.part_kind == "sheet" and one.recording.source != str(one.path)
    ]
    classes = _classes({one.recording.part for one in sheets}, known)
    if len({re.sub(r"\d", "", name) for name in classes.values()}) < 2:
        sheets = []
    labels = {one.recording.source: classes[one.recording.part] for one in sheets}
    rest = [one for one in found if one.recording.source not in labels]
    # In LABEL.x.csv the label is all that comes before the first point.
    classes = _classes({one.path.stem for one in rest if "." not in one.path.stem}, known)
    if changed := [name for name in sorted(classes) if classes[name] != name]:
        notes.append(
            f"the numbers in the files' names are no part of the label: {changed[0]} is {classes[changed[0]]}"
        )
    return labels | {
        one.recording.source: classes.get(one.path.stem, one.path.name.split(".")[0]) for one in rest
    }


def _classes(stems: set[str], known: Sequence[str]) -> dict[str, str]:
    """Map names such as mint_1 and mint_2 to their class, where that leaves two classes or more."""
    wanted = {label.casefold() for label in known}
    for shorten in (_without_counts, _without_last_count, _without_digits):
        short = {stem: stem if stem.casefold() in wanted else shorten(stem) for stem in stems}
        sizes = Counter(name.casefold() for name in short.values())
        are_all_numbered = all(short[stem] != stem for stem in stems)
        if shorten is _without_digits:  # CO and CO2 are two classes
            is_sound = are_all_numbered and min(sizes.values(), default=0) > 1
        else:
            is_sound = are_all_numbered or len(sizes) < len(stems)
        if (is_sound and len(sizes) > 1) or (wanted and sizes.keys() <= wanted):
            return short
    return {stem: stem for stem in stems}


def _without_last_count(stem: str) -> str:
    return LAST_COUNT.sub("", stem)


def _without_counts(stem: str) -> str:
    stem = (
        FIRST_COUNTS.sub("", stem) if not re.match(r"\d-[a-z]{4}", stem, re.I) else stem
    )  # as in 2-propanol
    while (shorter := _without_last_count(stem)) != stem:
        stem = shorter
    return stem


def _without_digits(stem: str) -> str:
    return re.sub(r"(?<=[^\W\d])\d+$", "", stem)


def _pattern_groups(one: Found) -> dict[str, str]:
    """Match the name pattern against the file's name without its suffix, and then with its folders too."""
    if not (pattern := one.recording.settings.name_pattern):
        return {}
    parts = one.path.absolute().with_suffix("").parts
    for depth in range(1, len(parts)):
        if match := re.fullmatch(pattern, "/".join(parts[-depth:])):
            return match.groupdict()
    raise EnoseError(f"{one.path}: its name does not match the name pattern {pattern}")


def _listed(found: list[Found]) -> dict[Path, str]:
    """Return the labels that other files give: the user's list, or Edge Impulse's info.labels."""
    labels: dict[Path, str] = {}
    for folder in {folder for one in found for folder in one.path.parents[:2]}:
        if (folder / INFO_FILE).is_file():
            from enose_host.data.importers import json_files

            labels |= {folder / name: label for name, label in json_files.labels(folder / INFO_FILE).items()}
    for file in {one.recording.settings.labels_file for one in found} - {""}:
        paths = list(dict.fromkeys(one.path for one in found if one.recording.settings.labels_file == file))
        try:
            labels |= _from_list(Path(file), paths)
        except EnoseError as error:
            raise EnoseError(f"{file}: {error}") from None
    return labels


def _from_list(file: Path, paths: list[Path]) -> dict[Path, str]:
    """The list has a label column. Without a `file` column too, its rows follow the files' names in order."""

    def is_label(name: str) -> bool:
        return names.LIKELY_LABEL.fullmatch(names.spaced(name)) is not None

    table = formats.read_text_table(file, lambda cells: any(map(is_label, cells)))
    labels = next(column for name, column in table.columns.items() if is_label(name))
    keys = [
        column
        for name, column in table.columns.items()
        if names.spaced(name) in ("file", "filename", "file name", "path")
    ]
    if not keys and len(labels) != len(paths):
        raise EnoseError(f"it has {counted(len(labels), 'label')} for {counted(len(paths), 'file')}")
    if not keys:
        return dict(zip(sorted(paths, key=_in_number_order), labels, strict=True))
    given = {key.replace("\\", "/"): label for key, label in zip(keys[0], labels, strict=True)}
    ends = {path: (f"{path.parent.name}/{path.name}", path.name, path.stem) for path in paths}
    found = {path: next((given[end] for end in ends[path] if end in given), "") for path in paths}
    if lacking := [str(path) for path in paths if not found[path]]:
        raise EnoseError(f"it has no label for {listed(lacking, 3)}")
    return found


def _in_number_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def label_column_advice(recordings: Sequence[Recording]) -> str | None:
    """Point out a column that may hold the classes, where the labels differ in nothing but their digits."""
    candidates = list(dict.fromkeys(name for one in recordings for name in one.label_candidates))
    if not candidates or len({re.sub(r"\d", "", one.label or "") for one in recordings}) > 1:
        return None
    return f"if the column {listed(candidates, 3)} holds the classes, give --label-column {candidates[0]}"


def check_label_column(exposures: Sequence[Recording]) -> None:
    """Refuse to train on one class, or on a class for each file, while a column may hold the real ones."""
    labels = sorted({str(one.label) for one in exposures})
    if len(labels) in (1, len(exposures)) and (advice := label_column_advice(exposures)):
        raise EnoseError(
            f"the files' names give only {listed(labels, 3)} as labels: {advice}. "
            "Otherwise give --label-column none"
        )


def folders_that_look_like_sittings(files: list[Recording]) -> list[str]:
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
