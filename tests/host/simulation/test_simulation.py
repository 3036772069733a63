import numpy as np
import pytest
from pytest import approx

from enose.errors import EnoseError
from enose_host.simulation.air import Air
from enose_host.simulation.smells import SCHEDULE, mixture
from support.rigs import board, last_row, simulated, take

WET_BULB = board("""
buses.spi = { type = "spi" }
adcs.adc = { driver = "mcp3208", chip_select = 0 }
sensors.humidity = { driver = "psychrometer", wet = "wet_bulb" }
sensors.temperature = { driver = "ds600", input = 0 }
sensors.wet_bulb = { driver = "ds600", input = 1 }
""")


class Barn(Air):
    def climate(self, now_ms):
        return 54.0, 38.0, 985.0


@pytest.mark.parametrize("config", ["barn-pi", "barn-ims-pi", "pico-w", "pico2-w", "esp32-s3", WET_BULB])
def test_the_drivers_measure_the_simulated_climate(config):
    row = last_row(simulated(config, air=Barn()), 2)
    assert (row["temperature"], row["humidity"]) == (approx(54, abs=0.3), approx(38, abs=1))
    assert row.get("pressure", 985) == approx(985, abs=0.6)


def response(smell, day=0, name="barn-pi"):
    rig = simulated(name, day, Air(day, [smell]))
    found = take(rig, 71)
    return np.log([values[1:10] for values, phase, _ in found[30:]])


def test_gas_sensors_rise_with_a_lag_and_each_smell_keeps_its_pattern_on_another_day():
    def pattern(rows):
        change = rows[-1] - rows[20]
        return change / np.linalg.norm(change)

    wine = response("wine")
    share = (wine[21] - wine[20]) / (wine[-1] - wine[20])
    assert (wine[-1] < wine[20] - 0.1).all() and 0.5 < share.mean() < 0.99
    later = response("wine", day=1)
    assert abs(later[20] - wine[20]).mean() > 0.02
    distance = np.linalg.norm
    assert distance(pattern(later) - pattern(wine)) < distance(pattern(response("fish")) - pattern(wine)) / 2


def test_a_run_repeats_exactly():
    assert take(simulated("barn-ims-pi", 3), 5) == take(simulated("barn-ims-pi", 3), 5)


def test_any_label_has_a_smell_of_its_own():
    smells = {tuple(mixture(f"tea {number}")) for number in range(50)}
    assert len(smells) == 50 and mixture("Tea 1 ") == mixture("tea 1") and not any(mixture("air"))


@pytest.mark.parametrize("mode", ["cycle", "continuous"])
def test_the_smells_are_presented_in_turn(mode):
    cycle = {"mode": mode, "baseline_ms": 2000, "sample_ms": 5000, "purge_ms": 2000, "rest_ms": 0}
    config = simulated("ims-serial").config | {"cycle": cycle, "warmup_ms": 0}
    rig, seen = simulated(config), []
    while len(seen) < 5:
        smell = rig.hardware.air.smell
        take(rig, 1)
        seen += [smell] * rig.exposure_ended
    assert seen == [*SCHEDULE, SCHEDULE[0]]


@pytest.mark.parametrize(
    "part, fault, said", [("tgs", "open", "there are adc1"), ("adc1", "open", "missing")]
)
def test_an_unknown_part_or_fault_is_refused(part, fault, said):
    with pytest.raises(EnoseError, match=said):
        simulated("barn-pi").hardware.fail(part, fault)
