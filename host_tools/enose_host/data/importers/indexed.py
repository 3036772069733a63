"""Lines of `class index:value ...`, as LIBSVM and the gas sensor drift set write them."""

import re
from collections.abc import Sequence

import numpy as np

from enose.errors import EnoseError
from enose_host.data.importers import records, torn
from enose_host.data.importers.text import Line
from enose_host.data.numbers import is_number
from enose_host.data.table import DataTable

ROW = re.compile(r"\s*([^\s:;,#]+)(?:[;,\s] ?([^\s:]+))?((?:\s++\d{1,9}:[^\s:;]++)++)[\s;]*+(?:#.*)?")
TWO_PAIRS = re.compile(r"\s[012]:[-+.\de]++\s++\d++:[-+.\de]++(?!:)|(?:\s\d++:[-+.\de]++(?!:)){3}")


def matches(sample: Sequence[str]) -> bool:
    return 2 * sum(bool(TWO_PAIRS.search(line)) for line in sample) > len(sample)


def read(lines: Sequence[Line], is_unfinished: bool) -> DataTable:
    """Each line is one sample. The values are f1, f2 and so on, and one that a line omits is 0.

    A number after the class and a semicolon is the concentration, `ppmv`.
    """
    remarks = [line for line in lines if not re.search(r"\s\d+:", line[1])]
    lines, notes = sorted(set(lines) - set(remarks)), []
    counts = [line.count(":") for _, line in lines[-4:]]
    if is_unfinished and len(counts) > 1 and counts[-1] < min(counts[:-1]) == max(counts[:-1]):
        notes.append(torn.left_out(lines.pop()[0]))
    labels, amounts, pairs = zip(*(_row(*line) for line in lines), strict=True)
    first, last = min(1, *(int(one[:, 0].min()) for one in pairs)), max(int(one[:, 0].max()) for one in pairs)
    records.check_size(len(pairs), last + 1 - first)
    values = np.zeros((last + 1 - first, len(pairs)))
    for row, one in enumerate(pairs):
        values[one[:, 0].astype(int) - first, row] = one[:, 1]
    columns = {"label": np.array(labels, object)}
    if not np.isnan(amounts).all():
        columns["ppmv"] = np.array(amounts)
    columns |= {f"f{index}": column for index, column in enumerate(values, first)}
    numbers = np.array([number for number, _ in lines])
    return DataTable(
        columns,
        numbers,
        "index:value lines",
        roles={"ppmv": "target"},
        row_is_sample=True,
        remarks=remarks,
        notes=notes,
    )


def _row(number: int, line: str) -> tuple[str, float, np.ndarray]:
    try:
        if match := ROW.fullmatch(line):
            pairs = np.array(match[3].replace(":", " ").split(), float).reshape(-1, 2)
            return (
                f"{float(match[1]):g}" if is_number(match[1]) else match[1],
                float(match[2] or "nan"),
                pairs,
            )
    except ValueError:
        pass
    raise EnoseError(f"line {number} is not a class followed by index:value pairs: {line[:40]!r}")
