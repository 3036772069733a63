"""What the user says about a file's format, in options or in a TOML file beside the data."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from enose.errors import EnoseError
from enose_host.data.names import PHASES, TIME_UNITS
from enose_host.durations import parse_ms

FILE_NAME = "enose-data.toml"
VERSION = 1
MAX_FILE_BYTES = 1 << 20
NONE = "none"  # as a column's name: the file has no such column


@dataclass(frozen=True)
class ReadSettings:
    """How to read recordings. An empty field is worked out from the file."""

    label_column: str = ""
    time_column: str = ""
    id_column: str = ""
    phase_column: str = ""
    sitting_column: str = ""
    time_unit: str = ""
    period: str = ""  # between the rows of a file without times
    names: tuple[str, ...] = ()  # one for each column, or some as OLD=NEW
    sheet: str = ""
    markers: tuple[str, ...] = ()  # each is PHASE=TEXT
    channels: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    missing: tuple[float, ...] = ()
    name_pattern: str = ""  # a regular expression with the groups `label` and `sitting`
    labels_file: str = ""  # a table that gives each file's label
    rows: str = ""  # "samples" or "series"
    window: str = ""  # a duration, or a number of rows
    file: str = field(default="", metadata={"internal": True})  # the settings file that was read
    expected_ms: float | None = field(default=None, metadata={"internal": True})  # a model's period

    def over(self, other: "ReadSettings") -> "ReadSettings":
        """Return these settings, with their empty fields taken from `other`."""
        return replace(other, **{key: value for key, value in vars(self).items() if value})

    def as_toml(self) -> str:
        given = ((key, getattr(self, key)) for key in KEYS if getattr(self, key))
        lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in given)
        return f"version = {VERSION}\n" + "".join(lines)


DEFAULTS = ReadSettings()
KEYS = {one.name: one.default for one in fields(ReadSettings) if not one.metadata}
OPTIONS = ("settings", *KEYS)


def from_options(settings: object = None, **options: object) -> ReadSettings:
    """Check the options, and lay them over the settings file if one is named."""
    given = _checked({key: value for key, value in options.items() if value is not None})
    return given.over(load(Path(str(settings)))) if settings else given


def load(path: Path) -> ReadSettings:
    """Read a settings file."""
    import tomllib

    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            raise EnoseError("there is no such settings file, or it is over 1 MiB")
        table = tomllib.loads(path.read_text("utf-8-sig"))
        if table.pop("version", VERSION) != VERSION:
            raise EnoseError(f"its version is not {VERSION}: upgrade enose")
        settings = _checked(table)
    except (EnoseError, ValueError, RecursionError) as error:
        raise EnoseError(f"{path}: {error}") from None
    if settings.labels_file and (path.parent / settings.labels_file).is_file():
        settings = replace(settings, labels_file=str(path.parent / settings.labels_file))
    return replace(settings, file=str(path))


def for_folder(settings: ReadSettings, start: Path, data: Path | None = None) -> ReadSettings:
    """Add the nearest settings file, from the folder `start` up to the folder that holds `data`.

    `data` is the folder that was named. For a file that is named alone, the search goes one folder up.
    """
    depth = len(start.relative_to(data).parts) if data else 0
    start = Path(os.path.abspath(start))
    folders = [start, *start.parents[: depth + 1]]

    def nearest(name: str) -> Path | None:
        return next((folder / name for folder in folders if os.path.isfile(folder / name)), None)

    if not settings.file and (path := nearest(FILE_NAME)):
        settings = settings.over(load(path))
    if settings.labels_file and not os.path.isfile(settings.labels_file):
        settings = replace(settings, labels_file=str(nearest(settings.labels_file) or settings.labels_file))
    return settings


def _checked(table: Mapping[str, object]) -> ReadSettings:
    for key in table.keys() - KEYS.keys():
        from difflib import get_close_matches

        near = get_close_matches(key.lower(), KEYS, 1)
        advice = f"Did you mean '{near[0]}'?" if near else f"The settings are {', '.join(KEYS)}"
        raise EnoseError(f"'{key}' is not a setting. {advice}")
    settings = ReadSettings(**{key: _value(key, value) for key, value in table.items()})  # type: ignore[arg-type]
    if settings.time_unit and settings.time_unit.lower() not in TIME_UNITS:
        raise EnoseError(f"the time unit '{settings.time_unit}' is not one of ns, us, ms, s, min, h, d")
    if settings.rows not in ("", "samples", "series"):
        raise EnoseError(f"rows is '{settings.rows}', and must be samples or series")
    for marker in settings.markers:
        phase, _, text = marker.partition("=")
        if phase.strip().lower() not in PHASES or not text.strip():
            raise EnoseError(f"the marker '{marker}' must be PHASE=TEXT, with one of {', '.join(PHASES)}")
    for key, text in (("period", settings.period), ("window", settings.window)):
        if text and not (int(text) if key == "window" and text.isdecimal() else parse_ms(text, key)):
            raise EnoseError(f"the {key} must be more than 0")
    _check_pattern(settings.name_pattern)
    return settings


def _value(key: str, value: object) -> str | tuple[str, ...] | tuple[float, ...]:
    """Convert a value to its field's type. A list of names may be one text with commas."""
    if KEYS[key] == "":
        if not isinstance(value, str | int | Path) or isinstance(value, bool):
            raise EnoseError(f"{key} must be a text")
        return str(value).strip()
    if isinstance(value, str) and key != "markers":
        value = value.split(",") if value else []
    if isinstance(value, Mapping):
        value = [f"{name}={item}" for name, item in value.items()]
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    texts = [str(item).strip() for item in items]
    if key != "missing":
        return tuple(text for text in texts if text or key == "names")
    try:
        return tuple(map(float, texts))
    except ValueError:
        raise EnoseError("missing must be a list of numbers, such as [-200]") from None


def _check_pattern(pattern: str) -> None:
    try:
        groups = re.compile(pattern).groupindex.keys()
    except re.error as error:
        raise EnoseError(f"the name pattern is not a regular expression: {error}") from None
    if pattern and not (groups and groups <= {"label", "sitting"}):
        raise EnoseError("the name pattern needs a group (?P<label>...), a group (?P<sitting>...), or both")
