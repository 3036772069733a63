"""The barn paper's chain: low-pass, PCA, ICA, and a second low-pass."""

import warnings
from dataclasses import dataclass
from itertools import product

import numpy as np
from pydantic import Field, PositiveInt
from scipy import signal
from sklearn.decomposition import PCA, FastICA
from sklearn.exceptions import ConvergenceWarning

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.methods.barn import polarity, timing
from enose_host.methods.barn.smoothing import filled
from enose_host.tasks.curve import logs
from enose_host.tasks.curve.evaluation import multiple_correlation
from enose_host.tasks.curve.job import CurveJob
from enose_host.training.job import Draft
from enose_host.training.recipes import RecipeSettings

ICA_STARTS = 2


class Settings(RecipeSettings):
    direction: polarity.Direction
    order: int = Field(ge=1, le=8)
    cut_off: float = Field(gt=0, lt=0.5)
    components: int = Field(ge=2)
    ica_iterations: PositiveInt
    below_rhythm: float = Field(gt=0, le=1)


@dataclass(frozen=True)
class Unmixing:
    draft: Draft
    hours: Array  # of each joined row
    standard: Array  # the joined rows, standardised
    pca: PCA  # with every component
    cmc: dict[str, Array]  # of the kept components, by PCA and by ICA, with the odour first
    hindsight: Array  # the curve from zero-phase filters


def fit(recordings: list[Recording], settings: Settings, job: CurveJob) -> Draft:
    return unmix(recordings, settings, job).draft


def unmix(recordings: list[Recording], settings: Settings, job: CurveJob) -> Unmixing:
    if not job.climate_columns:
        raise EnoseError("paper-barn needs a climate column: name one with --climate, or use --recipe barn")
    log = logs.checked(recordings, job)
    pace = timing.settled_means_stage(log, 0) | {"settle_ms": 0}
    ticks = timing.series(log, pace)
    rows, clean = _joined(ticks)
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    gain = (spread > 1e-9 * np.abs(centre)) / np.where(spread > 0, spread, 1)
    standard = (rows - centre) * gain
    cut_offs = _cut_offs(log, settings, job)
    smooth = _causal(standard, settings.order, cut_offs[0])
    pca = PCA(svd_solver="full").fit(smooth)
    scores = pca.transform(smooth)[:, : settings.components]
    unmixing = _ica(scores, settings, job)
    cmc = multiple_correlation(scores @ unmixing, smooth[:, log.sensors :])
    matrix = pca.components_[: settings.components].T @ unmixing[:, [cmc.argmin(), cmc.argmax()]]
    signs = polarity.signs(
        log, timing.series(log, timing.settled_means_stage(log, timing.TICK_MS)), settings.direction, job
    )
    matrix *= _signs((smooth - pca.mean_) @ matrix, smooth, signs)
    stages = [
        logs.range_check_stage(log, np.ones(len(log.channels))),
        pace,
        {
            "kind": "unmix",
            "clean": clean,
            "centre": centre + pca.mean_ * spread,
            "matrix": gain[:, None] * matrix,
        },
        _lowpass_stage(settings.order, cut_offs, logs.row_ms(log, logs.samples(log))),
    ]
    found = {"PCA": multiple_correlation(scores, smooth[:, log.sensors :]), "ICA": np.sort(cmc)}
    draft = timing.finished(stages, log, ticks, {"cmc": {key: each.round(4) for key, each in found.items()}})
    hindsight = (standard - pca.mean_) @ matrix[:, 0]
    for cut_off in cut_offs:
        hindsight = signal.sosfiltfilt(
            _butter(settings.order, cut_off), hindsight, padtype="even", padlen=len(rows) - 1
        )
    return Unmixing(draft, ticks.hours, standard, pca, found, hindsight)


def _joined(ticks: timing.Series) -> tuple[Array, Array]:
    """The sample rows less their baselines, and the usual baseline."""
    rows = filled(ticks.hours, ticks.values)
    if ticks.baseline is None:
        return rows, np.zeros(ticks.sensors)
    clean = filled(ticks.hours, ticks.baseline[:, : ticks.sensors])
    rows[:, : ticks.sensors] -= clean
    return rows, clean.mean(axis=0)


def _cut_offs(log: Recording, settings: Settings, job: CurveJob) -> list[float]:
    """As shares of the joined rows' rate. Without a furnace there is no second filter."""
    if not job.interference_ms:
        return [settings.cut_off]
    row_ms = logs.row_ms(log, logs.samples(log))
    return [settings.cut_off, settings.below_rhythm * row_ms / job.interference_ms]


def _butter(order: int, cut_off: float) -> Array:
    return signal.butter(order, cut_off, fs=1, output="sos")


def _causal(rows: Array, order: int, cut_off: float) -> Array:
    """It starts settled on the first row."""
    return rows[0] + signal.sosfilt(_butter(order, cut_off), rows - rows[0], axis=0)


def _ica(scores: Array, settings: Settings, job: CurveJob) -> Array:
    """The unmixing matrix, from the first of a few starts that converges."""
    if scores.shape[1] < settings.components or scores[:, -1].std() < 1e-6 * scores[:, 0].std():
        raise EnoseError(f"ICA needs {settings.components} components, and these channels hold fewer")
    # The usual, parallel iteration can swing between two answers, where deflation settles.
    for algorithm, start in product(("parallel", "deflation"), range(ICA_STARTS)):
        ica = FastICA(
            algorithm=algorithm, max_iter=settings.ica_iterations, tol=1e-8, random_state=job.seed + start
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if ica.fit(scores).n_iter_ < settings.ica_iterations:
                return ica.components_.T
    raise EnoseError(
        f"ICA did not converge in {settings.ica_iterations} iterations from any start: the "
        "components may be too near Gaussian to separate. Use --recipe barn, or raise ica_iterations"
    )


def _signs(components: Array, smooth: Array, signs: Array) -> Array:
    """The odour rises with the sensors' response, and the climate with the column that it follows most."""
    follows = components[:, 1] @ smooth[:, len(signs) :]
    leanings = [components[:, 0] @ smooth[:, : len(signs)] @ signs, follows[np.abs(follows).argmax()]]
    return np.where(np.array(leanings) < 0, -1, 1)


def filter_sections(order: int, cut_off: float) -> list[list[float]]:
    """A Butterworth filter's second-order sections, in the firmware's state-variable form."""
    dampings = [*(-2 * signal.buttap(order)[1].real[: order // 2]), *[0] * (order % 2)]
    return [[np.tan(np.pi * cut_off), damping] for damping in dampings]


def _lowpass_stage(order: int, cut_offs: list[float], row_ms: float) -> Table:
    each = [np.array(filter_sections(order, cut_off)) for cut_off in cut_offs]
    delay_ms = round(row_ms / min(cut_offs))
    return {"kind": "lowpass", "odour": np.concatenate(each), "climate": each[0], "delay_ms": delay_ms}
