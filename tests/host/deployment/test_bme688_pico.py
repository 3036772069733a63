"""The manual's way from a BME688 on a Pico W to a verdict at the broker, on real MicroPython."""

import json
import subprocess

import pytest

import enose_host
from enose.errors import EnoseError
from enose.model.file import load
from enose_host import boards, model_files
from enose_host.deployment import memory
from support import enose, wait_for
from support.flashed import ASSEMBLE, SMELLS, board_file, flash_to, on_ulab
from support.tables import kit


@pytest.fixture(scope="module")
def bme_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bme688")
    labels = [word for smell in SMELLS for word in ("--label", smell)]
    enose("record", "bme688-pico", "--simulate", *labels, "--count", 3, "-o", folder / "monday")
    enose("train", folder / "monday", "--board", "bme688-pico", "-o", folder / "smells.enose")
    return folder / "smells.enose"


def test_the_verdict_reaches_the_broker(tmp_path, bme_model, broker, time_server):
    board, heard = board_file(tmp_path, time_server.port, extends="bme688-pico"), broker.listen()
    tree = flash_to(tmp_path / "tree", board, "--model", bme_model, "--broker", broker.url)
    drivers = {path.stem for path in (tree / "lib/enose/sensors").iterdir()}
    assert drivers == {"__init__", "bme688", "channel", "watch"}
    script = f"""
from enose.ports.micropython.hardware import Hardware
Hardware.switch = lambda _, name, on: machine.simulated.switch(name, on)  # a person presents the smell
{ASSEMBLE}
while node.port.clock.uptime_ms() < 630_000 or node.link.busy():
    node.step()
    yield
    rest(node, 1000)
"""
    subprocess.run(on_ulab(tree, script), check=True, timeout=240)
    wait_for(lambda: heard.payloads("status")[-1]["state"] == "offline")
    assert [result["label"] for result in heard.payloads("result") if result["final"]] == SMELLS[:1]
    readings = heard.payloads("reading")
    assert len(readings) >= 58 and all(None not in reading["values"].values() for reading in readings)


@pytest.mark.parametrize(("board_type", "driver"), [("board_8", "bme688"), ("board_690", "bme690")])
def test_a_kits_log_has_the_channels_and_the_period_of_a_node(tmp_path, board_type, driver):
    log = kit([0] * 4) | {"configHeader": {"boardType": board_type}}
    (tmp_path / "a.bmerawdata").write_text(json.dumps(log))
    (tmp_path / "b.toml").write_text(f'extends = "bme688-pico"\nsensors.nose.driver = "{driver}"')
    recording, config = enose_host.read(tmp_path / "a.bmerawdata")[0], boards.load(tmp_path / "b.toml")
    assert list(recording.channels[:10]) == boards.channels(config)[:10]
    assert recording.period_ms == config["period_ms"]


@pytest.mark.parametrize(
    "change", ["heater = [[320, 5], [100, 42], [200, 30]]", 'driver = "bme680"', 'driver = "bme690"']
)
def test_another_heater_profile_or_chip_is_refused(tmp_path, bme_model, change):
    model = load(str(bme_model))
    boards.check_fit(boards.load("bme688-pi"), model)
    (tmp_path / "b.toml").write_text(f'extends = "bme688-pi"\nsensors.nose.{change}')
    with pytest.raises(EnoseError, match="another heater profile or chip"):
        boards.check_fit(boards.load(tmp_path / "b.toml"), model)


def test_a_heap_that_is_really_too_small_is_refused(bme_model):
    config, models = boards.load("bme688-pico"), model_files.for_node([str(bme_model)])
    assert "185 kB" in memory.check_measured(config, models, 185_000)
    with pytest.raises(EnoseError, match="the board has 120 kB of heap.*PSRAM"):
        memory.check_measured(config, models, 120_000)
