"""ScioSense ENS160: two resistances in ohms, and its own estimates of TVOC and equivalent CO2."""

from struct import pack, unpack

from enose.sensors import Fault, Sensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.sensors import Reading

PART_ID, MODE, CLIMATE, STATUS, CHECKSUM, RESISTANCES = 0x00, 0x10, 0x13, 0x20, 0x38, 0x48
IDLE, STANDARD = 1, 2
ERROR, NEW_RESISTANCES = 0x40, 0x01
WARMING_UP, INVALID = 1, 3


def checksum(total: int, data: bytes) -> int:
    """Continue the chip's running checksum over the bytes that were read."""
    for byte in data:
        total = (total << 1 ^ byte ^ (0x1D if total & 0x80 else 0)) & 255
    return total


class Driver(Sensor):
    trouble = "the ENS160 has stopped measuring. Check its power"

    def start(self) -> None:
        super().start()
        if self.get(PART_ID, 2) not in (b"\x60\x01", b"\x61\x01"):
            raise Fault("the chip is not an ENS160 or ENS161")
        for mode in (IDLE, STANDARD):
            self.bus.write(self.spec["address"], bytes((MODE, mode)))
            self.rig.clock.sleep_ms(10)

    def read(self) -> "list[list[Reading]]":
        kelvin, percent = self.setting("temperature") + 273.15, self.setting("humidity")
        self.bus.write(self.spec["address"], pack("<BHH", CLIMATE, int(kelvin * 64), int(percent * 512)))
        status, _, tvoc, eco2 = unpack("<BBHH", self.checked(STATUS, 6))
        if status & ERROR:
            raise Fault("the ENS160 reports an error")
        if not status & NEW_RESISTANCES:
            return []
        first, _, _, last = unpack("<HHHH", self.checked(RESISTANCES, 8))
        self.raw = (first, last, None, None)  # in clean air, the estimates rest at their lowest
        validity = status >> 2 & 3
        if validity in (WARMING_UP, INVALID):
            tvoc = eco2 = "the ENS160 marks this estimate as invalid" if validity == INVALID else None
        return [[2 ** (first / 2048), 2 ** (last / 2048), tvoc, eco2]]

    def checked(self, register: int, count: int) -> bytes:
        before, data, after = self.get(CHECKSUM, 1)[0], self.get(register, count), self.get(CHECKSUM, 1)[0]
        # The maker's driver counts the resistances in the checksum, but the data sheet does not.
        if after != checksum(before, data) and (register, after) != (RESISTANCES, before):
            raise Fault("failed checksum. Shorten the I2C wires, or keep them away from the pump's")
        return data

    def get(self, register: int, count: int) -> bytes:
        return self.bus.read(self.spec["address"], count, register)
