import json
import tomllib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose_host import boards, shipped
from support import ROOT

NAMES = [name for name in shipped.names("board") if name != "dms-pi"]


@pytest.fixture
def extend(tmp_path):
    def load(text, base="barn-pi"):
        (tmp_path / "my barn.toml").write_text(f'extends = "{base}"\n{text}')
        return boards.load(tmp_path / "my barn.toml")

    return load


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_board_is_plain_json_and_has_its_wiring_in_the_manual(name):
    config = boards.load(name)
    assert json.loads(json.dumps(config)) == config and config["node"] == name
    manual = (ROOT / "docs/wiring.md").read_text()
    assert f"## {name}\n" in manual
    assert all(f"`{spec['name']}`" in manual for spec in config["sensors"])


def test_extending_changes_adds_and_removes(extend, tmp_path):
    config = extend("""
        cycle.rest = "5min"
        log.folder = "logs"
        outputs.valve = false
        [sensors]
        tgs813 = false
        tgs822.load_ohms = 10000
        temperature = false
        humidity = false
        pressure = false
        air = { driver = "bme280" }
    """)
    assert config["node"] == "my-barn" and config["log"]["folder"] == str(tmp_path / "logs")
    assert (config["cycle"]["rest_ms"], config["cycle"]["sample_ms"]) == (300_000, 600_000)
    assert list(config["outputs"]) == ["pump"]
    channels = boards.channels(config)
    assert "tgs813" not in channels and channels[-2:] == ["pressure", "absolute_humidity"]
    assert (config["sensors"][2]["load_ohms"], config["sensors"][2]["input"]) == (10000, 2)


@pytest.mark.parametrize(
    "text, message",
    [
        ('perod = "1s"', "perod is not a setting (did you mean 'period'?)"),
        ("period = 30", "period: 30 is not a duration"),
        ('cycle.sampel = "1min"', "cycle.sampel is not a setting (did you mean 'sample'?)"),
        ('cycle.sample = "10s"', "cycle.sample must last from one row (30 s)"),
        ('cycle.mode = "continous"', "(did you mean 'continuous'?)"),
        ('sensors.air.driver = "bmp280"', "sensors.air.driver is 'bmp280' (did you mean 'bme280'?)"),
        ('sensors.tgs822.adc = "adc9"', "sensors.tgs822.adc is 'adc9'"),
        ("sensors.tgs822.input = 4", "sensors.tgs822.input must be a whole number from 0 to 3"),
        ('sensors.tgs822.supply = "suply"', "no channel 'suply' measures V (did you mean 'supply'?)"),
        ('sensors.x = { driver = "mos", adc = "adc4", input = 3 }', "sensors.x needs load_ohms"),
        ('sensors.x = { driver = "ds600", adc = "adc4" }', "sensors.x.input is missing"),
        ('sensors.x.driver = "serial_ims"', 'sensors.x needs an entry in [buses] with type = "serial"'),
        ("adcs.adc1.address = 0x50", "adcs.adc1.address is 0x50; it must be one of 0x48, 0x49, 0x4a, 0x4b"),
        ("adcs.adc1.address = 0x49", "address 0x49 on buses.i2c is used by both adcs.adc1 and adcs.adc2"),
        ("outputs.pump.pin = 23", "GPIO 23 is used by both outputs.valve and outputs.pump"),
        ("outputs.pump.pin = 2", "GPIO 2 is used by both buses.i2c and outputs.pump"),
        ("sensors.mq135.input = 0", "input 0 of adcs.adc2 is used by both sensors.tgs2602 and sensors.mq135"),
        ('sensors.air.driver = "sht3x"', "'temperature' is used by both sensors.temperature and sensors.air"),
        ('sensors.Time.driver = "absolute_humidity"', "'time' is used by both a recording's own column"),
        ('sensors."=1+1".driver = "absolute_humidity"', "each key of sensors must be a name"),
        ('node = "barn/#"', "node must be a name"),
        ("format = 2", "format is 2; it must be one of 1"),
        ('outbox.max = "lots"', "outbox.max: 'lots' is not a size"),
        ("[sensors", "is not valid TOML"),
    ],
)
def test_an_error_names_the_key(extend, text, message):
    with pytest.raises(EnoseError) as caught:
        extend(text)
    assert message in str(caught.value) and "my barn.toml" in str(caught.value)


def test_a_chip_select_cannot_share_a_pin_with_a_bus(extend):
    with pytest.raises(EnoseError, match="GPIO 4 is used by both buses.i2c.sda and adcs.adc.chip_select"):
        extend("adcs.adc.chip_select = 4", "pico2-w")


@pytest.mark.parametrize(
    "text", ['mqtt.password = "hunter2"', 'wifi.psk = "hunter2"', 'mqtt.broker = "mqtt://me:hunter2@barn"']
)
def test_a_secret_is_refused_and_not_shown(extend, text):
    with pytest.raises(EnoseError, match="ENOSE_MQTT_PASSWORD") as caught:
        extend(text)
    assert "hunter2" not in str(caught.value)


def test_a_circle_of_files_is_refused(extend):
    with pytest.raises(EnoseError, match="circle"):
        extend("", base="my barn.toml")


def test_a_copy_may_extend_the_shipped_board_that_it_is_named_after(tmp_path):
    (tmp_path / "pico-w.toml").write_text('extends = "pico-w"\nperiod = "2s"')
    assert boards.load(tmp_path / "pico-w.toml")["period_ms"] == 2000


def places(table):
    for key, value in table.items():
        yield table, key
        if isinstance(value, dict):
            yield from places(value)


JUNK = st.sampled_from(
    [-1, 0, 1.5, float("nan"), True, "", "x", "0s", "supply", [], [1, "a"], [[]], {}, {"a": {}}]
)


@settings(max_examples=400)
@given(st.sampled_from(["barn-pi", "ims-serial", "pico2-w"]), st.data(), JUNK | st.none())
def test_any_wrong_or_missing_value_gives_a_message_or_a_usable_board(name, data, junk):
    found = tomllib.loads(shipped.find("board", name).read_text())
    spots = list(places(found))
    table, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    table.pop(key) if junk is None else table.update({key: junk})
    with suppress(EnoseError):
        assert json.dumps(boards.check(found, name), allow_nan=False)


def test_a_bad_option_is_not_blamed_on_the_board_file():
    with pytest.raises(EnoseError, match=r"^mqtt\.broker must be mqtt://"):
        boards.load("barn-pi", {"mqtt.broker": "127.0.0.1:1883"})
