"""Distances without the channels that have failed. A node loads this only when one has."""

from enose.arrays import Array, dot, np
from enose.model.stages.view import DIGITS, View

ROUNDING = 1e-5  # of a squared distance: float32 cannot show that less than this is left
WILD_SHARE = 0.25  # if more of the channels are wild, the smell is the cause


def wild_channels(rows: list[Array], channels: int, reach: float) -> list[int]:
    """The few channels that are at `reach` in some column, in the row that has the fewest."""
    found = [{at % channels for at, value in enumerate(row.tolist()) if abs(value) >= reach} for row in rows]
    fewest = min(found, key=len)
    return sorted(fewest) if len(fewest) <= WILD_SHARE * channels else []


def squares_without(view: View, row: Array, columns: list[int]) -> Array:
    """Each prototype's squared distance, when these columns take whatever values bring the row nearest."""
    point = view.point(row)
    squares, no_digits = view.squares(point), np.zeros(len(DIGITS))
    floor = squares * ROUNDING
    axes: list[tuple[Array, Array]] = []  # each with the metric times it
    for column in columns:
        if column >= len(point):
            continue
        axis = np.zeros(len(point))
        axis[column] = 1.0
        weighed = view.weighed(axis)
        for other, weighed_other in axes:  # Gram-Schmidt, in the view's metric
            share = float(dot(weighed, other))
            axis -= other * share
            weighed -= weighed_other * share
        length = max(float(dot(axis, weighed)), ROUNDING) ** 0.5
        axis /= length
        weighed /= length
        axes.append((axis, weighed))
        gaps = view.products(np.concatenate((weighed, no_digits))) * 0.5 + float(dot(point, weighed))
        squares -= gaps * gaps
    return np.maximum(squares, floor)
