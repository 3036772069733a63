"""A picture of a data set: one panel for each channel, and one colour for each class."""

import io
from collections import defaultdict
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from enose.errors import EnoseError
from enose_host.data.arrays import Array
from enose_host.data.dataset import Dataset
from enose_host.data.recording import Recording
from enose_host.files import write_atomic

FORMATS = (".png", ".svg", ".pdf")
MAX_PANELS = 16
MAX_CLASSES = 20
MAX_LINES = 240
MAX_POINTS = 1000  # of one line


def save(found: Dataset, path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise EnoseError(f"a plot's name must end in {', '.join(FORMATS)}, unlike {path}")
    buffer = io.BytesIO()
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        draw(found).savefig(buffer, format=path.suffix[1:].lower(), dpi=110)
    write_atomic(path, buffer.getvalue())


def draw(found: Dataset) -> Figure:
    """Draw exposures as lines over time, and samples of one row as points in the order of the file."""
    channels = found.channels[:: -(-len(found.channels) // MAX_PANELS)]
    classes: dict[str, list[tuple[int, Recording]]] = defaultdict(list)
    for number, one in enumerate(found.recordings, 1):
        if one.label and one.phase is not None:  # its other rows are the end of the cycle before
            one = one.take(np.isin(one.phase, ("baseline", "sample")))
        classes[one.label or "no label"].append((number, one.select(channels)))
    labels = sorted(classes)[:MAX_CLASSES]
    colours = matplotlib.colormaps["tab10" if len(labels) <= 10 else "tab20"](np.arange(len(labels)))
    across = min(len(channels), 3 if len(channels) < 10 else 4)
    down = -(-len(channels) // across)
    figure = Figure(
        figsize=(3.2 * across + 1.6, max(2.2 * down + 0.7, 0.22 * len(labels) + 1)), layout="constrained"
    )
    panels = [figure.add_subplot(down, across, place + 1, title=name) for place, name in enumerate(channels)]
    if all(len(one.values) == 1 for one in found.recordings):
        for label, colour in zip(labels, colours, strict=True):
            _points(panels, classes[label], colour)
        figure.supxlabel("sample, in the order of the files")
    else:
        unit, unit_s = _time_unit(found.recordings)
        for label, colour in zip(labels, colours, strict=True):
            for _, one in classes[label][:: len(classes[label]) * len(labels) // MAX_LINES + 1]:
                _lines(panels, one, colour, unit_s)
        figure.supxlabel(f"{unit} from the start of the exposure")
    figure.legend([Line2D([], [], color=colour) for colour in colours], labels, loc="outside right center")
    if len(channels) < len(found.channels) or len(labels) < len(classes):
        figure.suptitle(
            f"{len(channels)} of {len(found.channels)} channels, {len(labels)} of {len(classes)} classes"
        )
    return figure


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
        panel.plot([number for number, _ in samples], column, ".", color=colour, markersize=3)


def _lines(panels: list[Axes], one: Recording, colour: Array, unit_s: float | None) -> None:
    places = np.arange(len(one.values)) if unit_s is None or one.time_s is None else one.time_s / unit_s
    start = 0 if one.phase is None else int(np.argmax(one.phase == "sample"))
    shown = slice(None, None, len(places) // MAX_POINTS + 1)
    for panel, column in zip(panels, one.values.T, strict=True):
        marker = "." if len(places) == 1 else ""
        panel.plot(
            (places - places[start])[shown], column[shown], color=colour, lw=0.8, alpha=0.7, marker=marker
        )
