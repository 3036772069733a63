"""Drawing dispersion plots, their crop and the classifiers' scores."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from enose.types import Table
from enose_host.data.grids import compensation_volts
from enose_host.data.recording import Array, Recording
from enose_host.methods.dms import cropping
from enose_host.tasks import page
from enose_host.tasks.page import Section
from enose_host.tasks.plots import BLUE, Plot

MOST_CLASSES = 12
IONS = {"pos": "positive ions", "neg": "negative ions", "ucv": "ions", "": "ions"}


Scores = dict[str, dict[str, list[float]]]  # each fold's accuracy, by split and then by classifier


def table(scores: Scores) -> list[list[str]]:
    """A header, then a row for each classifier: the mean and deviation of its folds, in percent."""
    rows = [["Classifier", *scores]]
    for name in next(iter(scores.values())):
        folds = [100 * np.array(split[name]) for split in scores.values()]
        rows.append([name, *(f"{one.mean():.1f} ± {one.std():.1f}" for one in folds)])
    return rows


def sections(
    scans: list[Recording], settings: cropping.PlotSettings, scores: Scores, notes: list[str]
) -> list[Section]:
    crop = cropping.crop_stage(scans, settings)
    parts = cropping.polarities(scans[0], crop["usv"] is not None, settings.polarity)
    views = [
        PlotAxes(scans, crop, *pair, kept) for pair, kept in zip(parts.items(), crop["parts"], strict=True)
    ]
    found = [_plots(scans, views), _crop(scans, crop, views)]
    return [*found, _scores(scores, notes)] if scores else found


class PlotAxes:
    """One polarity's axes, in volts where the scans give them."""

    def __init__(
        self, scans: list[Recording], crop: Table, name: str, part: tuple[int, int], kept: list[int]
    ) -> None:
        self.ions, self.part = IONS[name], part
        volts = compensation_volts(scans[0].channels[slice(*part)])
        self.x = np.array(volts or range(1, part[1] - part[0] + 1))
        self.y = np.arange(1, crop["height"] + 1) if crop["usv"] is None else crop["usv"]
        self.x_name = "Compensation (V)" if volts else "Column"
        self.y_name = "Row" if crop["usv"] is None else "Separation (V)"
        self.x_kept = self.x[[kept[0] - part[0], kept[1] - part[0] - 1]]
        self.y_kept = self.y[[crop["first"], crop["last"] - 1]]

    def draw(self, axes: Axes, values: Array) -> None:
        axes.pcolormesh(self.x, self.y, values, cmap="Blues", rasterized=True)
        corner, size = (self.x_kept[0], self.y_kept[0]), (*np.diff(self.x_kept), *np.diff(self.y_kept))
        axes.add_patch(Rectangle(corner, *size, fill=False, color="red"))
        axes.set(xlabel=self.x_name, ylabel=self.y_name)


def _plots(scans: list[Recording], views: list[PlotAxes]) -> Section:
    every = sorted({str(scan.label) for scan in scans})
    labels = every[:MOST_CLASSES]
    parts = [
        page.text(
            f"The mean scan of {'each class' if labels == every else f'the first {len(labels)} classes'}, as "
            "the cube root of the current. The red box is the crop."
        )
    ]
    for view in views:
        plot = Plot(9, 2.1, labels, across=(4, 2))
        for axes, label in zip(plot.panels, labels, strict=True):
            mean = np.mean([s.exposure[:, slice(*view.part)] for s in scans if s.label == label], axis=0)
            view.draw(axes, np.cbrt(np.abs(mean - np.median(mean))))
        picture = page.picture(plot, f"The dispersion plot of each class's {view.ions}")
        parts += [page.text(f"{view.ions.capitalize()}:"), picture]
    return Section("Dispersion plots", parts)


def _crop(scans: list[Recording], crop: Table, views: list[PlotAxes]) -> Section:
    plot = Plot(
        9, 2.6, [*(f"Entropy of {view.ions}" for view in views), "Entropy of each row"], across=(3, 1)
    )
    *sides, rows = plot.panels
    maps = [cropping.entropy_map(scans, view.part, crop["noise"]) for view in views]
    for axes, view, entropy in zip(sides, views, maps, strict=True):
        view.draw(axes, np.sqrt(entropy))
    rows.plot(np.sum(maps, axis=(0, 2)), views[0].y)
    rows.axhspan(*views[0].y_kept, alpha=0.15)
    rows.set(xlabel="nats", ylabel=views[0].y_name, ylim=sides[0].get_ylim())
    words = (
        "Entropy is high where the ions have separated and still stand clear of the noise. This crop is that "
        "of all the scans; each fold learns its own from its training scans."
    )
    kept = [(v.ions, "{:g} to {:g}".format(*v.y_kept), "{:g} to {:g}".format(*v.x_kept)) for v in views]
    listed = page.table(("Kept", views[0].y_name, views[0].x_name), kept)
    return Section("Entropy crop", [page.text(words), page.picture(plot, "Entropy, and the crop"), listed])


def _scores(splits: Scores, notes: list[str]) -> Section:
    plot = Plot(9, 2.6, list(splits), across=(2, 1))
    for axes, scores in zip(plot.panels, splits.values(), strict=True):
        for place, folds in enumerate(scores.values()):
            spread = np.linspace(-0.2, 0.2, len(folds))
            axes.plot(100 * np.array(folds), place + spread, "o", color=BLUE, alpha=0.5, markersize=4)
            axes.plot(100 * np.mean(folds), place, "|", color="black", markersize=16)
        axes.set_yticks(range(len(scores)), list(scores))
        axes.set(xlabel="Named right (%)", ylim=(len(scores) - 0.5, -0.5), xlim=(-2, 102))
    header, *rows = table(splits)
    words = "Percent of held-out scans named right: the mean and deviation of the folds, which are the dots."
    parts = [page.text(words), page.table(header, rows), page.picture(plot, "Each fold's score")]
    return Section("Classifiers compared", parts + [page.warning(note) for note in notes])
