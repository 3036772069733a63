"""Reading a text file in blocks of whole lines, and splitting lines into cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from enose.errors import EnoseError

Row = tuple[int, list[str]]  # the line's number, and its cells
Line = tuple[int, str]

MAX_FILE_BYTES = 1 << 30
MAX_LINE_BYTES = 1 << 20
MAX_LINES_IN_A_CELL = 20
FIRST_BLOCK_BYTES = 1 << 18  # the table must start in this block
BLOCK_BYTES = 1 << 22
SAMPLE_LINES = 40
SAMPLE_CHARACTERS = 1500
PADDING = b"\x00\xff\x1a"  # what a memory card or a terminal leaves after the last write
NOISE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufffd]")
COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
NOT_UTF8 = "it is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8 or .xlsx"


@dataclass(frozen=True)
class Block:
    """Whole lines of a file. Only the file's last line may lack its line end."""

    first_line: int
    data: bytes

    @cached_property
    def line_ends(self) -> int:
        return count(self.data, "\n")

    @property
    def is_unfinished(self) -> bool:
        return bool(self.data.rpartition(b"\n")[2].strip())

    def lines(self) -> list[Line]:
        """Return the numbered lines that hold anything. Bytes that are not UTF-8 become U+FFFD."""
        text = self.data.decode(errors="replace").replace("\ufeff", "")
        text = COLOUR.sub("", text) if "\x1b" in text else text
        numbered = enumerate(text.replace("\r", "").split("\n"), self.first_line)
        return [(number, line) for number, line in numbered if line.strip()]

    def cut(self, place: int) -> tuple["Block", "Block"]:
        """Split the block before the line that holds the byte at `place`, and outside any quotes."""
        end = _outside_quotes(self.data, self.data.rfind(b"\n", 0, place) + 1)
        before = self.data[:end]
        return Block(self.first_line, before), Block(self.first_line + count(before, "\n"), self.data[end:])

    def from_line(self, line: int) -> "Block":
        return Block(line, self.data.split(b"\n", line - self.first_line)[-1])


def count(data: bytes, character: str) -> int:
    """Count a character. numpy is several times faster at this than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def blocks(path: Path) -> Iterator[Block]:
    """Yield the file in blocks, without the padding at its end."""
    line, size = 1, FIRST_BLOCK_BYTES
    with path.open("rb") as file:
        data = file.read(size)
        while data:
            is_last = not file.peek(1)
            end = len(data) if is_last else _last_line_end(data)
            if end:
                file.seek(end - len(data), 1)
                block = Block(line, _with_newlines(data.rstrip(PADDING) if is_last else data[:end]))
                yield block
                line, data, size = line + block.line_ends, b"", BLOCK_BYTES
            elif len(data := data.rstrip(PADDING)) > MAX_LINE_BYTES:
                raise EnoseError(f"it has a line over the limit of {MAX_LINE_BYTES:,} bytes")
            data += file.read(size)


def _last_line_end(data: bytes) -> int:
    return _outside_quotes(data, data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1)


def _outside_quotes(data: bytes, end: int) -> int:
    """Move a line end back to the start of a quoted cell that it falls in."""
    if b'"' not in data:
        return end
    quotes, place = data.count(b'"', 0, end), end
    for _ in range(MAX_LINES_IN_A_CELL):
        if quotes % 2 == 0:
            return place or end
        earlier = data.rfind(b"\n", 0, max(place - 1, 0)) + 1
        quotes, place = quotes - data.count(b'"', earlier, place), earlier
    return end


def _with_newlines(data: bytes) -> bytes:
    """Replace old Mac line ends. Windows line ends stay, since every parser takes them."""
    if b"\r" in data and count(data, "\r") != count(data, "\n"):
        return re.sub(rb"\r*\n|\r", b"\n", data)
    return data


def sample(lines: Sequence[Line]) -> list[str]:
    """Return the last lines that hold a digit. They are past any title or boot message."""
    found: list[str] = []
    for _, line in reversed(lines):
        if len(found) == SAMPLE_LINES or (len(found) > 4 and sum(map(len, found)) > SAMPLE_CHARACTERS):
            break
        if len(line) > MAX_LINE_BYTES:
            raise EnoseError(f"it has a line over the limit of {MAX_LINE_BYTES:,} bytes")
        if re.search(r"\d", line) and not line.startswith("#"):
            found.append(line)
    return found[::-1]


def split(lines: Sequence[Line], separator: str) -> Iterator[Row]:
    """Yield the rows that hold anything. A quote that never closes affects only its own line."""
    at = 0
    while at < len(lines):
        number, line = lines[at]
        if '"' in line:
            cells, used = _quoted(lines, at, separator)
        else:
            cells, used = line.split(None if separator == " " else separator), 1
        at += used
        if any(map(str.strip, cells)):
            yield number, cells


def _quoted(lines: Sequence[Line], at: int, separator: str) -> tuple[list[str], int]:
    """Return the cells of the row that starts at this line, and the number of lines that it takes."""
    texts = [line for _, line in lines[at : at + (MAX_LINES_IN_A_CELL if lines[at][1].count('"') % 2 else 1)]]
    if separator == " ":
        texts = [text.strip().replace("\t", " ") for text in texts]
    for some, strict in (([text + "\n" for text in texts], True), (texts[:1], False)):
        reader = csv.reader(some, delimiter=separator, skipinitialspace=True, strict=strict)
        try:
            return next(reader), reader.line_num
        except csv.Error:
            continue
    raise EnoseError(
        f"line {lines[at][0]} has a cell over the limit of {csv.field_size_limit():,} characters"
    )
