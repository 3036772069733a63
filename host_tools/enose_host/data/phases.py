"""The phase of each row, from a column or from marker lines between the rows."""

import re
from collections import Counter

import numpy as np

from enose.errors import EnoseError
from enose_host.data.arrays import Array
from enose_host.data.names import PHASES, spaced, words
from enose_host.data.table import DataTable, as_text, mapped, run_starts
from enose_host.wording import counted

SPELLINGS = {
    **{phase: phase for phase in PHASES},
    **dict.fromkeys(("exposure", "sampling"), "sample"),
    **dict.fromkeys(("purging", "recovery", "flush"), "purge"),
}
START = {"start", "started", "starting", "begin", "iniciado", "inicio"}
END = {"end", "ended", "stop", "stopped", "finish", "finished", "done", "complete", "finalizado", "fim"}
CYCLE = {"cycle", "ciclo", "run", "trial", "measurement"}
FILLER = {"phase", "of", "de", "the", "no", "new", "now"}
MIN_SAMPLE_ROWS = 3  # lines that come more often than this only count the rows


def from_column(table: DataTable, name: str, markers: tuple[str, ...]) -> Array | None:
    """A phase may be typed only where it changes. `markers` give the phase of other words or codes."""
    cells = as_text(table.columns[name])
    stated = {text.lower(): phase for phase, text in _pairs(markers)}
    starts, found = run_starts(cells), list[str]()
    if not any(cells[starts]):
        return None
    known = {cell: stated.get(cell.lower()) or _spelled(cell) for cell in set(cells[starts])}
    for row, cell in zip(starts, cells[starts], strict=True):
        if not known[cell] and (cell or not found):
            raise EnoseError(
                f"line {table.lines[row]} has the phase {cell[:40]!r}, which is not one of "
                f"{', '.join(PHASES)}. Say which it is, as in --marker sample={cell[:40] or 'TEXT'}"
            )
        found.append(known[cell] or found[-1])
    return np.repeat(found, np.diff(starts, append=len(cells)))


def holds_phases(column: Array, markers: tuple[str, ...]) -> bool:
    """Say whether a column of text has nothing but the names of phases, with `sample` among them."""
    stated = {text.lower(): phase for phase, text in _pairs(markers)}
    if column.dtype.kind != "O" or not (stated.get(column[0].lower()) or _spelled(column[0])):
        return False
    found = set(mapped(column, lambda cell: stated.get(cell.lower()) or _spelled(cell))[column != ""])
    return "" not in found and {"sample"} < found


def from_markers(table: DataTable, markers: tuple[str, ...]) -> tuple[Array, Array] | None:
    """Return each row's phase and the number of its cycle, or None if no lines mark them."""
    stated = sorted(_pairs(markers), key=lambda pair: -len(pair[1]))
    rows = np.searchsorted(table.lines, [line for line, _ in table.remarks]).tolist()
    phases = [_stated(text, stated) if stated else _told(text) for _, text in table.remarks]
    found: dict[int, str] = {}
    for row, phase in zip(rows, phases, strict=True):
        if phase and found.get(row) != "sample":  # a pump that starts with the sample is no purge
            found[row] = phase
    count = len(table.lines)
    starts = [row for row, phase in found.items() if phase == "sample" and row < count]
    is_sure = (
        len(found) > 1 and count >= MIN_SAMPLE_ROWS * len(starts) and any(0 < row < count for row in found)
    )
    if not starts or not (stated or is_sure):
        return None
    table.remarks = [remark for remark, phase in zip(table.remarks, phases, strict=True) if not phase]
    order = ["baseline" if next(iter(found.values())) == "sample" else "rest", *found.values()]
    lengths = np.diff([0, *found, count])
    repeats = np.cumsum([0, *(a == b == "sample" for a, b in zip(order, order[1:], strict=False))])
    if not stated:
        table.notes.append("marker lines cut the log into phases. --marker PHASE=TEXT reads them another way")
    return np.repeat(order, lengths), np.repeat(repeats, lengths)


def remarks_note(table: DataTable, has_phases: bool) -> str | None:
    """Say which lines between the rows were passed over. Comments are named only if they may be markers."""
    between = [(line, text) for line, text in table.remarks if line > table.lines[0]]
    shapes = Counter(re.sub(r"\d+", "", text) for _, text in between)
    may_mark = not has_phases and max(shapes.values(), default=0) > 1
    if not (shown := [remark for remark in between if may_mark or not remark[1].startswith("#")]):
        return None
    line, text = shown[0]
    advice = ". If they mark phases, give --marker PHASE=TEXT" if may_mark else ""
    start = "".join(filter(str.isprintable, text[:400])).strip("#_-= ")[:40]
    return f"passed over {counted(len(shown), 'line')} of text, from line {line}: {start!r}{advice}"


def _pairs(markers: tuple[str, ...]) -> list[tuple[str, str]]:
    return [
        (phase.strip().lower(), text.strip()) for phase, _, text in (one.partition("=") for one in markers)
    ]


def _spelled(cell: str) -> str:
    return SPELLINGS.get("".join(words(cell)), "")


def _stated(line: str, markers: list[tuple[str, str]]) -> str:
    """A marker matches whole words, so `ON` is not found in `DONE`."""
    plain = f" {spaced(line)} "
    matching = (
        phase for phase, text in markers if (f" {spaced(text)} " in plain if words(text) else text in line)
    )
    return next(matching, "")


def _told(line: str) -> str:
    """Return the phase that a line such as `# purge` or `CYCLE 3 START` begins."""
    said = {word for word in words(line[:400]) if not word.isdigit()} - FILLER
    subject = said - START - END
    if len(subject) != 1:
        return ""
    if subject <= CYCLE:
        return "baseline" if said & END else "sample"
    phase = SPELLINGS.get(subject.pop(), "")
    return {"sample": "purge"}.get(phase, "") if said & END else phase
