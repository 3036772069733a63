"""The settings of the digital sensors, their channels' roles, and each chip's pins."""

import pytest

from enose.errors import EnoseError
from enose_host import boards, heater_profiles
from enose_host.deployment import drivers
from support.every_sensor import BOARD
from support.rigs import board

RS485 = 'buses.line = { type = "serial", tx = 8, rx = 9 }\nsensors.p.driver = "modbus"\n'
ADC = 'adcs.own.driver = "builtin"\nsensors.v = { driver = "voltage", adc = "own", input = %d }'


@pytest.mark.parametrize(
    "base, text, message",
    [
        ("pico-w", "outputs.valve.pin = 23", "outputs.valve: GPIO 23 belongs to the radio on the Pico W"),
        ("pico-w", "outputs.valve.pin = 40", "GPIO 40 does not exist on the Pico W"),
        ("pico2-w", "adcs.adc.chip_select = 25", "adcs.adc.chip_select: GPIO 25 belongs to the radio"),
        (
            "pico-w",
            "buses.i2c.sda = 6",
            "i2c number 0 has its sda on GPIO 0, 4, 8, 12, 16, 20, 28, and not on 6",
        ),
        ("pico2-w", "buses.spi.number = 2", "buses.spi.number must be 0 or 1"),
        ("pico-w", ADC % 3, "sensors.v.input: the Pico W's ADC reads GPIO 26 to 28, and not 3"),
        ("pico-w", ADC % 14, "GPIO 14 is used by both outputs.valve and sensors.v.input"),
        ("esp32-s3", ADC % 11, "reads GPIO 1 to 10"),
        ("esp32-s3", "outputs.pump.pin = 27", "belongs to the flash"),
        ("esp32-s3", 'buses.w = { type = "onewire", pin = 22 }', "buses.w.pin: GPIO 22 does not exist"),
        ("bme688-pi", ADC % 26, "only a MicroPython board has a built-in ADC"),
        ("bme688-pi", 'period = "1s"', 'set period = "10780ms"'),
        ("bme688-pi", 'sensors.nose.every = "1s"', "the heater profile sets the pace"),
        ("bme688-pi", 'sensors.nose.heater = "HP-301"', "it must be one of HP-354"),
        ("bme688-pi", "sensors.nose.heater = [[450, 5]]", "50 to 400 °C"),
        ("bme688-pi", "sensors.nose.heater = [320, 5]", "steps such as [320, 5]"),
        ("bme688-pi", 'sensors.nose = { driver = "bme680", heater = [[320, 31]] }', "more than 4200ms"),
        ("bme688-pi", 'sensors.b = { driver = "bme688", address = 0x77 }', "give a sensor a prefix"),
        ("bme688-pi", 'sensors.b = { driver = "bme688", heater = [[320, 5]] }', "must take the same time"),
        ("bme688-pi", 'sensors.b = { driver = "bme688", prefix = "b_", mux_port = 1 }', "address 0x76 on"),
        ("bme688-pi", 'sensors.b = { driver = "sgp40", mux_port = 1, mux_address = 0x76 }', "a TCA9548A"),
        ("bme688-pi", 'sensors.b = { driver = "sgp40", mux_address = 0x71 }', "mux_port is missing"),
        ("bme688-pi", 'sensors.b = { driver = "sgp41", every = "30s" }', "at most 2000ms"),
        ("bme688-pi", 'sensors.b = { driver = "sgp30", every = "30s" }', "each 1000ms"),
        ("arduino-serial", 'sensors.arduino.units = ["V"]', "has 1 units, but there are 4 channels"),
        ("arduino-serial", 'sensors.arduino.units.mq22 = "V"', "did you mean 'mq2'?"),
        ("pico-w", RS485 + "sensors.p.registers = {}", "must name 1 to 60 channels"),
        ("pico-w", RS485 + "sensors.p.registers.x = { register = 1, swap_words = true }", "a 32-bit type"),
        (
            "pico-w",
            RS485 + 'sensors.p.registers.x.register = 1\nsensors.s = { driver = "serial", columns = ["a"] }',
            "Modbus devices",
        ),
    ],
)
def test_an_error_names_the_cause(tmp_path, base, text, message):
    (tmp_path / "b.toml").write_text(f'extends = "{base}"\n{text}')
    with pytest.raises(EnoseError) as caught:
        boards.load(tmp_path / "b.toml")
    assert message in str(caught.value)


def test_any_change_to_a_heater_profile_changes_every_name():
    standard = heater_profiles.STANDARD
    others = [standard[:9], [*standard[:9], [321, 5]], [*standard[:9], [320, 6]]]
    names = [heater_profiles.channel_names(steps) for steps in (standard, *others)]
    names.append(heater_profiles.channel_names(standard, 150))
    assert len({name for some in names for name in some}) == sum(map(len, names))


def test_roles_come_from_the_drivers_and_not_from_the_names():
    roles = boards.roles(board(BOARD))
    wanted = {"wet": "temperature", "moisture": "humidity", "t": "temperature", "a_pressure": "pressure"}
    wanted |= {"r1": "smell", "gm102b": "smell", "f_co2": "smell", "tvoc": "other", "e_eco2": "other"}
    assert wanted.items() <= roles.items() and "mq3" not in roles
    assert boards.roles(boards.load("pico-w"))["supply"] == "other"


def test_a_board_takes_only_its_own_drivers():
    names = {module.rpartition(".")[2] for module in drivers.used(boards.load("bme688-pico"))}
    assert names == {"watch", "channel", "bme688", "i2c", "pacer"}
    names = {module.rpartition(".")[2] for module in drivers.used(boards.load("esp32-s3"))}
    assert names == {"watch", "channel", "ads1115", "voltage", "mos", "sht", "sensirion", "humidity", "i2c"}
