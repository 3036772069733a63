"""Telling whether a logger stopped, or a capture started, in the middle of a value."""

import re
from collections.abc import Sequence

from enose_host.data.numbers import is_number, is_text

MIN_ROWS = 3  # fewer say nothing about how long a value should be


def last_line(line: int, cell: str, others: Sequence[str], is_short: bool) -> tuple[bool, list[str]]:
    """Judge a last line that has no line end by its last cell. Return whether to leave it out, and a note."""
    is_empty = not cell.strip() and len(others) >= MIN_ROWS and all(map(str.strip, others))
    if is_short or is_empty or is_cut(cell, others):
        return True, [left_out(line)]
    if _lacks_decimals(cell, others):
        return False, [f"line {line}, the last, has no line end, so {cell} may be unfinished"]
    return False, []


def left_out(line: int) -> str:
    return f"line {line}, the last, is unfinished and was left out"


def is_cut(cell: str, others: Sequence[str]) -> bool:
    """Say whether a cell is only a part of a value like the `others` in its column."""
    cell, others = cell.strip(), [other.strip() for other in others if other.strip()]
    if not cell or len(others) < MIN_ROWS or cell in others:
        return False
    if not all(map(is_number, others)):
        is_stamp = all(re.match(r"\d.*[-:/]", other) for other in others)
        return len(cell) < min(map(len, others)) if is_stamp else any(o.startswith(cell) for o in others)
    if is_text(cell) or cell in "+-":
        return bool(re.fullmatch(r"[-+\d.,]+(e[-+]?)?", cell, re.I))
    try:
        value, *values = (float(text.replace(",", ".")) for text in (cell, *others))
    except ValueError:
        return False
    if len(cell) >= min(map(len, others)):
        return False
    # A spreadsheet writes 150.0 as 150. So a short number is cut only if it is also far from the others.
    low, high = min(values), max(values)
    margin = max(high - low, abs(high + low) / 4)
    return cell[-1] in ".," or not low - margin <= value <= high + margin or abs(value) < min(low, high / 8)


def _lacks_decimals(cell: str, others: Sequence[str]) -> bool:
    """Say whether a number has fewer decimals than the `others`, which all have the same count."""
    counts = [len(re.split("[.,]", text.strip() + ".")[1]) for text in (cell, *others)]
    return is_number(cell) and len(others) >= MIN_ROWS and counts[0] < min(counts[1:]) == max(counts[1:])
