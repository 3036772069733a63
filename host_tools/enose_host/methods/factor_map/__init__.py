"""Abstract odour factor maps, compared by posterior odds. See docs/methods/factor-map.md."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from enose_host.data.recording import Recording
from enose_host.methods.factor_map.fitting import fit_maps
from enose_host.methods.factor_map.settings import Settings
from enose_host.training.job import Draft, Job

if TYPE_CHECKING:
    from enose_host.tasks.page import Section

MIN_CLASSES = 1  # "is this batch the same as the reference?"
MIN_NUMBERED = 3


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    return fit_maps(_numbered_as_one(recordings, job), settings, job).draft()


def _numbered_as_one(recordings: list[Recording], job: Job) -> list[Recording]:
    """One folder of run1.csv, run2.csv and so on holds repeats of a reference, and not a class a file."""
    paths = [Path(one.source).absolute() for one in recordings]
    patterns = {(path.parent, re.sub(r"\d+", "", path.name)) for path in paths}
    by_name = all(one.label == path.stem for one, path in zip(recordings, paths, strict=True))
    if len(set(paths)) < MIN_NUMBERED or len(patterns) > 1 or not by_name:
        return recordings
    label = paths[0].parent.resolve().name
    job.say(
        f"the files' names differ only in number, so they count as repeats of one reference, '{label}'. "
        "If they are different smells, give each its own folder"
    )
    return [replace(one, label=label) for one in recordings]


def fold_sections(
    folds: list[tuple[list[Recording], list[Recording]]], settings: Settings, job: Job
) -> "list[Section]":
    from enose_host.methods.factor_map import report  # training need not load matplotlib

    return report.sections(folds, settings, job)
