"""Each driver against fixed bytes and published figures, with no simulator in between."""

import pytest
from pytest import approx

from enose.sensors import Fault, humidity, sensirion
from support.drivers import I2C, Registers, driver

ADS = I2C + '[adcs]\nadc = { driver = "ads1115", range_volts = 6.144, supply_volts = 5.5 }\n'
CALIBRATION = "706b436718fc7d8e43d6d00b270b8c00f9ff8c3cf8c67017004b"


def bme280(humidity_calibration="6a01001329031e", data="655ac07eed007530", chip_id="60", control="01"):
    bus = Registers(
        {0xD0: chip_id, 0xF2: control, 0xF3: "00", 0x88: CALIBRATION, 0xE1: humidity_calibration, 0xF7: data}
    )
    return driver(I2C + '[sensors]\nair = { driver = "bme280" }', bus)


def test_bme280_gives_what_boschs_driver_gives():
    chip = bme280()
    [[celsius, percent, hpa]] = chip.read()
    assert (celsius, percent) == (approx(25.0825, abs=1e-4), approx(55.001, abs=1e-3))
    assert hpa * 100 == approx(100653.26, abs=0.05)
    assert chip.bus.written == [(0x76, "e0b6"), (0x76, "f201"), (0x76, "f425")]


def test_bme280_humidity_calibration_is_signed():
    assert bme280("6a010013e9fc1e").read()[0][1] == approx(56.753, abs=1e-3)
    assert bme280("6a0100ed79fc1e").h[3:5] == (-295, -57)


@pytest.mark.parametrize(
    "data, control", [("8000008000008000", "01"), ("655ac07eed008000", "00"), ("8000007eed007530", "00")]
)
def test_bme280_refuses_skipped_measurements(data, control):
    with pytest.raises(Fault, match="skipped"):
        bme280(data=data, control=control).read()


def test_bme280_keeps_weather_that_happens_to_have_the_code_for_skipped():
    assert bme280(data="655ac08000007530").read()[0][0] == approx(26.46, abs=0.01)


def test_a_bmp280_sold_as_a_bme280_is_named():
    with pytest.raises(Fault, match="BMP280"):
        bme280(chip_id="58")


@pytest.mark.parametrize("name, command, percent", [("sht3x", "2400", 74.585), ("sht4x", "fd", 87.231)])
def test_sht(name, command, percent):
    assert sensirion.crc8(b"\xbe\xef") == 0x92
    chip = driver(I2C + f'[sensors]\nair = {{ driver = "{name}" }}', Registers({None: "666693beef92"}))
    assert chip.read() == [[approx(25.0), approx(percent, abs=1e-3)]]
    assert chip.bus.written == [(0x44, command)]


@pytest.mark.parametrize("result, volts", [("4000", 2.048), ("fffe", -0.00025)])
def test_ads1115(result, volts):
    text = I2C + '[adcs]\nadc = { driver = "ads1115" }\n[sensors]\nv = { driver = "voltage", input = 0 }'
    chip = driver(text, Registers({1: "c383", 0: result}), adc=True)
    assert chip.convert(0)[1] == approx(volts)
    assert chip.bus.written == [(0x48, "01c383")]


@pytest.mark.parametrize("number", range(8))
@pytest.mark.parametrize("name", ["mcp3008", "mcp3208"])
def test_mcp(name, number):
    sent, reply, code, steps = {
        "mcp3008": ([1, 0x80 | number << 4, 0], "fffa34", 0x234, 1024),
        "mcp3208": ([6 | number >> 2, (number & 3) << 6, 0], "ffea34", 0xA34, 4096),
    }[name]
    text = f'[buses]\nspi = {{ type = "spi" }}\n[adcs]\nadc = {{ driver = "{name}", chip_select = 0 }}\n'
    chip = driver(text + '[sensors]\nv = { driver = "voltage", input = 0 }', Registers({None: reply}), True)
    assert chip.convert(number) == (code, approx(code * 3.3 / steps))
    assert chip.bus.written == [bytes(sent).hex()]


@pytest.mark.parametrize(
    "settings, volts, expected",
    [
        ('driver = "mpx4100a", supply = 5.1', 4.70, 1013.6),
        ('driver = "ds600"', 0.67025, 25),
        ('driver = "hih4000", supply = 5, temperature = 25', 2.35, 49.97),
        ('driver = "hih4000", supply = 5, temperature = 68', 2.35, 55.08),
        ('driver = "mos", supply = 5, load_ohms = 10000', 1, 40),
        ('driver = "mos", supply = 5, divider_ohms = [4000, 6000]', 0.6, 40),
        ('driver = "mos", supply = 5, load_ohms = 20000, divider_ohms = [10000, 10000]', 0.5, 40),
    ],
)
def test_analog_sensors(settings, volts, expected):
    bus = Registers({1: "c183", 0: f"{round(volts / 6.144 * 32768):04x}"})
    assert driver(ADS + f"[sensors]\nx = {{ input = 0, {settings} }}", bus).read() == [
        [approx(expected, rel=5e-4)]
    ]


def test_absolute_humidity():
    assert humidity.absolute(25, 50) == approx(11.48, abs=0.005)


@pytest.mark.parametrize("dry, wet, percent", [(38, 35, 81.7), (68, 42, 22.3)])
def test_a_wet_bulb_pair(dry, wet, percent):
    pair = driver(f'[sensors]\nhumidity = {{ driver = "psychrometer", dry = {dry}, wet = {wet} }}')
    assert pair.read() == [[approx(percent, abs=0.05)]]
