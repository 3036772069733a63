"""Numbers as people write them."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from enose.errors import EnoseError
from enose_host.data.arrays import Array

MISSING = {
    *("", "-", "--", "---", "–", "—", "?", "nan", "-nan", "na", "n/a", "<na>", "null", "none"),
    *("inf", "-inf", "infinity", "-infinity", "ovf", "err", "error", "unavailable", "unknown"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
NUMBER = re.compile(
    r"[-+]?(\d+([.,]\d+|\.)?|[.,]\d+|[1-9]\d{0,2}([.,'’\xa0\u202f]\d{3})+([.,]\d+)?)(e[-+]?\d+)?", re.I
)
SEVERAL_POINTS = re.compile(r"\.\d+\.")
# Full-width characters, as an East Asian keyboard types them, and the typographic minus.
TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
OVERFLOW = 2**32 - 1  # what a 32-bit logger writes for a failed read
LARGEST = 1e30  # anything beyond is a fault code, and would overflow a board's float32
FAULT_CODES = (-127, -200, -999, -999.9, -999.99, -9999, -99999, -32768)


def _plain(cell: str) -> str:
    """Return the cell in ASCII. A spreadsheet's accounting format writes -24.1 as (24.1)."""
    cell = cell.strip() if cell.isascii() else cell.strip().translate(TO_ASCII)
    return "-" + cell[1:-1] if cell[:1] == "(" and cell[-1] == ")" else cell


@lru_cache(4096)
def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(_plain(cell)) is not None


@lru_cache(4096)
def is_text(cell: str) -> bool:
    return not is_number(cell) and cell.strip().lower() not in MISSING


class Numbers:
    """Converts one file's cells, with the decimal and thousands marks that a sample of them shows."""

    def __init__(self, sample: Sequence[str], separator: str) -> None:
        joined = " ".join(sample)
        if joined.isascii() and "," not in joined and not SEVERAL_POINTS.search(joined):
            sample = [cell for cell in sample if "." in cell][:1]  # there is nothing to decide
        sample = [_plain(cell).lstrip("+-") for cell in sample if is_number(cell)]
        self.thousands = _thousands_mark(sample, separator)
        points_only = any("." in cell for cell in sample) and not any("," in cell for cell in sample)
        marks = {",": "," if points_only else "."} | dict.fromkeys("'’\xa0\u202f" + self.thousands)
        self.marks = str.maketrans(marks)
        self.decimal = "," if self.thousands != "," and any("," in cell for cell in sample) else "."

    def convert(self, cells: Sequence[str], lines: Sequence[int], name: str) -> Array:
        """Return the cells as floats, with NaN where a value is missing."""
        try:
            plain = (
                [cell.translate(self.marks) for cell in cells]
                if self.decimal == "," or self.thousands
                else cells
            )
            return np.fromiter(map(float, plain), float, len(cells))
        except ValueError:
            return np.array([self._one(cell, line, name) for cell, line in zip(cells, lines, strict=True)])

    def _one(self, cell: str, line: int, name: str) -> float:
        if cell.strip().lower() in MISSING:
            return np.nan
        try:
            return float(_plain(cell).translate(self.marks))
        except ValueError:
            raise EnoseError(
                f"line {line} has the text {cell[:40]!r} in the number column '{name}'. "
                "Correct it, or leave the cell empty"
            ) from None


def blank_faults(columns: Array, missing: Sequence[float]) -> set[float]:
    """Set fault codes and `missing` values to NaN, in (columns, rows). Return the codes that were inferred.

    A code such as -200 is inferred where no other reading comes near it.
    """
    lows, highs = (end.reduce(columns, axis=1).tolist() for end in (np.fmin, np.fmax))
    found = (_blank(*one, missing) for one in zip(columns, lows, highs, strict=True))
    return set(filter(None, found))


def _blank(values: Array, low: float, high: float, missing: Sequence[float]) -> float | None:
    if low < -LARGEST or high > LARGEST:
        values[np.abs(values) > LARGEST] = np.nan
    for code in (OVERFLOW, *missing):
        if low <= code <= high:
            values[values == code] = np.nan
    if low in FAULT_CODES and low not in missing and not np.any((values > low) & (values < low / 4)):
        values[values == low] = np.nan
        return low
    return None


def numbers_or_text(cells: Array, lines: Array, name: str, separator: str = ";") -> Array:
    """Return a column of strings as floats if most of its values are numbers, and otherwise unchanged."""
    filled = cells[cells != ""]
    sample = filled[:: len(filled) // 200 + 1].tolist()
    if sum(map(is_text, sample)) > sum(map(is_number, sample)):
        return cells
    return Numbers(sample, separator).convert(cells.tolist(), lines.tolist(), name)


def _thousands_mark(sample: list[str], separator: str) -> str:
    marked = {mark: [cell for cell in sample if mark in cell] for mark in ",."}
    groups = {
        mark: bool(cells)
        and all(re.fullmatch(rf"[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?", c) for c in cells)
        for (mark, cells), other in zip(marked.items(), ".,", strict=True)
    }
    if groups[","] and (marked["."] or any(cell.count(",") > 1 for cell in marked[","])):
        return "." if groups["."] and separator == ";" and not _both(sample, ",", ".") else ","
    if groups["."] and (marked[","] or any(cell.count(".") > 1 for cell in marked["."])):
        return "."
    if groups[","] and separator != ";" and len(marked[","]) < len(sample):
        raise EnoseError(
            f"'{marked[','][0]}' may have a decimal comma or a thousands mark. Save the file without either"
        )
    return ""


def _both(sample: list[str], first: str, second: str) -> bool:
    return any(0 <= cell.find(first) < cell.find(second) for cell in sample)
