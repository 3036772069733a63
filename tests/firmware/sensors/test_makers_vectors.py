"""The digital sensors. Each expected value is what the maker's own driver gave for the same bytes."""

import pytest
from pytest import approx

from enose.sensors import Fault, ds18b20
from support.drivers import I2C, Registers, driver

BME68X = {0x8A: "e2660310f08e42d75800301b7cff2a1e000048f4f0f61e", 0xE1: "3f3a31002d14789c4d666ed1e212"}
BME690 = {0x8A: "b84af910e0167e1505010a4ab07403fa00000c1005f500", 0xE1: "16a913321e004b00406b6ed1e212"}
VARIANTS = {"bme680": "00", "bme688": "01", "bme690": "02"}
WORDS = "01f4336667a25eb93c"  # the example in the SCD4x's data sheet


def chip(name, registers, settings=""):
    return driver(f'{I2C}[sensors.air]\ndriver = "{name}"\n{settings}', Registers(registers))


def bme(name, field="", heater="[[320, 5]]", variant=None):
    registers = {0xD0: "61", 0xF0: variant or VARIANTS[name], 0x00: "2a001600f3", 0x1D: field.ljust(102, "0")}
    return chip(name, registers | (BME690 if name == "bme690" else BME68X), f"heater = {heater}")


def sent(made):
    return [data for _, data in made.bus.written]


@pytest.mark.parametrize(
    "name, field, ohms, celsius, percent, pascals",
    [
        ("bme680", "800070b9168ee5cf4a5900000044f50004", 302508.4, 52.2238, 33.2956, 84744.10),
        ("bme680", "800053d73a7b42b5631400000082b70004", 62531.8, 26.9590, 70.1554, 101698.92),
        ("bme680", "80006496dd8e07f153bf000000f1fb0004", 2909.6, 51.1089, 47.9520, 93452.26),
        ("bme680", "80006b844b5d5df15f42000000303d0004", 1288.5, -11.4885, 58.8096, 79718.88),
        ("bme688", "80005dd3a58e2ff2555200000000045175", 2317397.5, 51.3100, 50.5736, 98431.66),
        ("bme688", "800071af5b608501480b000000000419f7", 713837.6, -7.4346, 25.3222, 76174.05),
        ("bme688", "80004d4a0e718fd34f6a0000000004933b", 29602.2, 14.4832, 36.9500, 104175.44),
        ("bme690", "8000583e547cbab14c2d000000000488f5", 1950011.9, 20.3741, 0, 101138.16),
        ("bme690", "800050f23080bba570840000000004ccf7", 408212.1, 25.0317, 48.3416, 107749.14),
        ("bme690", "800058564975d01e6f260000000004003d", 12500.0, 12.3201, 46.1561, 98252.11),
    ],
)
def test_bme_readings(name, field, ohms, celsius, percent, pascals):
    made = bme(name, field)
    made.rig.clock.sleep_ms(700)
    wanted = [approx(ohms, rel=1e-6, abs=0.06), approx(celsius, abs=1e-4), approx(percent, abs=1e-4)]
    assert made.read() == [[*wanted, approx(pascals / 100, abs=5e-4)]]
    assert made.read() == []


@pytest.mark.parametrize("name", ["bme688", "bme690"])
def test_the_standard_profile_sets_the_registers_that_bosch_sets(name):
    registers = bytearray(256)
    for register, value in map(bytes.fromhex, sent(bme(name, heater='"HP-354"'))):
        registers[register] = value
    assert registers[0x5A:0x76].hex() == "743b3b3b55555574747405020a1e050505050505730000aa01005600"


def test_a_bme680_forces_each_step():
    assert sent(bme("bme680")) == ["e0b6", "5a74", "7201", "64a7", "7190", "7455"]


def test_another_chip_of_the_family_is_named():
    with pytest.raises(Fault, match="the chip is a bme680. Set its driver"):
        bme("bme688", variant="00")


def test_sgp40():
    made = chip("sgp40", {None: WORDS})
    assert made.read() == [[500]] and sent(made) == ["260f8000a2666693"]


def test_sgp41_is_conditioned_for_less_than_10_s_and_corrected_for_the_climate():
    made, rows = chip("sgp41", {None: WORDS}, "temperature = 30\nhumidity = 80"), []
    for second in range(1, 10):
        made.rig.clock.now_ms = 1000 * second
        rows += made.read()
    bus = made.bus
    made.close()
    assert rows == [[500, None]] * 7 + [[500, 26215]] * 2
    assert [data for _, data in bus.written] == ["26128000a2666693"] * 7 + ["2619cccca56db68d"] * 2 + ["3615"]


def test_sgp30():
    made = chip("sgp30", {None: WORDS})
    assert made.read() == [[500, 26215, None, None]] and sent(made) == ["202f", "2003", "2008", "2050"]
    made.rig.clock.sleep_ms(15_000)
    wanted = {"h2": 500, "ethanol": 26215, "tvoc": 26215, "eco2": 500}
    assert dict(zip(made.spec["channels"], made.read()[0], strict=True)) == wanted


def test_scd4x():
    made = chip("scd4x", {None: WORDS})
    assert made.read() == [] and sent(made) == ["3f86"]
    made.rig.clock.sleep_ms(500)
    assert made.read() + made.read() == [[500, approx(25.001, abs=2e-3), approx(37.001, abs=2e-3)]]
    assert sent(made) == ["3f86", "21b1", "e4b8", "ec05"]


@pytest.mark.parametrize("last_checksum", ["4f", "f2"])
def test_ens160(last_checksum):
    checksums = ["a5", "f2", "f2", last_checksum]
    made = chip("ens160", {0: "6001", 0x20: "83027b005802", 0x48: "349201001080cd7b", 0x38: checksums})
    assert made.read() == [[approx(317278, abs=1), approx(45547, abs=1), 123, 600]]
    assert sent(made) == ["1001", "1002", "13894a0064"]


def test_grove():
    made = chip("grove_gas_v2", {None: "34020000"})
    assert made.read() == [[approx(1.819355)] * 4] and sent(made) == ["fe", "01", "03", "05", "07"]


class Probe:
    def __init__(self, data):
        self.scratchpad, self.convert = lambda _: data, lambda _: None


def probe_reading(data):
    made = driver(
        'buses.w.type = "onewire"\nsensors.t = { driver = "ds18b20", id = "28-000000000001" }', Probe(data)
    )
    assert made.read() == []
    made.rig.clock.sleep_ms(750)
    return made.read()[0][0]


# The table in the data sheet. A real 85 °C differs from the value at power-on in byte 6.
@pytest.mark.parametrize("code, celsius", [(0x07D0, 125), (0x0550, 85), (0x0191, 25.0625), (0xFF5E, -10.125)])
def test_ds18b20(code, celsius):
    data = code.to_bytes(2, "little") + bytes.fromhex("4b467fff1010")
    assert probe_reading(data + bytes([ds18b20.crc8(data)])) == celsius


def test_ds18b20_scratchpads_of_real_probes():
    assert probe_reading(bytes.fromhex("72014b467fff0e1057")) == 23.125
    with pytest.raises(Fault, match="lost power"):
        probe_reading(bytes.fromhex("50054b467fff0c101c"))
    with pytest.raises(OSError, match="does not move"):
        probe_reading(bytes(9))
