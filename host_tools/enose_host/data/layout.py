"""Finding a table among its first rows: the header, the first row of data, and which columns hold numbers."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose_host.data.cells import Row
from enose_host.data.names import role
from enose_host.data.numbers import is_number, is_text

MAX_COLUMNS = 5000  # the widest scan that a board may ask for has 2,001
UNIT = re.compile(
    r"[(\[].*[)\]]|pp[mb]v?|m?[vs]|[km]?(ohms?|ω)|[°º]?[cf]|deg ?c|% ?(rh)?|[hk]?pa|mbar|[mµu]?g/m.*", re.I
)


class NoTable(EnoseError):
    """The file holds no numbers at all."""


@dataclass
class Layout:
    names: list[str]  # "" where a column has none
    numeric: list[bool]
    header: list[str] | None  # its cells as written
    first: int  # the first row of data in the sample


def find(sample: list[Row]) -> Layout:
    rows = [cells for _, cells in sample]
    body = [cells for cells in rows if any(map(is_number, cells)) and not is_comment(cells)]
    if not body:
        raise NoTable("it holds no rows of numbers")
    body = body[len(body) // 2 :]  # past any title
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    if width > MAX_COLUMNS:
        raise EnoseError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}: is a row a sample?")
    places = [i for i in range(width) if _holds_numbers(body, i)]
    if not places:
        raise NoTable("it holds no column of numbers")
    first = next((n for n, cells in enumerate(rows) if _mostly(is_number, cells, places)), len(rows) - 1)
    at = _header_row(rows, first, places)
    if at is None:
        first = next(n for n, cells in enumerate(rows) if n == first or _is_partial(cells, width))
        numeric = [_holds_numbers(rows[first:], i) for i in range(width)]
        counts = accumulate(map(int, numeric))
        names = [f"ch{count}" if holds else "" for count, holds in zip(counts, numeric, strict=True)]
        return Layout(names, numeric, None, first)
    first = at + 1 + (at + 1 < first and _is_units_row(rows[at + 1], places))
    names = _names(rows[at][1:] if rows[at][0] == "#" and len(rows[at]) > width else rows[at])
    # A named column that starts empty is a channel that was missing then.
    numeric = [_holds_numbers(rows[first:], i, if_empty=True) for i in range(len(names))]
    return Layout(names, numeric, rows[at], first)


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and sum(map(is_number, cells)) * 2 < len(cells)


def _holds_numbers(rows: list[list[str]], place: int, if_empty: bool = False) -> bool:
    cells = [row[place] for row in rows[:30] if place < len(row)]
    numbers, texts = sum(map(is_number, cells)), sum(map(is_text, cells))
    return numbers >= texts if numbers or texts else if_empty


def _mostly(test: Callable[[str], bool], cells: list[str], places: list[int]) -> bool:
    return 2 * sum(test(cells[i]) for i in places if i < len(cells)) > len(places)


def _is_unit(cell: str) -> bool:
    return cell.strip() in ("", "-") or UNIT.fullmatch(cell.strip()) is not None


def _is_units_row(cells: list[str], places: list[int]) -> bool:
    return _mostly(_is_unit, cells, places) and not any(map(is_number, cells))


def _is_partial(cells: list[str], width: int) -> bool:
    return len(cells) == width and not any(map(is_text, cells))


def _header_row(rows: list[list[str]], first: int, places: list[int]) -> int | None:
    """The fullest row of names above the data. Titles are shorter, and units are told by their words."""
    named = [n for n in range(first) if _mostly(is_text, rows[n], places)]
    named = [n for n in named if not (n - 1 in named and _mostly(_is_unit, rows[n], places))]
    if named:
        return max(
            reversed(named), key=lambda n: sum(is_text(rows[n][i]) for i in places if i < len(rows[n]))
        )
    # Channels may be named by numbers, as in "time,1,2,3".
    cells = rows[first]
    texts = [i for i, cell in enumerate(cells) if is_text(cell)]
    is_header = any(role(cells[i]) in ("time", "phase", "label") or i == places[0] == 0 for i in texts)
    return first if is_header and first + 1 < len(rows) else None


def _names(header: list[str]) -> list[str]:
    names = [" ".join(cell.split()) for cell in [header[0].lstrip("#"), *header[1:]]]
    repeated = [key for key, count in Counter(map(channel_key, names)).items() if key and count > 1]
    if repeated:
        raise EnoseError(f"two columns are named '{repeated[0]}': rename one")
    return names
