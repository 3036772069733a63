"""Answering a monitor that asks for records again. docs/mqtt.md has the protocol.

A request changes nothing on the node. This module is loaded only while requests come.
"""

import io
import json

from enose.link import boots, records, segment
from enose.link.frames import Cursor
from enose.link.records import NOWHERE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator

    from enose.link.outbox import Outbox
    from enose.link.records import Item, Position
    from enose.types import Table


SKIPPED_BYTES = 16  # what a record that is read and not sent counts as, so that sampling never waits long
LEAST_BYTES = 256  # of an answer. It has room for about one record


class Refiller:
    def __init__(self, boot: str, outbox: "Outbox") -> None:
        self.boot, self.outbox, self.store = boot, outbox, outbox.store
        self.orders = {boot: outbox.order}
        self.name, self.cursor = "", Cursor()  # where the last answer stopped reading
        self.passed = NOWHERE
        self.is_short_of_heap = False

    def answer(self, data: bytes, max_bytes: int) -> bytes | None:
        """Return the answer to a request. Return None if it is malformed or a file cannot be read."""
        while True:
            try:
                request = json.loads(data)
                text = io.BytesIO()
                text.write(('{"boot":"%s","id":%d,' % (self.boot, request["id"])).encode())
                write = self._records if "ranges" in request else self._boots
                write(request, text, LEAST_BYTES if self.is_short_of_heap else max_bytes)
                return text.getvalue()
            except (ValueError, TypeError, LookupError, RuntimeError, OverflowError, OSError):
                self.name = ""
                return None
            except MemoryError:
                self.name = ""
                if self.is_short_of_heap:
                    return None
                self.is_short_of_heap = True

    def _boots(self, request: "Table", text: io.BytesIO, max_bytes: int) -> None:
        text.write(b'"boots":[')
        comma, more = "", b"false"
        for at, entry in enumerate(boots.ended(self.store, self.outbox.order)):
            if text.tell() >= max_bytes:
                more = b"true"
            elif at >= request["skip"]:
                del entry["order"]
                text.write((comma + json.dumps(entry)).encode())
                comma = ","
        text.write(b'],"more":' + more + b"}")

    def _records(self, request: "Table", text: io.BytesIO, max_bytes: int) -> None:
        """`through` is the last `seq` that was looked for. Wanted records up to it are sent, or are gone."""
        boot, ranges = request["boot"], request["ranges"]
        order, through = self._order(boot), int(ranges[-1][1])
        start, comma, skipped = (order, ranges[0][0]), "", 0
        text.write(b'"records":[')
        items = self._items_from(start)
        for item in items if order else ():
            place = self.passed = records.position(item)
            if place < start:
                continue
            if place > (order, through):
                break
            while ranges[0][1] < place[1]:
                ranges.pop(0)
            if ranges[0][0] <= place[1] and item[0].boot == boot:
                kind, payload = records.message(item, self.outbox.starts.get(boot))
                text.write(('%s["%s",%s]' % (comma, kind, payload)).encode())
                comma = ","
            else:
                skipped += 1
            if text.tell() >= max_bytes or skipped >= max_bytes // SKIPPED_BYTES or place[1] == through:
                through = place[1]
                break
        items.close()
        text.write(('],"through":%d}' % through).encode())

    def _order(self, boot: str) -> int:
        """Return a boot's order, or 0 if the node does not know that boot."""
        if boot not in self.orders:
            found = [e["order"] for e in boots.ended(self.store, self.outbox.order) if e["boot"] == boot]
            self.orders = {self.boot: self.outbox.order, boot: found[0] if found else 0}
        return self.orders[boot]

    def _items_from(self, start: "Position") -> "Generator[Item, None, None]":
        """Yield records in order, from `start` or a little before it."""
        goes_on = self.name and self.passed == (start[0], start[1] - 1)
        if goes_on:
            yield from segment.read(self.store, self.name, self.cursor)
        names = boots.stored(self.store)
        at = names.index(self.name) + 1 if goes_on and self.name in names else self._locate(names, start)
        for name in names[at:]:
            self.name, self.cursor = name, Cursor()
            yield from segment.read(self.store, name, self.cursor, start)
        self.name = ""
        yield from self.outbox.held

    def _locate(self, names: list[str], start: "Position") -> int:
        """Return the index of the last segment that begins at or before `start`, by binary search."""
        low, high = 0, len(names)
        while high - low > 1:
            middle = (low + high) // 2
            first = boots.first_position(self.store, names[middle])
            low, high = (middle, high) if first and first <= start else (low, middle)
        return low
