"""What `record` shows: a live table on a terminal, and a line for each step elsewhere."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table as Grid
from rich.text import Text

from enose.types import Row, Table, Values
from enose_host.durations import format_ms
from enose_host.wording import ADVICE, listed

BARS = "▁▂▃▄▅▆▇█"
TREND_ROWS = 36
MOST_NAMED = 4
REDRAW_S = 0.1
COLOURS = {"baseline": "cyan", "sample": "green", "purge": "magenta"}


def by_reason(faults: dict[str, str]) -> dict[str, str]:
    """Return each reason once, with the names of the channels that share it."""
    groups = defaultdict(list)
    for channel, reason in faults.items():
        groups[reason].append(channel)
    return {reason: listed(channels, MOST_NAMED) for reason, channels in groups.items()}


def trend(values: Iterable[float | None]) -> str:
    known = [value for value in values if value is not None] or [0]
    low = min(known)
    span = max(max(known) - low, abs(low) / 50) or 1  # so that noise alone looks flat
    return "".join(" " if v is None else BARS[round((v - low) / span * (len(BARS) - 1))] for v in values)


class Guide:
    def __init__(self, config: Table, units: dict[str, str], timed: bool = True) -> None:
        """`timed` is false for a running node, whose phases' lengths are not known here."""
        self.units, self.period_ms = units, config["period_ms"]
        self.lengths_ms = config["cycle"] | {"warmup_ms": config["warmup_ms"]} if timed else {}
        if config["sensors"][0].get("scans"):
            self.lengths_ms["sample_ms"] = 0  # as long as the instrument takes
        self.console = Console(stderr=True, highlight=False)
        self.live = Live(console=self.console, auto_refresh=False, transient=True, redirect_stdout=False)
        self.history: deque[Values] = deque(maxlen=TREND_ROWS)
        self.baseline: Values = []
        self.bad: set[str] = set()
        self.label = self.count = self.phase = ""
        self.rows = 0
        self.drawn_s = 0.0

    def __enter__(self) -> "Guide":
        if self.console.is_terminal:
            self.live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.live.stop()

    def begin(self, label: str, number: int, total: int) -> None:
        self.label, self.count, self.phase = label, f"[{number}/{total}]", ""

    def prompt(self, phase: str) -> None:
        if phase != self.phase:
            self.phase, self.rows = phase, 0
            if phase in ("sample", "purge"):
                self.console.bell()
            span = f", {format_ms(self.length_ms())}" if self.length_ms() else ""
            self.console.print(self.heading(span), soft_wrap=True)
            self.draw()  # the next row may be half a minute away

    def show(self, row: Row, faults: dict[str, str]) -> None:
        self.rows += 1
        self.history.append(row[0])
        if row[1] == "baseline":
            self.baseline = row[0]
        for reason, channels in by_reason({c: r for c, r in faults.items() if c not in self.bad}).items():
            self.warn(f"{channels}: {reason}")
        if mended := [channel for channel in self.units if channel in self.bad and channel not in faults]:
            self.console.print(Text(f"{listed(mended, MOST_NAMED)}: good again"), soft_wrap=True)
        self.bad = set(faults)
        if time.monotonic() - self.drawn_s >= REDRAW_S:
            self.draw()

    def draw(self) -> None:
        self.drawn_s = time.monotonic()
        if self.live.is_started and self.history:
            self.live.update(self.picture(), refresh=True)

    def warn(self, text: str) -> None:
        self.console.print(Text(f"warning: {text}", "yellow"), soft_wrap=True)

    def length_ms(self) -> int:
        return self.lengths_ms.get(f"{self.phase}_ms", 0)

    def heading(self, span: str) -> Text:
        advice = ADVICE.get(self.phase, "").format(label=self.label)
        return Text.assemble(
            f"{self.count} ", (self.phase, COLOURS.get(self.phase, "dim")), f"{span}: {advice}"
        )

    def picture(self) -> Group:
        done_ms, length_ms = self.rows * self.period_ms, self.length_ms()
        minutes, seconds = divmod(max(length_ms - done_ms, 0) // 1000, 60)
        heading = self.heading(f", {minutes}:{seconds:02} left" if length_ms else "")
        return Group("", heading, ProgressBar(length_ms or None, done_ms, width=60), "", self.table())

    def table(self) -> Grid:
        table = Grid(box=None, pad_edge=False)
        for title in ("channel", "now", "", "change", "trend"):
            table.add_column(title, justify="right" if title in ("now", "change") else "left", no_wrap=True)
        room = max(self.console.height - 6, 1)
        for index, (channel, unit) in enumerate(list(self.units.items())[:room]):
            now, before = self.history[-1][index], self.baseline[index] if self.baseline else None
            change = f"{(now - before) / abs(before):+.1%}" if now is not None and before else ""
            value = Text("missing", "yellow") if now is None else f"{now:#.5g}"
            table.add_row(Text(channel), value, Text(unit), change, trend([r[index] for r in self.history]))
        if len(self.units) > room:
            table.add_row(f"and {len(self.units) - room} more", style="dim")
        return table
