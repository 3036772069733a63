"""Lines of `name:value` or `name=value` pairs, as for Arduino's serial plotter."""

import re
from collections import defaultdict
from collections.abc import Sequence

from enose.errors import EnoseError
from enose_host.data.importers import layout, records, torn
from enose_host.data.importers.text import NOISE, Line
from enose_host.data.numbers import is_number
from enose_host.data.table import DataTable

NUMBER = r"[-+]?(?:\d+(?:\.\d+|,\d+(?![,\d.]*,\d))?|\.\d+)(?:[eE][-+]?\d+)?"
PAIR = re.compile(
    rf"(?<![^\s,;|>])(?P<name>[^\W\d][^:=,;|\t]{{0,40}}?)\s*[:=]\s*"
    rf"(?:(?P<number>{NUMBER})(?P<unit>[^\s\d,;|:=./-][^\s,;|:=]{{0,7}})?(?![^\s,;|])"
    r"|(?P<text>\d[^\s,;|]*(?: \d\d:[\d:.]+)?|[^\s,;|:=]++(?![:=])))"
)
LAST_ROWS = 12
Pair = tuple[str, str, str]  # the name, the value and the unit


def matches(sample: Sequence[str]) -> bool:
    """Say whether most numbers in these lines have a name before them."""
    parsed = [_pairs(line) for line in sample if ":" in line or "=" in line]
    named = sum(bool(name) and is_number(value) for pairs in parsed for name, value, _ in pairs)
    return named > 0 and 2 * named > sum(
        len(re.findall(r"(?<![\w.:/-])-?\d[\d.]*(?![\w.:/-])", s)) for s in sample
    )


def read(lines: Sequence[Line], is_unfinished: bool) -> DataTable:
    """A row may take one line, or a line for each name. It ends where a name comes again."""
    units: dict[str, set[str]] = defaultdict(set)
    found: list[records.Record] = []
    for number, line in lines:
        pairs = [] if NOISE.search(line) or line.startswith("#") else _pairs(line)
        if any(name and is_number(value) for name, value, _ in pairs) or len(pairs) == 1 and pairs[0][0]:
            found.append((number, _named(pairs)))
            for name, value, unit in pairs:
                units[name].update([unit] if unit and is_number(value) else [])
    found = records.without_strays(records.in_one_spelling(found))
    notes: list[str] = []
    if is_unfinished and found and found[-1][0] == lines[-1][0]:
        *earlier, last = [record for _, record in found[-LAST_ROWS:]]
        name = list(last)[-1]
        others = [record for record in earlier if name in record]
        is_short = bool(others) and len(last) < min(map(len, others))
        is_cut, notes = torn.last_line(
            lines[-1][0], str(last[name]), [str(one[name]) for one in others], is_short
        )
        if is_cut:
            found, lines = found[:-1], lines[:-1]
    table = records.table(_rows(found), "name:value pairs")
    for name in table.columns:
        if len(units[name]) > 1:
            raise EnoseError(f"'{name}' comes in several units: {', '.join(sorted(units[name]))}")
    used = {number for number, _ in found}
    notes += records.notes_on_top(lines, table)
    table.remarks, table.notes = [line for line in lines if line[0] not in used], notes
    return table


def _pairs(line: str) -> list[Pair]:
    """Return a line's pairs. A value without a name, such as a clock at the start, has an empty name."""
    pairs: list[Pair] = []
    end, line = 0, line.replace('"', "")  # JSON that is printed over several lines has quotes
    for match in PAIR.finditer(line):
        pairs += _between(line[end : match.start()], pairs)
        name, end = match["name"].strip(), match.end()
        first, _, rest = name.partition(" ")
        if rest and pairs and line[: match.start()].rstrip()[-1:].isdigit() and layout.UNIT.fullmatch(first):
            pairs[-1], name = (*pairs[-1][:2], first), rest.strip()  # as in "T: 24 C H: 40 %"
        pairs.append((name, match["number"] or match["text"], match["unit"] or ""))
    return pairs + _between(line[end:], pairs) if pairs else []


def _between(text: str, pairs: list[Pair]) -> list[Pair]:
    """Return the bare values in the text between two pairs. A word after a number is its unit."""
    cells = [cell for cell in re.split(r"[\s,;|]+", text) if cell]
    if cells and pairs and text[:1] == " " and layout.UNIT.fullmatch(cells[0]):
        pairs[-1] = (*pairs[-1][:2], cells[0])
    return [("", cell, "") for cell in cells if cell.lstrip("-")[:1].isdigit()]


def _named(pairs: list[Pair]) -> dict[str, str]:
    record: dict[str, str] = {}
    for place, (name, value, _) in enumerate(pairs, 1):
        record[f"{name}_{place}" if name in record else name or f"column{place}"] = value
    return record


def _rows(found: list[records.Record]) -> list[records.Record]:
    rows: list[tuple[int, dict[str, object]]] = []
    for line, record in found:
        if not rows or rows[-1][1].keys() & record.keys():
            rows.append((line, {}))
        rows[-1][1].update(record)
    return list(rows)
