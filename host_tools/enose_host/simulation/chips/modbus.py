"""A Modbus RTU device that has the registers of its map, and no others."""

from struct import calcsize, pack, unpack

from enose.sensors.modbus import crc16, with_crc
from enose.types import Table
from enose_host.simulation.chips import Twin
from enose_host.simulation.chips.analog import channel_elements, channel_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_host.simulation.rig import SimulatedHardware

REPLY_MS = 20


class Chip(Twin):
    FAULTS = ("missing", "busy", "crc", "refusing")
    reply, ready_ms = b"", 0

    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        super().__init__(spec, rig)
        self.elements = channel_elements(self)

    def write(self, data: bytes) -> None:
        if self.fault == "missing" or crc16(data) or data[0] != self.spec["address"]:
            return
        function, first, count = unpack(">BHH", data[1:6])
        registers = self.registers()
        words = [registers.get((function, first + step), b"") for step in range(count)]
        refused = self.fault == "refusing" or not all(words)
        body = bytes((function | 0x80, 2)) if refused else bytes((function, 2 * count)) + b"".join(words)
        reply = with_crc(data[:1] + body)
        self.reply = reply[:-1] + bytes([reply[-1] ^ (self.fault == "crc")])
        self.reply = reply[:3] if self.fault == "busy" else self.reply  # it hangs within its reply
        self.ready_ms = self.rig.clock.uptime_ms() + REPLY_MS

    def read(self) -> bytes:
        if self.rig.clock.uptime_ms() < self.ready_ms:
            return b""
        data, self.reply = self.reply, b""
        return data

    def registers(self) -> dict[tuple[int, int], bytes]:
        keys = [
            (function, first + n) for function, first, count in self.spec["requests"] for n in range(count)
        ]
        data = bytearray(2 * len(keys))
        for index, (at, code, swapped, scale, offset) in enumerate(self.spec["values"]):
            value = (channel_value(self, index, self.elements[index]) - offset) / (scale or 1)
            top = 2 ** (8 * calcsize(">" + code) - code.islower()) - 1
            whole = min(max(round(value), -top if code.islower() else 0), top)
            words = pack(">" + code, value if code == "f" else whole)
            data[at : at + len(words)] = words[2:] + words[:2] if swapped else words
        return {key: bytes(data[2 * index : 2 * index + 2]) for index, key in enumerate(keys)}
