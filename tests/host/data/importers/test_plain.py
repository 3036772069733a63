"""The short way through a flawless file gives what the careful way gives, with either parser."""

import random

import numpy as np
import pytest

from enose.errors import EnoseError
from enose_host.data.importers import plain
from enose_host.data.importers.text import Block
from enose_host.data.reader import read

LOG = [["time", "phase", "label", "a", "b"]] + [
    [f"2026-02-03T10:00:{n:02}.250Z", "sample" if n > 4 else "baseline", "green tea", f"{n}.5", f"{n * n}"]
    for n in range(20)
]
CELLS = ["", " ", "-", "1e3", "-200", "nan", "NA", "x", "Total", "id", "time", "1,2", "1\n", "2026-02-03"]


def text(rows):
    return "".join(",".join(row) + "\n" for row in rows)


def outcome(path):
    try:
        one = read(path)
    except EnoseError as error:
        return str(error)
    return [one.channels, one.values, one.time_s, one.phase, one.row_labels, one.notes, one.columns]


@pytest.mark.parametrize("bytes_read", [0, 1 << 30], ids=["numpy", "pyarrow"])
def test_the_short_way_changes_no_reading(tmp_path, monkeypatch, bytes_read):
    monkeypatch.setattr(plain, "_bytes_read", bytes_read)
    assert plain.read(Block(1, text(LOG).encode()))
    rng, path = random.Random(0), tmp_path / "log.csv"
    for _ in range(60):
        rows, column, start = [list(row) for row in LOG], rng.randrange(5), rng.randrange(len(LOG))
        for row in rows[start : start + rng.choice([1, 2, 99])]:
            row[column] = rng.choice(CELLS)
        path.write_text(text(rows))
        short = outcome(path)
        with monkeypatch.context() as careful:
            careful.setattr(plain, "read", lambda file: None)
            np.testing.assert_equal(short, outcome(path))
