"""Maxim DS18B20: temperature in °C on a 1-Wire bus. Each reading starts the next conversion."""

from enose.sensors import Fault, Sensor, crc

FAMILY = "28-"
CONVERSION_MS = 750
POWER_ON = (0x0550, 0x0C)  # 85 °C, with a byte 6 that a real conversion never leaves with it


def crc8(data: bytes) -> int:
    return crc.reflected(data, 0x8C, 0)


class Driver(Sensor):
    trouble = "the DS18B20 does not finish converting. Check its power"

    def start(self) -> None:
        super().start()
        self.id = self.spec["id"] or self.only_probe()
        self.convert()

    def only_probe(self) -> str:
        found = [name for name in self.bus.ids() if name.startswith(FAMILY)]
        if not found:
            raise OSError("no probe is on the bus")
        if len(found) > 1:
            raise Fault(f"the bus has the probes {', '.join(found)}. Give each sensor its id")
        return found[0]

    def convert(self) -> None:
        self.bus.convert(self.id)
        self.ready_ms = self.rig.clock.uptime_ms() + CONVERSION_MS

    def read(self) -> list[list[float]]:
        data = self.bus.scratchpad(self.id) if self.rig.clock.uptime_ms() >= self.ready_ms else None
        if data is None:
            return []
        if min(data) == 255 or max(data) == 0:  # all zeros have a correct CRC
            raise OSError("the data line does not move")
        if crc8(data):
            raise Fault("failed CRC. Check the 4.7 kΩ pull-up resistor, or shorten the cable")
        code = data[1] << 8 | data[0]
        if (code, data[6]) == POWER_ON:
            raise Fault("the DS18B20 lost power while it converted. Connect its supply pin")
        self.convert()
        unused_bits = 3 - (data[4] >> 5 & 3)
        return [[((code ^ 0x8000) - 0x8000 >> unused_bits << unused_bits) / 16]]
