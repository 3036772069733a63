"""An ion-mobility spectrometer, or any instrument, that sends a line of numbers for each measurement."""

from enose.sensors import Garbled, Sensor

MAX_LINE_BYTES = 1024
QUIET_MS = 500  # after a gap this long, the next byte starts a line
MAX_CHUNKS = 16  # in one reading, so that a flood of data cannot delay the node


def checksum(kind: str, data: bytes) -> int:
    total = 0
    for byte in data:
        total = total ^ byte if kind == "xor" else total + byte
    return total & 255


def shown(line: bytes) -> str:
    return repr(line[:24])[1:]


class Driver(Sensor):
    def start(self) -> None:
        super().start()
        self.places = [self.spec["columns"].index(name) for name in self.spec["channels"]]
        self.pending, self.trouble = b"", None
        self.opened_ms = self.rig.clock.uptime_ms()
        # Skip the first line of a stream. It may be cut, and a cut number still looks valid.
        self.partial = not self.spec["poll"]
        self.ask()

    def ask(self) -> None:
        if self.spec["poll"]:
            self.bus.write(self.spec["poll"].encode())

    def read(self) -> list[list[float]]:
        rows, problem, heard = [], None, False
        for _ in range(MAX_CHUNKS):
            data = self.bus.read()
            if not data:
                break
            problem, heard = self.overflow() or problem, True
            for line in self.lines(data):
                try:
                    rows.append(self.parse(line))
                except ValueError as error:
                    problem = f"{error} in {shown(line)}"
        self.ask()
        if rows:
            self.trouble = None
        elif problem:
            self.trouble = self.garbage(problem)
            raise Garbled(self.trouble)
        elif heard and self.pending:
            self.trouble = self.trouble or self.garbage("no line end after " + shown(self.pending))
        elif not (heard or self.pending) and self.rig.clock.uptime_ms() - self.opened_ms >= QUIET_MS:
            self.partial = False
        return rows

    def garbage(self, problem: str) -> str:
        return f"garbage on {self.spec['where']}: {problem}. Check the baud rate and the line format"

    def overflow(self) -> "str | None":
        if len(self.pending) <= MAX_LINE_BYTES:
            return None
        self.pending, self.partial = b"?", True
        return f"no line end in {MAX_LINE_BYTES} bytes"

    def lines(self, data: bytes) -> list[bytes]:
        lines = (self.pending + data).replace(b"\r", b"\n").split(b"\n")
        self.pending = lines.pop()
        if self.partial and lines:
            lines[0], self.partial = b"", False
        return [line for line in lines if line.strip()]

    def parse(self, line: bytes) -> list[float]:
        separator, count = self.spec["separator"].encode(), len(self.spec["columns"])
        if self.spec["checksum"]:
            line = self.checked(line.strip())
        fields = line.split(None if separator == b" " else separator)
        if len(fields) == count + 1 and not fields[-1].strip():
            fields.pop()
        if len(fields) != count:
            raise ValueError(f"{len(fields)} columns instead of {count}")
        try:
            return [float(fields[place].replace(b",", b".").decode()) for place in self.places]
        except ValueError:
            raise ValueError("text instead of a number")

    def checked(self, line: bytes) -> bytes:
        """Check a line of the form `$BODY*XX`, where the `$` is optional, and return its body."""
        body = line[1:-3] if line.startswith(b"$") else line[:-3]
        if line[-3:].lower() != f"*{checksum(self.spec['checksum'], body):02x}".encode():
            raise ValueError("a failed checksum")
        return body
