"""A Pico with one of each digital sensor."""

BOARD = """
platform = "micropython"
chip = "pico2-w"
memory = { heap = "400kB", flash = "2MB", model = "16kB" }
[buses]
i2c = { type = "i2c", sda = 4, scl = 5 }
spi = { type = "spi", sck = 18, mosi = 19, miso = 16 }
wire = { type = "onewire", pin = 2 }
rs485 = { type = "serial", tx = 8, rx = 9, direction = 10 }
uart = { type = "serial", number = 0, tx = 0, rx = 1 }
[adcs]
pico = { driver = "builtin" }
[sensors]
a = { driver = "bme688", prefix = "a_", heater = [[320, 2], [100, 5]], mux_port = 0 }
b = { driver = "bme680", prefix = "b_", heater = [[320, 2], [100, 5]], mux_port = 1 }
c = { driver = "bme690", prefix = "c_", heater = [[320, 2], [100, 5]], chip_select = 17 }
sgp40 = { driver = "sgp40", prefix = "d_", mux_port = 0 }
sgp41 = { driver = "sgp41", mux_port = 1 }
sgp30 = { driver = "sgp30", prefix = "e_" }
ens160 = { driver = "ens160", channels = ["r1", "r4", "tvoc", "eco2"] }
grove = { driver = "grove_gas_v2" }
scd4x = { driver = "scd4x", prefix = "f_" }
dry = { driver = "ds18b20", id = "28-000000000001" }
wet = { driver = "ds18b20", id = "28-000000000002" }
moisture = { driver = "psychrometer", dry = "dry", wet = "wet" }
mq2 = { driver = "mos", input = 26, supply = 5, divider_ohms = [4700, 4700] }
ammonia = { driver = "modbus", bus = "rs485", registers.nh3 = { register = 0, scale = 0.1, unit = "ppm" } }
arduino = { driver = "serial", bus = "uart", columns = ["mq3"] }
[sensors.barn]
driver = "modbus"
bus = "rs485"
address = 2
registers.t = { register = 1, scale = 0.1, unit = "°C" }
"""
