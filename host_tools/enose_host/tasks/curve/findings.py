"""Putting an odour curve's evaluation together, with the shipped curves beside the chosen ones."""

import numpy as np

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data.recording import Recording
from enose_host.tasks.curve import logs, notes, report
from enose_host.tasks.curve.evaluation import CurveFindings, CurveTrial, try_curve
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.interface import Findings
from enose_host.tasks.page import Section
from enose_host.training.recipes import Recipe, load
from enose_host.training.train import train
from enose_host.wording import aligned, counted

PEERS = ("barn", "paper-barn")  # the first gives the hindsight that all are scored against
COLUMNS = {
    "good": ("Good rows", ".1%"),
    "withheld": ("Withheld", ".1%"),
    "cmc": ("CMC with climate", ".2f"),
    "r_hindsight": ("r with hindsight", ".2f"),
    "r_curer": ("r with the curer", ".2f"),
}


def gather(training: list[Recording], test: list[Recording], chosen: list[Recipe], job: CurveJob) -> Findings:
    """It is an error if a chosen recipe fails. A peer that fails is only reported."""
    shown = test or training
    log = logs.joined(shown, job if test else job.quiet())
    problems = [] if test else ["These curves are of the training log. Give another cure with --test."]
    remarks = _remarks(shown, log, job, problems)
    trials: dict[str, CurveTrial] = {}
    found: dict[str, CurveFindings] = {}
    hindsight = None
    for recipe in chosen + _peers(chosen):
        try:
            model = train(training, recipe, job if recipe in chosen else job.quiet())
            trials[recipe.name] = trial = try_curve(model, training, log)
        except EnoseError as error:
            if recipe in chosen:
                raise
            problems.append(f"There is no curve from {recipe.name}: {error}")
            continue
        analyse = getattr(recipe.method, "analyse", None)
        found[recipe.name] = own = analyse([trial], recipe.settings, job) if analyse else CurveFindings(list)
        problems += own.problems
        if recipe.method_name == PEERS[0] and hindsight is None:
            hindsight = own.hindsight
    if failed := trials[chosen[0].name].failed:
        problems.append(f"Channels that failed at some time: {', '.join(failed)}.")
    methods = [{"name": name, **trial.scores(hindsight, remarks)} for name, trial in trials.items()]
    table = [["Recipe", *(title for title, _ in COLUMNS.values())], *map(_cells, methods)]
    facts = {key: value for own in reversed(found.values()) for key, value in own.facts.items()}
    facts |= {"recipe": chosen[0].name, "split": "test" if test else None, "methods": methods}
    facts["cure_notes"] = [note.as_json() for note in remarks]

    def sections() -> list[Section]:
        hindsights = {name: own.hindsight for name, own in found.items()}
        shared = report.sections(trials, hindsights, remarks, table, problems)
        return shared + [section for own in found.values() for section in own.sections()]

    text = "\n\n".join([aligned(table), *(own.text for own in found.values() if own.text), *problems])
    return Findings(sections, text, facts | {"cautions": problems}, "The odour of a cure")


def _remarks(shown: list[Recording], log: logs.Log, job: CurveJob, problems: list[str]) -> list[notes.Note]:
    """Return the notes and the stages of the log. A file of notes comes before the log's own columns."""
    found = notes.in_columns(log)
    if job.notes:
        start_s = min((float(np.nanmin(one.time_s)) for one in shown if one.time_s is not None), default=None)
        every = notes.read(job.notes, start_s)
        found = notes.within(every, np.asarray(log.time_s)[-1] / 3600)
        if not found:
            raise EnoseError(f"{job.notes} has no note from the time of {log.source}")
        if len(found) < len(every):
            problems.append(
                f"Left out {counted(len(every) - len(found), 'note')} from before or after this log."
            )
    if not any(note.stage for note in found):
        found += notes.in_labels(log)
    return sorted(found, key=lambda note: note.hours)


def _peers(chosen: list[Recipe]) -> list[Recipe]:
    """The shipped curves that were not chosen. They take the settings that they share with the first."""
    given = dict(chosen[0].settings)
    peers = [load(name) for name in PEERS if name not in {recipe.method_name for recipe in chosen}]
    return [peer.changed(**{key: given[key] for key, _ in peer.settings if key in given}) for peer in peers]


def _cells(scores: Table) -> list[str]:
    cells = ("-" if scores[key] is None else format(scores[key], form) for key, (_, form) in COLUMNS.items())
    return [scores["name"], *cells]
