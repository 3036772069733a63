"""Plots that are laid out twice, for a desktop and for a phone, with the same size of text."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len, chop_cells

from enose.types import Table

PHONE_IN = 3.8  # a phone's screen, less the page's margins
LETTERS_AN_INCH = 11
LINE_IN = 0.17
RIGHT_IN = 0.1  # for a last tick that appears only after the layout
MOST_LINES = 4  # of one name
BLUE, ORANGE, GREY = "#1f6fb2", "#d9730d", "#8a9199"
MISSING_LETTER = "Glyph .* missing from"  # how matplotlib warns of a letter that its font lacks
STYLE: Table = {
    "text.parse_math": False,  # names are users' text, so a `$` in one is not mathematics
    "svg.fonttype": "none",  # the browser draws the text, and it has fonts for every language
    "font.size": 9.5,
    "axes.titlesize": "medium",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.labelsize": "medium",
    "figure.constrained_layout.h_pad": 0.07,
    "legend.frameon": False,
    "legend.markerscale": 1.5,
}


@contextmanager
def style() -> Iterator[None]:
    """Use the reports' style inside a `with` block."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", MISSING_LETTER)
        yield


def wrapped(name: str, letters: int) -> str:
    """Break a name into lines. A Chinese letter counts twice. A name that is too long loses its middle."""
    lines = [""]
    words = "".join(letter if letter.isprintable() else " " for letter in name).split()
    for word in words:
        joined = f"{lines[-1]} {word}".lstrip()
        if cell_len(joined) <= letters:
            lines[-1] = joined
        else:
            lines += chop_cells(word, letters)
    lines = [line for line in lines if line]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = ["…" + chop_cells(" ".join(words)[::-1], letters - 1)[0][::-1]]
    return "\n".join(lines)


def _letters(names: Iterable[str]) -> int:
    """Return the width of the longest line."""
    return max((cell_len(line) for name in names for line in name.split("\n")), default=0)


class Plot:
    """A figure with one panel for each title. Titles and the legend take their room beside the panels'.

    Args:
        width, height: The whole width on a desktop, and the height of each panel, in inches.
        across: How many panels stand side by side, on a desktop and on a phone.
    """

    def __init__(
        self, width: float, height: float, titles: Sequence[str] = ("",), across: tuple[int, int] = (1, 1)
    ) -> None:
        self.width, self.height, self.titles, self.across = width, height, titles, across
        self.figure = Figure(layout="constrained")
        self.panels = [self.figure.add_subplot() for _ in titles]
        self.legend: dict[str, Artist] = {}  # each name, and its mark

    def take_legend(self, panel: Axes) -> None:
        """Add everything that was drawn with a label in this panel to the legend."""
        marks, names = panel.get_legend_handles_labels()
        self.legend |= zip(names, marks, strict=True)

    def arrange(self, for_phone: bool = False) -> Figure:
        width = PHONE_IN if for_phone else self.width
        across = min(self.across[for_phone], len(self.panels))
        down = -(-len(self.panels) // across)
        margin = max(_letters(label.get_text() for label in self.panels[0].get_yticklabels()) + 2, 6)
        titles = [wrapped(title, int(width / across * LETTERS_AN_INCH) - margin) for title in self.titles]
        grid = self.figure.add_gridspec(down, across)
        for place, (panel, title) in enumerate(zip(self.panels, titles, strict=True)):
            panel.set_subplotspec(grid[place])
            panel.set_title(title)
        lines = down * max(len(title.splitlines()) for title in titles) + self._add_legend(width)
        self.figure.set_size_inches(width, down * self.height + lines * LINE_IN)
        self.figure.set_layout_engine("constrained", rect=(0, 0, 1 - RIGHT_IN / width, 1))
        return self.figure

    def svg(self, for_phone: bool) -> bytes:
        buffer = io.BytesIO()
        dpi = 200 if for_phone else 130  # of the parts that are marked `rasterized`
        self.arrange(for_phone).savefig(buffer, format="svg", dpi=dpi, transparent=True)
        return buffer.getvalue()

    def _add_legend(self, width: float) -> float:
        """Put the legend under the panels, in as many columns as fit. Return its height in lines of text."""
        self.figure.legends.clear()
        if not self.legend:
            return 0
        names = [wrapped(name, int((PHONE_IN - 0.7) * LETTERS_AN_INCH)) for name in self.legend]
        columns = max(min(int(width / (_letters(names) / LETTERS_AN_INCH + 0.45)), len(names)), 1)
        marks = list(self.legend.values())
        self.figure.legend(
            marks, names, loc="outside lower left", ncols=columns, handlelength=1.4, columnspacing=1
        )
        rows = -(-len(names) // columns)
        return 1 + sum(sorted(1.3 + name.count("\n") for name in names)[-rows:])
