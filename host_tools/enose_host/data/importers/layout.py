"""Finding a table in the first rows of a file: its separator, its header and its columns of numbers."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from enose.errors import EnoseError
from enose_host.data.importers import text
from enose_host.data.importers.text import NOISE, SAMPLE_LINES, Row
from enose_host.data.names import role
from enose_host.data.numbers import is_number, is_text
from enose_host.data.table import NoTable, check_width, distinct_names

SEPARATORS = ("\t", ";", ",", "|", " ")  # a tie goes to the earlier one
SAMPLE_CELLS = 200
UNIT = re.compile(
    r"[(\[].*[)\]]|pp[mb]v?|m?[vs]|[km]?(ohms?|ω)|[°º]?[cf]|deg ?c|% ?(rh)?|[hk]?pa|mbar|[mµu]?g/m.*"
    r"|min(utes)?|h|hours|sec(onds)?|units?|counts?|raw|adc|a\.?u\.?|volts?|[pnµum]a|hz"
    r"|text|[ymd/.: hs-]{5,}",
    re.I,
)
# A boot message has these, and a column's name does not.
MESSAGE = re.compile(r"\w: ?(0x|\d+$|\()|\.\.\.$|!$|^[-=*]{3}|= ?[\d.]*$")


@dataclass
class Layout:
    names: list[str]  # empty where a column has none
    numeric: list[bool]  # a column that is empty at first is read as text, and judged at the end
    header: list[str] | None  # its cells as written
    first: int  # the index of the first row of data
    sample: list[list[str]]  # rows of data from both ends
    units: Sequence[str] = ()  # the row under the header


def separator(sample: Sequence[str]) -> str:
    """Return the separator that gives the most numbers, in rows of one width."""

    def score(mark: str) -> tuple[float, int]:
        rows = [cells for _, cells in text.split(list(enumerate(sample)), mark)]
        texts = sum(is_text(cell) for cells in rows for cell in cells)
        # Spaces also split other tables' titles, which may add a few numbers.
        return max(_widths(rows).values(), default=0) * (0.9 if mark == " " else 1), -texts

    present = [mark for mark in SEPARATORS if any(mark in line for line in sample)] or [","]
    return max(present, key=score) if len(present) > 1 else present[0]


def _widths(rows: list[list[str]]) -> Counter[int]:
    """Score each width. Squares let a few full rows outweigh many messages that hold one number."""
    scores: Counter[int] = Counter()
    for cells in rows:
        scores[len(cells)] += sum(map(is_number, cells)) ** 2
    return scores


def find(rows: Sequence[list[str]], is_spaced: bool = False, is_stamped: bool = False) -> Layout:
    """Lay out a table from its first rows.

    With `is_spaced`, any sentence looks like a row of cells. With `is_stamped`, each row lost its time.
    """
    body = _last_rows_of_numbers(rows)
    width = _widths(body).most_common(1)[0][0]
    check_width(width)
    body = [cells for cells in body if len(cells) == width]
    places = [i for i in range(width) if _holds_numbers(body[: max(1, len(body) - 1)], i)]
    if not places:
        raise NoTable("it holds no column of numbers")
    first = _first_data_row(rows, places)
    at = _header_row(rows[: first + 1], places, width if is_spaced else None)
    at = _late_header(rows, first, width) if at is None and not is_spaced else at
    units: list[str] = []
    if at is None:
        first = next(n for n, cells in enumerate(rows) if n == first or _is_partial(cells, width))
        names = [""] * width
    else:
        units = rows[at + 1] if at + 1 < len(rows) and is_units_row(rows[at + 1], places) else []
        first = at + 1 + bool(units)
        cells = rows[at][1:] if rows[at][0] == "#" and len(rows[at]) > width else rows[at]
        if is_stamped and len(cells) == width + 1 and role(cells[0]) == "time":
            cells = cells[1:]
        if at and len(rows[at - 1]) == len(cells) and role(rows[at - 1][0]) == "time" and _is_unit(cells[0]):
            units, cells = cells[:1], [rows[at - 1][0], *cells[1:]]  # a header of two rows
        names = header_names(cells)
    early = (cells for cells in rows[first : first + SAMPLE_LINES] if _mostly(is_number, cells, places))
    sample = [*islice(early, len(body)), *body]
    numeric = [_holds_numbers(sample, i) for i in range(len(names))]
    return Layout(names, numeric, None if at is None else rows[at], first, sample, units)


def find_named(rows: Sequence[Row], is_header: Callable[[list[str]], bool]) -> Layout | None:
    """Lay out a table of text, whose header is known by its names."""
    for at, (_, cells) in enumerate(rows):
        if is_header(cells):
            places = list(range(len(cells)))
            first = at + 1 + (at + 1 < len(rows) and is_units_row(rows[at + 1][1], places))
            return Layout(header_names(cells), [False] * len(cells), cells, first, [])
    return None


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and is_text(cells[0]) and sum(map(is_number, cells)) * 2 < len(cells)


def is_units_row(cells: list[str], places: list[int]) -> bool:
    named = any(UNIT.fullmatch(cell.strip()) or cell.strip() == "-" for cell in cells)
    return named and _mostly(_is_unit, cells, places) and not any(map(is_number, cells))


def are_names(cells: list[str]) -> bool:
    """Say whether every cell could be a column's name."""
    is_message = any(MESSAGE.search(cell.strip()) or NOISE.search(cell) for cell in cells)
    is_message |= any(len(cell.split()) > 3 for cell in cells)
    return all(map(is_text, cells)) and not is_message and not cells[0].startswith("#")


def header_names(header: list[str]) -> list[str]:
    """Clean a header's cells. Noise from a serial line may come before the first name."""
    first = NOISE.split(header[0])[-1] if NOISE.match(header[0]) else header[0]
    names = [" ".join(cell.split()) for cell in [first.lstrip("#; "), *header[1:]]]
    if any("\ufffd" in name for name in names):
        raise EnoseError(text.NOT_UTF8)
    return distinct_names(names)


def _last_rows_of_numbers(rows: Sequence[list[str]]) -> list[list[str]]:
    """Return a sample of the last rows that hold a number, newest first. It ends at a row of names."""
    found: list[list[str]] = []
    for cells in reversed(rows):
        if any(map(is_number, cells)) and not is_comment(cells):
            found.append(cells)
            if len(found) >= max(8, min(SAMPLE_LINES, SAMPLE_CELLS // len(cells))):
                break
        elif len(found) > 3 and 1 < len(cells) == len(found[0]) and all(map(is_text, cells)):
            break
    if not found:
        raise NoTable("it holds no rows of numbers")
    return found if len(found) > 3 else found[: (len(found) + 1) // 2 + (len(found) == 3)]


def _holds_numbers(rows: list[list[str]], place: int) -> bool:
    cells = [row[place] for row in rows if place < len(row)]
    return sum(map(is_number, cells)) >= max(1, sum(map(is_text, cells)))


def _mostly(test: Callable[[str], bool], cells: list[str], places: list[int]) -> bool:
    return 2 * sum(test(cells[i]) for i in places if i < len(cells)) > len(places)


def _is_unit(cell: str) -> bool:
    return cell.strip() in ("", "-") or UNIT.fullmatch(cell.strip()) is not None


def _is_partial(cells: list[str], width: int) -> bool:
    return len(cells) == width and not any(map(is_text, cells))


def _first_data_row(rows: Sequence[list[str]], places: list[int]) -> int:
    """Return the first row of numbers. One such as "Gain,1,1,1" counts only if no header follows it."""
    first = None
    for n, cells in enumerate(rows):
        if len(cells) > places[-1] and _mostly(is_number, cells, places):
            first = n if first is None else first
            if not any(is_text(cells[i]) for i in places):
                break
        elif _mostly(is_text, cells, places) and n + 1 < len(rows):
            first = None
    return len(rows) - 1 if first is None else first


def _header_row(rows: Sequence[list[str]], places: list[int], width: int | None) -> int | None:
    """Return the fullest row of names above the data, which starts in the last of `rows`."""
    named = [n for n, cells in enumerate(rows[:-1]) if _could_be_header(cells, places, width)]
    above = set(named)
    named = [n for n in named if not (n - 1 in above and _mostly(_is_unit, rows[n], places))]
    if named:
        return max(reversed(named), key=lambda n: _header_score(rows[n], places))
    # Channels may be named by numbers, as in "time,1,2,3".
    texts = [i for i, cell in enumerate(rows[-1]) if is_text(cell) and not NOISE.search(cell)]
    has_corner = 0 in texts and places[0] == 0 and not re.search(r"\d", rows[-1][0])
    is_header = has_corner or any(role(rows[-1][i]) in ("time", "phase", "label") for i in texts)
    return len(rows) - 1 if is_header else None


def _late_header(rows: Sequence[list[str]], first: int, width: int) -> int | None:
    """A board that restarts prints its header after some old rows."""
    later = range(first + 1, min(first + SAMPLE_LINES, len(rows) - 1))
    return next((n for n in later if len(rows[n]) == width > 2 and are_names(rows[n])), None)


def _could_be_header(cells: list[str], places: list[int], width: int | None) -> bool:
    if width and len(cells) - (cells[0] == "#") not in (width, width - 1):
        return False
    is_message = any(MESSAGE.search(cell.strip()) for cell in cells)
    is_noise = any(NOISE.search(cell.replace("\ufffd", "")) for cell in cells[1:] or cells)
    return _mostly(is_text, cells, places) and not is_message and not is_noise


def _header_score(cells: list[str], places: list[int]) -> tuple[int, bool]:
    return sum(is_text(cells[i]) for i in places if i < len(cells)), not cells[0].startswith("#")
