import numpy as np

from enose_host import boards
from enose_host.data.reader import read
from enose_host.simulation.cure import BARN_PI, simulate
from support.cures import correlation


def test_a_cure_is_a_week_of_three_stages_on_the_shipped_board(tmp_path):
    cure = simulate(**BARN_PI)
    log = read(cure.write(tmp_path / "cure.csv"))
    on_board = {name for sensor in boards.load("barn-pi")["sensors"] for name in sensor["channels"]}
    assert set(log.channels) <= on_board and len(log.channels) == 12
    assert (len(log.values), log.period_ms, np.sum(log.phase == "sample")) == (20160, 30_000, 3360)
    assert list(dict.fromkeys(cure.stage)) == ["yellowing", "colour-fixing", "stem-drying"]
    np.testing.assert_allclose(log.values, cure.log.values, rtol=1e-5)


def test_a_seed_fixes_the_rig_and_another_the_cure():
    first, again, later, other = simulate(3), simulate(3), simulate(3, 1), simulate(4)
    assert np.array_equal(first.log.values, again.log.values)
    assert first.settings == later.settings != other.settings
    assert not np.allclose(first.odour, later.odour, atol=0.2)


def test_rigs_vary_and_no_raw_sensor_gives_the_odour_away():
    cures = [simulate(rig, period_s=120) for rig in range(16)]
    for key, kinds in (("layout", 3), ("unit", 2), ("law", 3)):
        assert len({cure.settings[key] for cure in cures}) == kinds
    raw = []
    for cure in cures:
        sample = slice(None) if cure.log.phase is None else cure.log.phase == "sample"
        raw.append(abs(correlation(cure.log.values[sample, 0], cure.odour[sample])))
        assert cure.smoke.min() >= 0 and cure.smoke.max() > cure.odour.max()
        assert np.diff(cure.feeds_s).std() > 0.05 * np.diff(cure.feeds_s).mean()
    assert np.mean(raw) < 0.65
