"""An Arduino, an ion-mobility spectrometer, or any instrument that sends lines of numbers."""

from enose.sensors import Garbled, Sensor, line_formats
from enose.sensors.line_formats import is_text, is_value, number, shown, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.sensors import Reading

MAX_LINE_BYTES = 1024
MAX_CHUNKS = 16  # in one reading, so that a flood of data cannot delay the node
QUIET_MS = 700  # no sender pauses this long within a number
DIGITS = b"0123456789."


class Driver(Sensor):
    restarts_when_silent = False  # opening the port again would reset an Arduino

    def start(self) -> None:
        super().start()
        columns = self.spec["columns"]
        self.places = [columns.index(name) for name in self.spec["wanted"]]
        self.keys = [b"".join(words(name.lower().encode())) for name in self.spec["wanted"]]
        self.pending, self.trouble = b"", None
        self.paused = False
        self.opened_ms = self.bytes_ms = self.rig.clock.uptime_ms()
        # For each channel: when it last came, the gap before that, and the shorter of its last two gaps.
        self.timing = [(self.opened_ms, -1, 0)] * len(self.places)
        # Skip the first line of a stream. It may be cut, and a cut number still looks valid.
        self.partial = not self.spec["poll"]
        self.ask()

    def ask(self) -> None:
        if self.spec["poll"]:
            self.bus.write(self.spec["poll"].encode())

    def read(self) -> "list[list[Reading]]":
        now_ms = self.rig.clock.uptime_ms()
        self.problem = ""
        rows = [row for line in self.receive(now_ms) if (row := self.row(line))]
        self.ask()
        if rows:
            self.trouble = None
            self.note_times(rows, now_ms)
        elif self.problem:
            self.trouble = self.problem
            raise Garbled(self.problem)
        overdue = self.overdue(now_ms)
        return rows + [overdue] if any(overdue) else rows

    def receive(self, now_ms: int) -> list[bytes]:
        """Return the whole lines that have come."""
        lines: list[bytes] = []
        for _ in range(MAX_CHUNKS):
            if not (data := self.bus.read()):
                break
            self.bytes_ms = now_ms
            lines += self.split(data)
        self.paused = now_ms - self.bytes_ms >= QUIET_MS
        if self.paused and not self.pending:
            self.partial = False
        elif self.pending and not lines and not self.trouble:
            self.trouble = self.garbage("no line end after", self.pending)
        return lines

    def split(self, data: bytes) -> list[bytes]:
        # After a pause, digits may continue a number, or start the line of a sender that was reset.
        if self.paused and self.pending and self.pending[-1:] in DIGITS + b"-" and data[:1] in DIGITS:
            self.problem, self.partial = self.garbage("a line broke off after", self.pending), True
        if len(self.pending) > MAX_LINE_BYTES:
            self.problem = self.garbage(f"no line end in {MAX_LINE_BYTES} bytes after", self.pending)
            self.pending, self.partial = b"?", True
        lines = (self.pending + data).replace(b"\r", b"\n").split(b"\n")
        self.pending, self.paused = lines.pop(), False
        if self.partial and lines:
            lines[0], self.partial = b"", False
        return [line for line in lines if line.strip()]

    def row(self, line: bytes) -> "list[Reading] | None":
        """Return a line's readings. A remark, such as `Warming up`, has none and is not a fault."""
        try:
            body = self.checked(line.strip()) if self.spec["checksum"] else line
            found = self.named(body) or self.plain(body)
        except ValueError as error:
            self.problem = self.garbage(f"{error} in", line)
            return None
        if not found:
            self.trouble = self.garbage("none of the columns in", line)
            return None
        return [None if field is None else self.reading(field) for field in found]

    def reading(self, field: bytes) -> "Reading":
        value = number(field)
        return f"the instrument sends {shown(field.strip())} instead of a number" if value is None else value

    def named(self, line: bytes) -> "list[bytes | None] | None":
        if b":" not in line and b"=" not in line:
            return None
        if line.count(b"{") != line.count(b"}"):
            raise ValueError("broken JSON")
        found: list[bytes | None] = [None] * len(self.keys)
        decimal_commas = self.spec["separator"] != "," and b"{" not in line
        for name, value in line_formats.pairs(line, decimal_commas):
            parts = words(name.lower())
            while parts and b"".join(parts) not in self.keys:  # the name may follow another value's unit
                parts.pop(0)
            if parts:
                found[self.keys.index(b"".join(parts))] = value
        return found if any(found) else None

    def plain(self, line: bytes) -> "list[bytes | None] | None":
        fields, count = line_formats.fields(line, self.spec["separator"].encode()), len(self.spec["columns"])
        if not any(is_value(field) for field in fields):
            if is_text(line):
                return None
            raise ValueError("no text")
        if len(fields) == count + 1 and not fields[-1].strip():
            fields.pop()
        if len(fields) != count:
            raise ValueError(f"{len(fields)} columns instead of {count}")
        wanted: list[bytes | None] = [fields[place] for place in self.places]
        values = [is_value(fields[place]) for place in self.places]
        return wanted if values[0] or 2 * sum(values) > len(values) else None  # or it is like `Wait, 20`

    def checked(self, line: bytes) -> bytes:
        """Check a line of the form `$BODY*XX`, where the `$` is optional, and return its body."""
        body = line[1:-3] if line.startswith(b"$") else line[:-3]
        if line[-3:].lower() != f"*{line_formats.checksum(self.spec['checksum'], body):02x}".encode():
            raise ValueError("a failed checksum")
        return body

    def garbage(self, problem: str, data: bytes) -> str:
        advice = "Check the line format" if is_text(data) else "Check the baud rate"
        return f"garbage on {self.spec['where']}: {problem} {shown(data)}. {advice}"

    def note_times(self, rows: "list[list[Reading]]", now_ms: int) -> None:
        for index, (heard_ms, last_gap_ms, _) in enumerate(self.timing):
            if any(row[index] is not None for row in rows):
                gap_ms = now_ms - heard_ms if last_gap_ms >= 0 else 0  # a preheat says nothing of the pace
                self.timing[index] = (now_ms, gap_ms, min(gap_ms, last_gap_ms or gap_ms))

    def overdue(self, now_ms: int) -> "list[Reading]":
        """Return a reason for each channel that is overdue, by `stale_after` and by the sender's own pace."""
        stale_ms, gaps = self.spec["stale_after_ms"], self.spec["gaps_to_stale"]
        late = [now_ms - heard_ms >= max(stale_ms, gaps * usual_ms) for heard_ms, _, usual_ms in self.timing]
        reason = f"the lines on {self.spec['where']} lack this name. Check the columns in the board file"
        if all(late):
            silence = f"silence on {self.spec['where']}. Check that the instrument is on and sending"
            reason = self.trouble or silence
        return [reason if is_late else None for is_late in late]
