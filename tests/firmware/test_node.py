import pytest

from enose.model.exposure_runner import ExposureRunner
from enose_host import shipped
from enose_host.simulation.clock import SteppedClock
from support.nodes import Bench

DAY_S = 86_400


class LateClock(SteppedClock):
    trusted = False

    def unix_ms(self):
        return super().unix_ms() if self.trusted else None


def test_readings_flow_in_warm_up_and_with_no_model(tmp_path):
    bench = Bench(tmp_path).run(15)
    readings = bench.heard("reading")
    assert [reading["seq"] for reading in readings] == list(range(14))
    assert (readings[0]["phase"], readings[-1]["phase"]) == ("warmup", "baseline")
    assert bench.heard("status")[0]["model"] is None


def test_one_count_runs_over_readings_and_results(tmp_path, models):
    bench = Bench(tmp_path, model=models[0]).run(400)
    assert [record["seq"] for record in bench.heard("reading", "result")] == list(
        range(bench.node.journal.seq)
    )
    assert [result["label"] for result in bench.heard("result") if result["final"]] == ["coffee", "lemon"]
    assert {result["model"] for result in bench.heard("result")} == {bench.heard("status")[0]["model"]}


def test_no_verdict_comes_from_a_failed_sensor_and_health_names_it(tmp_path, models):
    bench = Bench(tmp_path, model=models[0])
    bench.node.source.hardware.fail("ims", "silent")
    bench.run(200)
    assert len(bench.heard("reading")) == 199 and not bench.heard("result")
    assert len(bench.heard("health")[-1]["faults"]) == 14 and len(bench.said) == 1


def test_an_outage_arrives_whole_and_dated_though_the_clock_was_set_late(tmp_path):
    first = Bench(tmp_path, "barn-pi", clock=LateClock())
    first.wire.online = False
    first.run(DAY_S // 24).clock.trusted = True
    first.run(600)  # and the power is cut
    second = Bench(tmp_path, "barn-pi", clock=LateClock()).run(60)
    old = [reading for reading in second.heard("reading") if reading["boot"] == first.node.journal.boot]
    assert [reading["seq"] for reading in old] == list(range(140))
    assert {reading["time"] - reading["uptime_ms"] for reading in old} == {first.clock.start_unix_ms}
    assert second.heard("reading")[-1]["time"] is None


def test_a_clock_jump_moves_the_dates_and_not_the_cycle(tmp_path):
    steady, jumpy = Bench(tmp_path / "a").run(300), Bench(tmp_path / "b").run(50)
    jumpy.clock.start_unix_ms -= 10**8
    rows = [[(r["uptime_ms"], r["phase"]) for r in b.heard("reading")] for b in (steady, jumpy.run(250))]
    assert rows[0] == rows[1]
    before, *_, after = (reading["time"] - reading["uptime_ms"] for reading in jumpy.heard("reading"))
    assert before - after == 10**8


def test_status_and_health_go_ahead_of_a_backlog_and_sampling_goes_on(tmp_path):
    bench = Bench(tmp_path)
    bench.wire.online, bench.wire.connected = False, True
    bench.run(6000).wire.online = True
    bench.run(4)
    assert [kind for kind, _ in bench.wire.messages[:3]] == ["status", "health", "reading"]
    assert bench.heard("health")[0]["backlog"] >= 5999
    assert [reading["uptime_ms"] for reading in bench.heard("reading")] == list(range(1000, 6_004_000, 1000))
    assert bench.said == ["no connection to the broker"]


def test_three_crashes_bring_safe_mode_which_samples_and_takes_commands(tmp_path, models):
    for _ in range(2):
        assert Bench(tmp_path, model=models[0], cause="watchdog").node.inference.running
    crashing = Bench(tmp_path, model=models[0])
    crashing.node.source.poll = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        crashing.node.run()
    safe = Bench(tmp_path, model=models[0]).run(200)
    health = safe.heard("health")[-1]
    assert health["safe_mode"] and health["reset_cause"].startswith("crash: ZeroDivisionError")
    assert safe.heard("reading") and not safe.heard("result")
    assert safe.ask("restart")["ok"] and safe.node.run() == "restart"
    after = Bench(tmp_path, model=models[0], cause="watchdog").run(200)  # as a Pico reports its own reset
    assert after.heard("result") and after.heard("health")[-1]["reset_cause"] == "restart"


def test_power_cuts_are_not_crashes_and_an_hour_forgives_those_that_were(tmp_path):
    for cause in ["power"] * 5 + ["watchdog"] * 2:
        bench = Bench(tmp_path, "barn-pi", cause=cause)
    assert not bench.node.crashes.safe_mode
    bench.run(3700)
    assert not Bench(tmp_path, "barn-pi", cause="watchdog").node.crashes.safe_mode


def test_a_model_that_keeps_failing_is_set_aside(tmp_path, models, monkeypatch):
    bench = Bench(tmp_path, model=models[0])
    monkeypatch.setattr(ExposureRunner, "push", lambda *_: [][0])
    bench.run(20)
    assert len(bench.heard("reading")) == 19 and bench.heard("status")[-1]["model"] is None
    assert bench.said[-1] == "the model is set aside: IndexError: list index out of range"


def test_a_model_for_another_rig_is_never_run(tmp_path, models):
    bench = Bench(tmp_path, "barn-pi", model=models[0]).run(60)
    assert "lacks the channels" in bench.heard("health")[-1]["problems"][0] and bench.heard("reading")


def test_the_watchdog_starves_when_the_source_makes_no_progress(tmp_path):
    bench, fed = Bench(tmp_path), []
    bench.port.feed = lambda: fed.append(bench.clock.uptime_ms())
    source = bench.run(100).node.source
    source.poll, source.wait_ms = lambda: None, lambda: 0
    for _ in range(100):
        bench.node.step()
        bench.clock.sleep_ms(1000)
    assert 120_000 < fed[-1] <= 130_000


def test_a_crash_switches_the_pump_off(tmp_path):
    bench = Bench(tmp_path, "barn-pi").run(5)
    chamber = bench.node.source.hardware.chamber
    assert chamber.pump
    bench.node.journal.reading = None
    with pytest.raises(TypeError):
        bench.node.run()
    assert not chamber.pump


@pytest.mark.parametrize(("hours_off", "resumes"), [(1, True), (240, False)])
def test_a_curve_resumes_after_a_short_stop_and_starts_afresh_after_a_long_one(tmp_path, hours_off, resumes):
    model = shipped.find("model", "demo-barn")

    def odours(folder, start_h):
        bench = Bench(
            folder, "barn-pi", model, clock=SteppedClock(start_unix_ms=10**12 + start_h * 3_600_000)
        )
        bench.run(3 * 3600).node.close()
        return [result["odour"] for result in bench.heard("result")]

    first = odours(tmp_path, 0)
    assert any(first) and (odours(tmp_path, 3 + hours_off) != first) == resumes
