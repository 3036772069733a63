"""What terminals and sketches put around a line of readings: a time stamp, a tag, or brackets."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from enose_host.data.importers.text import Line
from enose_host.data.table import DataTable

TIME_COLUMN = "received"
TIME = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T])?\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?:Z|[-+]\d\d:\d\d)?"
# Arduino's monitor writes "10:00:00.250 -> ", PlatformIO's "10:00:00.250 > ", and others "[10:00:00] ".
STAMP = re.compile(rf"\s*(?:\[({TIME})\]:?|({TIME})(?: *-?>|:(?= )| -(?= )))[ \t]*")
# A bare stamp is a prefix only where the rest of the line has another separator.
BARE_STAMP = re.compile(rf"\s*({TIME})() +(?=[-\d.]+[,;] ?[-\d.]+(?:[,;]|\s*$|\.)|[A-Za-z{{][^,;]*[:=])")
TAG = re.compile(r"\s*+([A-Za-z][\w ]{0,30}(?:[:=]|-?>| - ))\s*+(?=(?:[-\d.]++[,;\t ]++){2}[-\d.])")
# Python's bytes, lists and tuples, and the quotes or semicolons of a spreadsheet that did not split a line.
BRACKETS = re.compile(
    r"\s*+(?:b'(.*?)(?:\\r)?(?:\\n)?'|\[([^\[\]]*+)\],?|\(([^(),]*+,[^()]*+)\)|<([^<>]*+)>"
    r'|"([^"]*+)";*|([^;,]*+,[^;]*+);+)\s*'
)


class Wrapping:
    """The wrapping that most lines of a sample have."""

    def __init__(self, sample: Sequence[str]) -> None:
        self.stamp = next((form for form in (STAMP, BARE_STAMP) if _most(sample, form.match)), None)
        sample = [line[match.end() :] if (match := self._stamp(line)) else line for line in sample]
        if self.stamp is BARE_STAMP and any(re.search(r"\d +-?\d", line) for line in sample):
            self.stamp = None  # a table with spaces between its cells and decimal commas
        tags = Counter(match[1] for line in sample if (match := TAG.match(line)))
        self.tag = next((tag for tag, count in tags.items() if 2 * count > len(sample)), "")
        sample = [line.strip().removeprefix(self.tag) for line in sample]
        self.has_brackets = _most(sample, BRACKETS.fullmatch)
        self.has_brackets &= _most(sample, lambda line: line.count(",") > 1 or line[-1:] not in ';"')
        self.stamps: dict[int, str] = {}

    def __bool__(self) -> bool:
        return bool(self.stamp or self.tag or self.has_brackets)

    def _stamp(self, line: str) -> re.Match[str] | None:
        return self.stamp.match(line) if self.stamp else None

    def removed(self, lines: Sequence[Line]) -> list[Line]:
        """Return the bare lines, and remember each one's stamp."""
        bare = []
        for number, line in lines:
            if match := self._stamp(line):
                self.stamps[number], line = match[1] or match[2], line[match.end() :]
            line = line.lstrip().removeprefix(self.tag) if self.tag else line
            if self.has_brackets and (match := BRACKETS.fullmatch(line)):
                line = match[match.lastindex or 0]
            if line.strip():
                bare.append((number, line))
        return bare

    def add_times(self, table: DataTable) -> None:
        if self.stamp and TIME_COLUMN not in table.columns:
            stamps = [self.stamps.get(line, "") for line in table.lines.tolist()]
            table.columns[TIME_COLUMN] = np.array(stamps, object)
            table.added.append(TIME_COLUMN)
            table.format = f"serial monitor, {table.format}"


def _most(sample: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(line)) for line in sample) > len(sample)
