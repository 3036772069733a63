"""Seeed's Grove multichannel gas sensor v2: the output of four elements, in volts."""

from enose.sensors import Fault, Sensor

HEATERS_ON = b"\xfe"
ELEMENTS = (1, 3, 5, 7)  # GM-102B, GM-302B, GM-502B and GM-702B
TOP_CODE, REFERENCE_V = 1023, 3.3


class Driver(Sensor):
    def read(self) -> list[list[float]]:
        self.send(HEATERS_ON)  # each time, because nothing shows that the module has lost power
        self.raw = codes = [self.code(element) for element in ELEMENTS]
        return [[code * REFERENCE_V / TOP_CODE for code in codes]]

    def code(self, element: int) -> int:
        self.send(bytes((element,)))
        code = int.from_bytes(self.bus.read(self.spec["address"], 4), "little")
        if code > TOP_CODE:  # the module has no checksum
            raise Fault("the Grove sensor's answer is damaged. Shorten the I2C wires")
        return code

    def send(self, command: bytes) -> None:
        self.bus.write(self.spec["address"], command)
        self.rig.clock.sleep_ms(1)
