"""Small made-up recordings with known answers."""

import numpy as np

from enose_host.data.recording import Recording

CHANNELS = ("s1", "s2", "s3", "s4")
PATTERNS = {"lemon": (3, 1, 0.2, 1), "mint": (0.5, 3, 1, 0.2), "smoke": (1, 0.3, 3, 2)}


def exposure(label, rng, rows=80, baseline=0, sitting="day", offset=0.0):
    """A first-order response on a level that differs from one recording to the next."""
    rise = np.concatenate([np.zeros(baseline), 1 - np.exp(-np.arange(1, rows + 1) / 4)])
    values = 10 + offset + rng.normal(0, 0.1, 4) + np.outer(rise, PATTERNS[label]) * rng.uniform(0.9, 1.1)
    values += rng.normal(0, 0.03, values.shape)
    phase = np.array(["baseline"] * baseline + ["sample"] * rows) if baseline else None
    return Recording(f"{label}-{rng.integers(1e9)}", CHANNELS, values, label, sitting, phase=phase)


def exposures(each=4, seed=0, **options):
    rng = np.random.default_rng(seed)
    return [exposure(label, rng, **options) for label in PATTERNS for _ in range(each)]


def save(recordings, folder, period_s=None):
    """As FOLDER/LABEL/N.csv; returns the paths."""
    paths = []
    for number, one in enumerate(recordings):
        columns = dict(zip(one.channels, one.values.T.round(5), strict=True))
        if one.phase is not None:
            columns["phase"] = one.phase
        if period_s:
            columns["time"] = np.arange(len(one.values)) * period_s
        paths.append(folder / one.label / f"{number}.csv")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        rows = [columns, *zip(*columns.values(), strict=True)]
        paths[-1].write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return paths
