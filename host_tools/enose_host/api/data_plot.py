"""A picture of a data set: one panel for each channel, and one colour for each class."""

import io
import warnings
from collections import defaultdict
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from enose.errors import EnoseError
from enose_host.data.arrays import Array
from enose_host.data.dataset import Dataset
from enose_host.data.recording import Recording
from enose_host.files import write_atomic
from enose_host.tasks import page, plots

FORMATS = (".html", ".png", ".svg", ".pdf")
MAX_PANELS = 16
MAX_CLASSES = 20
MAX_LINES = 240
MAX_POINTS = 1000  # of one line


def save(found: Dataset, path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise EnoseError(f"a plot's name must end in {', '.join(FORMATS)}, unlike {path}")
    with plots.style():
        plot, words = draw(found)
        if path.suffix.lower() == ".html":
            parts = [page.text(words), page.picture(plot, "Each channel, coloured by class")]
            page.write(path, "The recordings", [page.Section("Each channel", parts)])
        else:
            plot.figure.suptitle(words)
            write_atomic(path, _image(plot, path.suffix[1:].lower()))


def _image(plot: plots.Plot, kind: str) -> bytes:
    buffer = io.BytesIO()
    if kind != "svg":
        warnings.filterwarnings("error", plots.MISSING_LETTER)
    try:
        plot.arrange().savefig(buffer, format=kind, dpi=120)
    except UserWarning:
        raise EnoseError(
            f"the font of a .{kind} plot lacks some letters of these names: end its name in .html or .svg"
        ) from None
    return buffer.getvalue()


def draw(found: Dataset) -> tuple[plots.Plot, str]:
    """Return the plot and its caption. Exposures are lines, and samples of one row are points."""
    channels = found.channels[:: -(-len(found.channels) // MAX_PANELS)]
    classes: dict[str, list[tuple[int, Recording]]] = defaultdict(list)
    for number, one in enumerate(found.recordings, 1):
        if one.label and one.phase is not None:  # its other rows are the end of the cycle before
            one = one.take(np.isin(one.phase, ("baseline", "sample")))
        classes[one.label or "no label"].append((number, one.select(channels)))
    labels = sorted(classes)[:MAX_CLASSES]
    colours = matplotlib.colormaps["tab10" if len(labels) <= 10 else "tab20"](np.arange(len(labels)))
    plot = plots.Plot(9, 1.8, channels, across=(3, 1))
    plot.legend = {label: Line2D([], [], color=colour) for label, colour in zip(labels, colours, strict=True)}
    if all(len(one.values) == 1 for one in found.recordings):
        for label, colour in zip(labels, colours, strict=True):
            _points(plot.panels, classes[label], colour)
        words = "Each dot is one sample, in the order of the files."
    else:
        unit, unit_s = _time_unit(found.recordings)
        for label, colour in zip(labels, colours, strict=True):
            for _, one in classes[label][:: len(classes[label]) * len(labels) // MAX_LINES + 1]:
                _lines(plot.panels, one, colour, unit_s)
        words = f"Each line is one recording, against the {unit} from the start of its exposure."
    if len(channels) < len(found.channels) or len(labels) < len(classes):
        words += f"\nThese are {len(channels)} of {len(found.channels)} channels, "
        words += f"and {len(labels)} of {len(classes)} classes."
    return plot, words


def _time_unit(recordings: list[Recording]) -> tuple[str, float | None]:
    if not all(one.period_ms for one in recordings if len(one.values) > 2):
        return "rows", None
    longest_s = max(len(one.values) * (one.period_ms or 0) / 1000 for one in recordings)
    if not longest_s:
        return "rows", None
    return ("hours", 3600) if longest_s > 10_000 else ("minutes", 60) if longest_s > 600 else ("seconds", 1)


def _points(panels: list[Axes], samples: list[tuple[int, Recording]], colour: Array) -> None:
    values = np.concatenate([one.values for _, one in samples])
    for panel, column in zip(panels, values.T, strict=True):
        panel.plot(
            [number for number, _ in samples], column, ".", color=colour, markersize=3, rasterized=True
        )


def _lines(panels: list[Axes], one: Recording, colour: Array, unit_s: float | None) -> None:
    places = np.arange(len(one.values)) if unit_s is None or one.time_s is None else one.time_s / unit_s
    start = 0 if one.phase is None else int(np.argmax(one.phase == "sample"))
    shown = slice(None, None, len(places) // MAX_POINTS + 1)
    for panel, column in zip(panels, one.values.T, strict=True):
        marker = "." if len(places) == 1 else ""
        line = (places - places[start])[shown], column[shown]
        panel.plot(*line, color=colour, lw=0.8, alpha=0.7, marker=marker, rasterized=True)
