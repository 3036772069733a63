"""A Modbus RTU device on an RS-485 line, which it may share with others."""

from struct import pack, unpack_from

from enose.sensors import Fault, Sensor, crc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.interfaces import SerialBus

REFUSED = 0x80
REFUSALS = {1: "it lacks that table", 2: "it lacks that register", 4: "it has failed", 6: "it is busy"}
SILENT_BITS = 39  # between frames: three and a half characters
POLL_MS = 2
MAX_CHUNKS = 16


def crc16(data: bytes) -> int:
    return crc.reflected(data, 0xA001, 0xFFFF)


def with_crc(frame: bytes) -> bytes:
    return frame + pack("<H", crc16(frame))


class Driver(Sensor):
    """`spec["requests"]` has each request's function, first register and count.

    `spec["values"]` has each channel's place in the joined replies, its struct code, whether its two words
    are swapped, its scale and its offset.
    """

    def start(self) -> None:
        self.line()

    def line(self) -> "SerialBus":
        """Return the port. It is opened once for all the devices on it."""
        if self.spec["bus"] not in self.rig.shared_buses:
            self.rig.shared_buses[self.spec["bus"]] = self.rig.hardware.open(self.spec)
        return self.rig.shared_buses[self.spec["bus"]]

    def close(self) -> None:
        if self.spec["bus"] in self.rig.shared_buses:
            self.rig.shared_buses.pop(self.spec["bus"]).close()

    def read(self) -> list[list[float]]:
        data = b"".join(self.registers(*request) for request in self.spec["requests"])
        row = []
        for at, code, swapped, scale, offset in self.spec["values"]:
            words = data[at + 2 : at + 4] + data[at : at + 2] if swapped else data[at : at + 4]
            row.append(unpack_from(">" + code, words)[0] * scale + offset)
        return [row]

    def registers(self, function: int, first: int, count: int) -> bytes:
        request = with_crc(pack(">BBHH", self.spec["address"], function, first, count))
        reply = self.exchange(request, 5 + 2 * count)
        if crc16(reply):
            raise Fault(f"failed CRC from {self.spec['where']}. Check the baud rate, framing and wires")
        if reply[:2] == bytes((request[0], function | REFUSED)):
            why = REFUSALS.get(reply[2], f"code {reply[2]}")
            raise Fault(f"{self.spec['where']} refuses register {first}: {why}. Check its register map")
        if reply[:3] != request[:2] + bytes((2 * count,)):
            raise Fault(f"a wrong reply came for {self.spec['where']}. Check each device's address")
        return reply[3:-2]

    def exchange(self, request: bytes, length: int) -> bytes:
        """Send a request, and return a reply of `length` bytes, or a refusal."""
        line, clock = self.line(), self.rig.clock
        bit_ms = 1000 / self.rig.config["buses"][self.spec["bus"]]["baud"]
        clock.sleep_ms(int(SILENT_BITS * bit_ms) + 2)
        for _ in range(MAX_CHUNKS):  # drop a reply that came too late
            if not line.read():
                break
        line.write(request)
        ends_ms = clock.uptime_ms() + self.spec["timeout_ms"] + int(11 * (len(request) + length) * bit_ms)
        data, late = b"", False
        while not late:
            late = clock.uptime_ms() >= ends_ms
            clock.sleep_ms(POLL_MS)
            data = (data + line.read()).lstrip(b"\0")  # a line without bias adds zeros
            if data.startswith(request):  # some adapters echo what they send
                data = data[len(request) :].lstrip(b"\0")
            wanted = 5 if data[1:2] >= bytes((REFUSED,)) else length
            if len(data) >= wanted and not request.startswith(data):
                return data[:wanted]
        raise OSError(f"only {len(data)} of {length} bytes came" if data else "timed out")
