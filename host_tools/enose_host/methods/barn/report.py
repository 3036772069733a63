"""What `barn` adds to an evaluation: its curve in hindsight, and the smoke that it found."""

import numpy as np

from enose.model.chain import Chain
from enose_host.data.prediction import elapsed_ms, rows
from enose_host.data.recording import Array
from enose_host.durations import HOUR_MS
from enose_host.methods.barn import smoothing
from enose_host.tasks import page
from enose_host.tasks.curve.evaluation import CurveFindings, CurveTrial
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.curve.logs import FEWEST_ROWS, steps_ms
from enose_host.tasks.page import Section
from enose_host.tasks.plots import GREY, ORANGE, Plot


def analyse(trials: list[CurveTrial], settings: object, job: CurveJob) -> CurveFindings:
    [trial] = trials
    edges = np.flatnonzero(np.diff(np.r_[False, trial.smoke, False]))
    spells = list(zip(trial.hours[edges[::2]], trial.hours[edges[1::2] - 1], strict=True))
    found = CurveFindings(lambda: [_smoke(trial, spells, job)])
    if job.interference_ms:  # without smoke to filter out, the live curve has no delay
        found.text, found.facts = f"Spells of smoke: {len(spells)}", {"smoke_spells": len(spells)}
        found.hindsight = _hindsight(trial, job.interference_ms / HOUR_MS)
    return found


def _hindsight(trial: CurveTrial, rhythm_h: float) -> Array | None:
    """The floor under the level that the smoke filter is given."""
    chain, [log], seen = Chain(trial.model.stages[:-1]), trial.test, []
    for (values, phase, at_ms), step_ms in zip(
        rows(log, elapsed_ms(log, 0)), steps_ms(log).tolist(), strict=True
    ):
        curve = chain.step((values, phase, step_ms))
        if curve and not curve.between_ticks:
            seen.append((at_ms / HOUR_MS, curve.odour))
    if len(seen) < FEWEST_ROWS:
        return None
    hours, level = np.transpose(seen)
    return np.interp(trial.hours, hours, smoothing.floor(hours, level, rhythm_h))


def _smoke(trial: CurveTrial, spells: list[tuple[float, float]], job: CurveJob) -> Section:
    plot = Plot(9, 2.6)
    [axes] = plot.panels
    for start_h, end_h in spells:
        axes.axvspan(start_h, end_h, color=GREY, alpha=0.35, linewidth=1)
    axes.plot(trial.hours, trial.climate, color=ORANGE, linewidth=1)
    axes.set(xlabel="hours", ylabel="climate, in odour units", xlim=(0, trial.hours[-1]))
    words = "The line is what barn took out for the climate. "
    if job.interference_ms:
        words += f"Grey bands are the {len(spells)} spells of smoke."
    else:
        words += "Without --interference-every, no peak counts as smoke."
    if len(spells) > 1:
        words += f" They came every {np.median(np.diff(spells, axis=0)[:, 0]):.1f} hours, as a median."
    times = [[number, f"{start:.1f}", f"{end:.1f}"] for number, (start, end) in enumerate(spells, 1)]
    table = page.table(["Spell", "From hour", "To hour"], times) if spells else ""
    picture = page.picture(plot, "Spells of smoke, and the climate's part")
    return Section("Smoke and weather", [picture, page.text(words), table])
