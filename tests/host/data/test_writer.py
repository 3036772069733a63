import resource
import signal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose_host.data import dataset
from enose_host.data.reader import read
from enose_host.data.writer import DAY_MS, RotatingLog, Writer, check_label, file_stem
from support.rigs import simulated, take

START_MS = 1_800_000_000_000 // DAY_MS * DAY_MS
HOUR_MS = 3_600_000
VALUES = st.none() | st.floats(-1e9, 1e9).filter(lambda value: abs(value) > 1e-9)


@given(
    st.lists(st.tuples(VALUES, VALUES), max_size=8),
    st.sampled_from(["lemon", 'tea, "green"', "café; crème", "007", "a/../b", "none"]),
)
def test_what_is_written_reads_back_without_closing(tmp_path_factory, rows, label):
    folder, rows = tmp_path_factory.mktemp("out"), [(1.5, 2.5), *rows, (3, 4), (5, 6), (7, 8)]
    writer = Writer(folder, file_stem(label), ["a", "b"], START_MS)
    for index, row in enumerate(rows):
        writer.write(row, "sample", START_MS + 250 * index, label)
    found = read(writer.path)
    writer.close()
    np.testing.assert_allclose(found.select(["a", "b"]).values, np.array(rows, float), rtol=1e-6)
    assert (found.period_ms, found.exposures()[0].label, writer.path.parent) == (250, label, folder)


@pytest.mark.parametrize("label", ["", "=1+1", "@x", "-x", "a\nb", "x" * 61, ".."])
def test_an_unsafe_label_is_refused(label):
    with pytest.raises(EnoseError, match="label"):
        check_label(label)


def test_a_file_is_never_overwritten(tmp_path):
    for value in (1, 2):
        writer = Writer(tmp_path, "x", ["a"], START_MS)
        writer.write([value], "sample", START_MS)
        writer.close()
    assert sorted(read(path).values[0, 0] for path in tmp_path.iterdir()) == [1, 2]


def test_a_full_disk_leaves_whole_rows_and_writing_goes_on_after(tmp_path):
    writer = Writer(tmp_path, "x", ["a"], START_MS)
    writer.write([111111], "sample", START_MS)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (writer.size + 36, limits[1]))
    try:
        with pytest.raises(OSError, match="x-2027"):
            writer.write([222222], "sample", START_MS + 1000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    writer.write([333333], "sample", START_MS + 2000)
    writer.close()
    assert read(writer.path).values[:, 0].tolist() == [111111, 333333]


def test_a_log_rotates_between_cycles_and_is_read_as_it_is(tmp_path):
    rig = simulated("barn-pi")
    log, start_ms = RotatingLog(tmp_path, rig.channels, DAY_MS), START_MS - 80 * 60_000
    for values, phase, uptime_ms in take(rig, 21 + 3 * 120):
        log.write(values, phase, uptime_ms, start_ms + uptime_ms, "wine")
    log.close()
    assert [len(read(path).exposures()) for path in sorted(tmp_path.iterdir())] == [2, 1]
    found = dataset.load([tmp_path])
    assert list(found.channels) == rig.channels[1:10]
    assert [(len(r.baseline), len(r.exposure), r.period_ms) for r in found.selected()] == [
        (30, 20, 30_000)
    ] * 3


def test_only_the_logs_own_old_files_are_removed(tmp_path):
    (tmp_path / "log-mine.csv").write_text("keep")
    log = RotatingLog(tmp_path, ["a"], 2 * DAY_MS)
    for hour in range(6 * 24):
        log.write([hour], "rest", hour * HOUR_MS, START_MS + hour * HOUR_MS)
    log.close()
    assert [read(path).values[0, 0] for path in sorted(tmp_path.glob("log-2*"))] == [72, 96, 120]
    assert (tmp_path / "log-mine.csv").exists()


def test_a_clock_that_leaps_ahead_removes_no_log_that_is_to_be_kept(tmp_path):
    log = RotatingLog(tmp_path, ["a"], 7 * DAY_MS)
    for hour in range(7 * 24):
        leap_ms = 3650 * DAY_MS if hour == 160 else 0
        log.write([hour], "rest", hour * HOUR_MS, START_MS + hour * HOUR_MS + leap_ms)
    log.close()
    assert sum(len(read(path).values) for path in tmp_path.iterdir()) == 7 * 24


def test_a_simulated_log_is_named_so_and_prunes_only_its_own_kind(tmp_path):
    for simulate in (False, True):
        log = RotatingLog(tmp_path, ["a"], DAY_MS, simulate)
        for day in range(9 if simulate else 2):
            log.write([day], "rest", day * DAY_MS, START_MS + day * DAY_MS)
        log.close()
    kept = [(path.name[:-21], read(path).values[0, 0]) for path in sorted(tmp_path.iterdir())]
    assert kept == [("log", 0), ("log", 1), ("log-simulated", 7), ("log-simulated", 8)]


def test_rows_keep_their_spacing_until_the_clock_is_set_and_then_start_a_new_file(tmp_path):
    log = RotatingLog(tmp_path, ["a"], 10_000 * DAY_MS)
    for second, unix_ms in enumerate([None] * 3 + [4_000_000_000_000, 4_000_000_001_040, 4_000_000_001_990]):
        log.write([second], "sample", second * 1000, unix_ms)
    log.close()
    before, after = (read(path) for path in sorted(tmp_path.iterdir()))
    assert np.diff(before.time_s) == pytest.approx([1, 1]) and after.time_s.tolist() == [
        4e9,
        4e9 + 1,
        4e9 + 2,
    ]
