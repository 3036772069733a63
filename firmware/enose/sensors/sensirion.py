"""What Sensirion's I2C chips share: commands, and 16-bit words that each have a CRC."""

from enose.sensors import Fault, Sensor


def crc8(data: bytes) -> int:
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ 0x131 if crc & 0x80 else crc << 1
    return crc


def with_crc(word: int) -> bytes:
    data = word.to_bytes(2, "big")
    return data + bytes((crc8(data),))


class Driver(Sensor):
    def ask(self, command: bytes, wait_ms: int, count: int = 0) -> list[int]:
        """Send a command, wait, and return `count` words."""
        self.bus.write(self.spec["address"], command)
        self.rig.clock.sleep_ms(wait_ms)
        data = self.bus.read(self.spec["address"], 3 * count) if count else b""
        if any(crc8(data[at : at + 2]) != data[at + 2] for at in range(0, len(data), 3)):
            raise Fault("failed CRC. Shorten the I2C wires, or keep them away from the pump's")
        return [data[at] << 8 | data[at + 1] for at in range(0, len(data), 3)]
