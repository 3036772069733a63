"""One cure as it happens in the barn: the crop's smell, the furnace's smoke and the weather."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from enose_host.data.recording import Array

HOUR_S = 3600
STAGES = ("yellowing", "colour-fixing", "stem-drying")


@dataclass(frozen=True)
class Site:
    """What stays the same from one cure to the next."""

    feed_every_h: float
    smoke_peak: float  # of a usual feed of fuel, as a multiple of the mean odour; 0 without a furnace
    smoke_decay_h: float
    smoke_rise_h: float
    smoke_variety: float  # how much a feed's make-up differs from the last
    crop_variety: float  # how much the stages' smells differ, to the sensors
    moisture_link: float  # how closely the smell follows the barn's humidity
    day_swing_c: float
    odour_swing: float = 0  # how far the odour usually moves in two hours, as a share of itself
    smoke_tail: float = 0  # the share of each plume that lingers, and decays five times more slowly

    @staticmethod
    def draw(rng: np.random.Generator) -> "Site":
        ranges = [(3, 8), (1.5, 8), (0.25, 1.1), (0.02, 0.2), (0.05, 0.35), (0.05, 0.4), (0, 0.6), (3, 8)]
        return Site(*(rng.uniform(*between) for between in ranges))


@dataclass(frozen=True)
class Conditions:
    """What happens in and around the barn. Each array has one row for each time step."""

    stage: Array  # an index into STAGES
    crop: Array  # grassy, mellow, pungent and dry-leaf smells; their sum has a mean of 1
    smoke: Array  # three parts, in the same unit
    feeds_s: Array
    outdoor_c: Array
    outdoor_percent: Array
    barn_c: Array
    barn_percent: Array
    hpa: Array
    fault_gases: Array | None = None  # as each sensor feels them, in the crop's unit


def lag(values: Array, steps: float) -> Array:
    """A first-order lag with a time constant of `steps` rows, which starts settled."""
    keep = np.exp(-1 / steps)
    return values[0] + lfilter([1 - keep], [1, -keep], values - values[0], axis=0)


def wander(rng: np.random.Generator, time_h: Array, memory_h: float) -> Array:
    """A smooth random series with a deviation of about 1."""
    steps = memory_h / (time_h[1] - time_h[0])
    knots = np.arange(-40, len(time_h) / steps * 8 + 2)
    values = lag(lag(np.r_[0, rng.standard_normal(len(knots) - 1)], 8), 2) * 4.5
    return np.interp(np.arange(len(time_h)) / steps * 8, knots, values)


def cure(site: Site, time_s: Array, rng: np.random.Generator) -> Conditions:
    time_h, share = time_s / HOUR_S, time_s / time_s[-1]
    ends = rng.uniform(0.28, 0.45), rng.uniform(0.62, 0.78)
    marks = [0, ends[0] * 0.8, ends[0], ends[1], (ends[1] + 1) / 2, 1]
    barn_c = np.interp(share, marks, [34, 38, 42, 54, 66, 68]) + 0.6 * wander(rng, time_h, 2)
    dampness = np.interp(share, marks, np.array([92, 85, 72, 36, 22, 18]) + rng.normal(0, 3, 6))
    dampness += rng.uniform(1, 5) * wander(rng, time_h, 8)
    venting = rng.uniform(0.5, 3) * wander(rng, time_h, 1)
    crop = _crop(share, time_h, ends, rng) * (dampness.clip(5)[:, None] / 55) ** site.moisture_link
    smoke, feeds_h = _smoke(site, time_h, rng)
    day = np.sin(2 * np.pi * (time_h / 24 + rng.random())) * (1 + 0.25 * wander(rng, time_h, 24))
    outdoor_c = rng.uniform(18, 28) + site.day_swing_c * day + 2 * wander(rng, time_h, 30)
    outdoor_percent = rng.uniform(50, 75) - 2.5 * site.day_swing_c * day + 7 * wander(rng, time_h, 16)
    if site.odour_swing:
        crop *= np.exp(site.odour_swing * wander(rng.spawn(1)[0], time_h, 2))[:, None]
    return Conditions(
        stage=np.searchsorted(ends, share),
        crop=crop / crop.sum(axis=1).mean(),
        smoke=smoke,
        feeds_s=feeds_h * HOUR_S,
        outdoor_c=outdoor_c + 0.4 * wander(rng, time_h, 1),
        outdoor_percent=outdoor_percent.clip(15, 99),
        barn_c=barn_c,
        barn_percent=(dampness + venting).clip(5, 99),
        hpa=rng.uniform(960, 1015) + 4 * wander(rng, time_h, 40) + 0.8 * np.sin(2 * np.pi * time_h / 12),
    )


def _crop(share: Array, time_h: Array, ends: tuple[float, float], rng: np.random.Generator) -> Array:
    def bump(centre: float, narrowest: float, widest: float) -> Array:
        return np.exp(-0.5 * ((share - centre - rng.normal(0, 0.04)) / rng.uniform(narrowest, widest)) ** 2)

    parts = [
        rng.uniform(0.3, 1.1) * np.exp(-share / rng.uniform(0.08, 0.25)),
        rng.uniform(0.6, 1.5) * bump(ends[0], 0.05, 0.13),
        rng.uniform(0.4, 1.4) * bump(ends[1] + 0.03, 0.035, 0.09),
        rng.uniform(0.08, 0.3) + rng.uniform(0.2, 1.2) / (1 + np.exp((0.93 - share) / 0.03)),
    ]
    return np.column_stack(parts) * np.exp(rng.uniform(0.02, 0.1) * wander(rng, time_h, 5))[:, None]


def _smoke(site: Site, time_h: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the smoke and the times of the feeds. The wind varies each feed's strength and length."""
    gaps = site.feed_every_h * rng.lognormal(0, rng.uniform(0.1, 0.35), int(time_h[-1]) + 9)
    feeds_h = np.cumsum(gaps) - site.feed_every_h * (1 + rng.random())
    feeds_h = feeds_h[feeds_h < time_h[-1]]
    smoke = np.zeros((len(time_h), 3))
    lasts_h = 16 * site.smoke_decay_h * (5 if site.smoke_tail else 1)
    for feed_h in feeds_h:
        rows = slice(*np.searchsorted(time_h, [feed_h, feed_h + lasts_h]))
        since_h = time_h[rows] - feed_h
        decay_h = site.smoke_decay_h * rng.lognormal(0, 0.2)
        left = (1 - site.smoke_tail) * np.exp(-since_h / decay_h)
        left += site.smoke_tail * np.exp(-since_h / decay_h / 5)
        plume = -np.expm1(-since_h / site.smoke_rise_h) * left
        smoke[rows] += np.outer(plume, rng.lognormal(0, 0.5) * rng.lognormal(0, site.smoke_variety, 3) / 3)
    gusts = np.exp(0.1 * wander(rng, time_h, 0.3))
    return 1.4 * site.smoke_peak * smoke * gusts[:, None], feeds_h[feeds_h >= 0]
