"""A scan's whole way: the simulated instrument, `enose run dms-pi`, Mosquitto, the monitor and its page."""

from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from enose.sensors.dispersion import SUMMARY_UNITS
from enose_host import boards
from enose_host.monitor.service import Monitor
from enose_host.remote.client import Remote
from enose_host.simulation import dispersion
from support import enose, program, scans, wait_for
from support.nodes import Bench, running


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dms")
    labels = [word for label in scans.LABELS for word in ("--label", label)]
    enose("record", "dms-pi", "--simulate", *labels, "--count", 1, "-o", folder / "day")
    enose("train", folder / "day", "--recipe", "dms-knn", "-o", folder / "m.enose")
    return folder / "m.enose"


def test_scans_reach_the_broker_and_show_on_the_monitor(model, broker, tmp_path):
    heard = broker.listen("enose/#")
    options = ["--model", model, "--broker", broker.url, "--state", tmp_path / "state", "--speed", 200]
    with Monitor(broker.url, tmp_path / "monitor.db") as monitor, sync_playwright() as playwright:
        assert monitor.wait_subscribed(60)
        with running(tmp_path, "dms-pi", "--simulate", *options) as node:
            wait_for(lambda: len(heard.payloads("result")) >= 3, 120, "three scans")
            assert heard.payloads("status")[0]["period_ms"] is None
            with closing(Remote(boards.load("dms-pi", {"mqtt.broker": broker.url}))) as doctor:
                doctor.find_node()
            node.terminate()
            node.wait()
        wait_for(lambda: heard.payloads("status")[-1]["state"] == "offline")
        results, readings = heard.payloads("result"), heard.payloads("reading")
        assert [result["label"] for result in results[:3]] == list(scans.LABELS)
        assert len(results) - len(readings) in (0, 1) and set(readings[0]["values"]) == set(SUMMARY_UNITS)
        assert readings[0]["values"]["neg_current"] < 0 < readings[0]["values"]["pos_current"]

        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto(monitor.url)
        expect(page.locator("body")).to_contain_text(results[-1]["label"], timeout=60_000)
        page.get_by_role("link", name="dms-pi").first.click(timeout=60_000)
        expect(page.locator("body")).to_contain_text("pos_centre", timeout=60_000)


def test_an_invalid_scan_shows_in_health_and_the_next_is_judged(model, tmp_path):
    bench = Bench(tmp_path, "dms-pi", model)
    bench.node.source.hardware.fail("dms", "invalid")
    bench.run(1).node.source.hardware.fail("dms", None)
    assert "marked invalid" in bench.run(80).heard("health")[-1]["faults"]["usv"]
    assert bench.heard("result") == []
    assert [result["label"] is not None for result in bench.run(80).heard("result")] == [True]
    assert bench.heard("health")[-1]["faults"] == {}
    bench.node.close()


def test_a_model_of_other_separation_voltages_gives_readings_and_a_problem_but_no_verdict(tmp_path):
    other = scans.fitted(scans.day(usv=dispersion.USV * 0.7, ucv=dispersion.UCV))
    (tmp_path / "m.enose").write_bytes(other.data)
    bench = Bench(tmp_path / "state", "dms-pi", tmp_path / "m.enose").run(80)
    assert bench.heard("result") == [] and len(bench.heard("reading")) == 1
    assert "another grid" in " ".join(bench.heard("health")[-1]["problems"])
    bench.node.close()
