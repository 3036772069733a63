from itertools import groupby
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from enose.errors import EnoseError
from enose_host.simulation.recordings import rows
from support.rigs import board, last_row, simulated, take

CYCLE = {"mode": "cycle", "baseline_ms": 3000, "sample_ms": 2000, "purge_ms": 4000, "rest_ms": 5000}
THERMOMETER = board('[buses]\ni2c = { type = "i2c" }\n[sensors]\nair = { driver = "sht4x" }')


def small(warmup_ms=0, **cycle):
    return simulated(THERMOMETER, warmup_ms=warmup_ms, cycle=CYCLE | cycle)


def phases(rig, count):
    return "".join(phase[0] for _, phase, _ in take(rig, count))


def outputs(rig):
    return rig.hardware.chamber.valve, rig.hardware.chamber.pump


def test_a_barn_cycle_has_the_papers_rows_and_outputs():
    rig = simulated("barn-pi")
    seen, during = [], outputs(rig)
    for _ in range(21 + 120 + 1):
        seen.append((take(rig, 1)[0][1], *during))
        during = outputs(rig)
    assert [(*key, len(list(run))) for key, run in groupby(seen)] == [
        ("warmup", False, True, 21),
        ("baseline", False, True, 30),
        ("sample", True, True, 20),
        ("purge", False, True, 30),
        ("rest", False, False, 40),
        ("baseline", False, True, 1),
    ]


def test_late_wake_ups_do_not_add_up_over_a_week():
    hour = {"baseline_ms": 900_000, "sample_ms": 600_000, "purge_ms": 900_000, "rest_ms": 1_200_000}
    sensors = [THERMOMETER["sensors"][0] | {"every_ms": 30_000}]
    rig = simulated(THERMOMETER, period_ms=30_000, cycle=CYCLE | hour, sensors=sensors)
    chance, ends = Random(0), []
    while len(ends) < 168:
        rig.clock.sleep_ms(rig.wait_ms() + chance.choice([0, 7, 900, 45_000]))
        row = rig.poll()
        if rig.exposure_ended:
            ends.append(row[2])
    assert {end - 1_500_000 - hours * 3_600_000 for hours, end in enumerate(ends)} == {0, 30_000}


def test_a_long_stall_skips_no_phase_and_makes_up_no_rows():
    rig = small()
    assert phases(rig, 4) == "bbbs"
    rig.clock.sleep_ms(3_600_000)
    assert [(phase[0], ms // 1000) for _, phase, ms in take(rig, 2)] == [("s", 3604), ("p", 3605)]
    assert phases(rig, 4) == "pppr"


@pytest.mark.parametrize(
    "settings, expected",
    [
        ({"warmup_ms": 2000}, "wwbbbsspppprrrrrb"),
        ({"rest_ms": 0}, "bbbssppppbbbss"),
        ({"baseline_ms": 0, "purge_ms": 0}, "ssrrrrrssr"),
        ({"mode": "continuous", "warmup_ms": 1000}, "wssssss"),
        ({"mode": "request"}, "r" * 20),
    ],
)
def test_modes(settings, expected):
    assert phases(small(**settings), len(expected)) == expected


@pytest.mark.parametrize("mode, ends_s", [("cycle", [5, 19]), ("continuous", list(range(2, 21, 2)))])
def test_the_last_row_of_each_exposure_is_flagged(mode, ends_s):
    rig = small(mode=mode)
    assert [s for s in range(1, 21) if take(rig, 1) and rig.exposure_ended] == ends_s


@pytest.mark.parametrize(
    "settings, before, after",
    [
        ({"mode": "request"}, "rr", "rbbbsspppprrrrrrrr"),
        ({"mode": "request", "warmup_ms": 3000}, "w", "wwbbbsspppprrrrrrr"),
        ({}, "bbbsspppprr", "rbbbss"),
        ({}, "bbbs", "sppppbbbsspppprr"),
        ({}, "b", "bbsspppprrrrr"),
    ],
)
def test_a_sniff_starts_as_soon_as_the_chamber_is_clean(settings, before, after):
    rig = small(**settings)
    assert phases(rig, len(before)) == before
    rig.sniff()
    assert phases(rig, len(after)) == after


def test_a_pause_is_safe_at_once_and_the_chamber_is_purged_before_the_next_baseline():
    rig = small()
    assert phases(rig, 4) == "bbbs" and outputs(rig) == (True, True)
    rig.pause()
    assert outputs(rig) == (False, False) and phases(rig, 20) == "r" * 20
    with pytest.raises(EnoseError, match="paused"):
        rig.sniff()
    rig.resume()
    assert phases(rig, 14) == "rpppprrrrrbbbs"


def test_a_pause_does_not_cut_the_warm_up_short():
    rig = small(warmup_ms=4000)
    rig.pause()
    assert phases(rig, 1) == "w" and outputs(rig) == (False, False)
    rig.resume()
    assert phases(rig, 4) == "wwwb"


def test_a_new_cycle_starts_with_the_next_phase():
    rig = small()
    assert phases(rig, 1) == "b"
    rig.set_cycle({"baseline_ms": 1000, "sample_ms": 3000, "rest_ms": 3_600_000})
    assert phases(rig, 11) == "bbssspppprr"
    rig.set_cycle({"rest_ms": 3000})
    assert phases(rig, 3) == "rbs"


@pytest.mark.parametrize(
    "change", [{"mode": "fast"}, {"sample_ms": 0}, {"purge_ms": -1}, {"rest_ms": "5"}, {"nap_ms": 1000}, []]
)
def test_a_bad_cycle_changes_nothing(change):
    rig = small()
    with pytest.raises(EnoseError, match="cycle"):
        rig.set_cycle(change)
    assert rig.cycle.settings == CYCLE


@given(
    st.lists(st.sampled_from(["row"] * 6 + ["pause", "resume", "sniff", "request", "cycle"]), max_size=150)
)
def test_whatever_is_asked_an_exposure_follows_a_full_baseline_in_a_purged_chamber(steps):
    rig, seen = small(), ""
    for step in steps:
        if step == "row":
            seen += phases(rig, 1)
        elif step in ("request", "cycle"):
            rig.set_cycle({"mode": step})
        elif step != "sniff" or not rig.cycle.paused:
            getattr(rig, step)()
        assert outputs(rig) == (rig.phase == "sample", rig.phase != "rest")
    for earlier in seen.replace("bs", "b|s").split("|")[:-1]:
        assert earlier.endswith("bbb") and ("s" not in earlier or "pppp" in earlier)
    assert "rs" not in seen and "ps" not in seen


def test_closing_leaves_the_outputs_safe():
    rig = small(mode="continuous")
    assert outputs(rig) == (True, True)
    rig.close()
    assert outputs(rig) == (False, False)


def test_a_faster_source_is_averaged_into_the_row():
    rig = simulated("barn-ims-pi")
    twin = rig.hardware.sensors["ims"]
    twin.measure = lambda: dict.fromkeys(twin.spec["channels"], str(rig.clock.uptime_ms() // 1000))
    row = last_row(rig, 3)
    assert row["IMS_abs1"] == approx(sum(range(34, 64)) / 30) and row["tgs822"] > 0


def test_a_slower_source_holds_its_value_between_readings():
    rig = simulated(THERMOMETER, sensors=[THERMOMETER["sensors"][0] | {"every_ms": 5000}])
    humidities = (values[1] for values, _, _ in rows(rig))
    assert [len(list(run)) for _, run in groupby(next(humidities) for _ in range(15))] == [5, 5, 5]
