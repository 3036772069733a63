"""Small invented recordings, written as loggers and spreadsheets write them."""

import numpy as np

from enose_host import heater_profiles

LEVELS = {"mint": (410, 300, 150), "clove": (492, 270, 210)}
KIT_COLUMNS = [
    "sensor_index",
    "timestamp_since_poweron",
    "real_time_clock",
    "temperature",
    "resistance_gassensor",
]
KIT_COLUMNS += ["heater_profile_step_index", "label_tag", "error_code"]


def readings(label="mint", rows=12, seed=0):
    """Return (rows, 3) noisy values with one decimal."""
    return np.random.default_rng(seed).normal(LEVELS[label], 3, (rows, 3)).round(1)


def csv(header, *columns):
    """Return a table's text. Each of `columns` is one column, or a block of several."""
    blocks = [np.asarray(one, object).reshape(len(one), -1) for one in columns]
    rows = [",".join(map(str, row)) for row in np.hstack(blocks)]
    return "".join(line + "\n" for line in filter(None, [header, *rows]))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def kit(tags=(0, 0, 0), profiles=("standard", "standard")):
    """Return a Bosch kit's log. A resistance is 1000 * sensor + 100 * scan + step."""
    rows = [
        [sensor, 10_780 * scan + 1000 * step, 1_770_000_000 + 11 * scan + step, 25.5]
        + [1000 * sensor + 100 * scan + step, step, tag, 0]
        for scan, tag in enumerate(tags)
        for step in range(10)
        for sensor in range(len(profiles))
    ]
    steps = {"standard": heater_profiles.STANDARD, "hot": [[400, 7]] * 10}
    config = {
        "heaterProfiles": [
            {"id": name, "timeBase": 140, "temperatureTimeVectors": steps[name]} for name in steps
        ],
        "sensorConfigurations": [
            {"sensorIndex": n, "heaterProfile": name} for n, name in enumerate(profiles)
        ],
    }
    return {
        "configBody": config,
        "rawDataBody": {"dataColumns": [{"key": key} for key in KIT_COLUMNS], "dataBlock": rows},
    }
