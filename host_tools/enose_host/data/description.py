"""How some data is read, as `enose inspect` shows it."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data import dataset, folders, labels, settings
from enose_host.data.dataset import Dataset
from enose_host.data.recording import Recording
from enose_host.data.roles import having
from enose_host.data.settings import ReadSettings
from enose_host.durations import format_ms
from enose_host.files import write_atomic
from enose_host.wording import counted, listed

MAX_SHOWN = 40  # columns or files in the text; the JSON has them all


@dataclass
class Description:
    files: folders.Files
    found: Dataset

    def facts(self) -> Table:
        """Return all that is known, for `--json`."""
        files, exposures = self.files.recordings, self.found.recordings
        periods = sorted(filter(None, (one.period_ms for one in files if not one.row_is_sample)))
        return {
            "formats": list(dict.fromkeys(one.format for one in files)),
            "settings_file": next((one.settings.file for one in files if one.settings.file), None),
            "rows": sum(len(one.values) for one in files),
            "period_ms": periods[len(periods) // 2] if periods else None,
            "period_range_ms": [periods[0], periods[-1]] if periods else None,
            "columns": [
                {"name": name, "role": column.role, "reason": column.reason}
                for name, column in self.found.columns.items()
            ],
            "channels": self.found.channels,
            "classes": dict(sorted(Counter(one.label for one in exposures if one.label).items())),
            "exposures": len(exposures),
            "with_baseline": sum(one.phase is not None and "baseline" in one.phase for one in exposures),
            "sittings": len({one.sitting for one in exposures}),
            "recordings": [_recording_facts(one) for one in files],
            "skipped": _with_reasons(self.files.skipped),
            "companions": _with_reasons(self.files.companions),
            "refused": _with_reasons(self.files.refused),
            "notes": self.found.notes,
        }

    def text(self) -> str:
        facts = self.facts()
        classes = (f"{label} ({count})" for label, count in facts["classes"].items())
        read = f"{counted(len(facts['recordings']), 'recording')}, {counted(facts['rows'], 'row')}"
        lines = {
            "Read": [f"{read} ({listed(facts['formats'])})"] if facts["rows"] else [],
            "Settings": [facts["settings_file"]] if facts["settings_file"] else [],
            "Columns": _column_lines(facts["columns"]),
            "Channels": [listed(facts["channels"])] if facts["rows"] else [],
            "Period": [_period(facts)] if facts["rows"] else [],
            "Classes": [listed(classes, 100) or "none"] if facts["rows"] else [],
            "Exposures": [f"{facts['exposures']:,}, {facts['with_baseline']:,} of them with a baseline"],
            "Sittings": [str(facts["sittings"])],
            "Also used": [listed((Path(one["file"]).name for one in facts["companions"]), 1)],
            "Skipped": [f"{one['file']}: {one['reason']}" for one in facts["skipped"]],
            "Refused": [f"{one['file']}: {one['reason']}" for one in facts["refused"]],
            "Notes": facts["notes"],
        }
        shown = {title: part for title, part in lines.items() if any(part)}
        if not facts["rows"]:
            shown = {title: shown[title] for title in ("Skipped", "Refused") if title in shown}
        return "\n".join(f"{title + ':':<12}" + ("\n" + " " * 12).join(part) for title, part in shown.items())

    def save_settings(self, path: Path) -> Path:
        """Write the given settings and the chosen columns. In a folder, the file gets the usual name."""
        path = path / settings.FILE_NAME if path.is_dir() else path
        if path.suffix != ".toml":
            raise EnoseError(f"a settings file's name must end in .toml, unlike {path}")
        if path.exists():
            settings.load(path)  # a board file or a recipe must not be replaced
        files = self.files.recordings
        chosen = ReadSettings(
            label_column=_shared_column(files, "label"),
            time_column=_shared_column(files, "time"),
            channels=() if "usv" in self.found.channels else tuple(self.found.channels),
        )
        saved = files[0].settings.over(chosen)
        if saved.labels_file:
            saved = replace(saved, labels_file=os.path.relpath(saved.labels_file, path.parent))
        write_atomic(path, saved.as_toml().encode())
        return path


def describe(
    paths: Sequence[Path], given: ReadSettings, progress: folders.Progress | None = None
) -> Description:
    """Read the data as `train` would. A file that `train` would refuse is listed with the cause."""
    files = folders.read(paths, given, progress, keep_going=True)
    if not files.recordings:
        return Description(files, Dataset([], [], []))
    files.notes += filter(None, [labels.label_column_advice(files.recordings)])
    is_labelled = any(one.label or one.row_labels is not None for one in files.recordings)
    return Description(files, dataset.assemble(files.recordings, None, files.notes, is_labelled))


def _recording_facts(one: Recording) -> Table:
    return {
        "file": one.source,
        "rows": len(one.values),
        "period_ms": one.period_ms,
        "label": one.label if one.row_labels is None else None,
        "sitting": one.sitting,
    }


def _with_reasons(reasons: dict[Path, str]) -> list[Table]:
    return [{"file": str(path), "reason": reason} for path, reason in reasons.items()]


def _column_lines(columns: list[Table]) -> list[str]:
    """A wide table shows its first sensors, and every other column."""
    sensors = [one["name"] for one in columns if one["role"] == "sensor" and not one["reason"]]
    hidden = set(sensors[MAX_SHOWN // 4 :] if len(columns) > MAX_SHOWN else [])
    shown = [one for one in columns if one["name"] not in hidden]
    width = max((len(one["name"]) for one in shown), default=0)
    lines = [f"{one['name']:<{width}}  {one['role']:<8} {one['reason']}".rstrip() for one in shown]
    return [*lines, f"and {len(hidden):,} more sensors"] if hidden else lines


def _period(facts: Table) -> str:
    if not facts["period_ms"]:
        return "unknown, so it fits any rig"
    low, high = facts["period_range_ms"]
    spread = f", from {format_ms(low)} to {format_ms(high)}" if high > 1.2 * low else ""
    return format_ms(facts["period_ms"]) + spread


def _shared_column(files: list[Recording], role: str) -> str:
    """Return the one column that has this role in every file, or an empty string."""
    found = {tuple(having(one.columns, role)) for one in files}
    names = found.pop() if len(found) == 1 else ()
    return names[0] if len(names) == 1 else ""
