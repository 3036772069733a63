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
    factors: list[Array] = []  # the columns of the metric's Cholesky factor, in the order of `columns`
    for column in columns:
        if column >= len(point):
            continue
        weighed = np.zeros(len(point))
        weighed[column] = 1.0
        weighed = view.weighed(weighed)
        for other in factors:
            weighed -= other * float(other[column])
        weighed /= max(float(weighed[column]), ROUNDING) ** 0.5
        factors.append(weighed)
        gaps = view.products(np.concatenate((weighed, no_digits)))
        gaps *= 0.5
        gaps += float(dot(point, weighed))
        gaps *= gaps
        squares -= gaps
        del gaps  # the next takes its place in a board's heap
    return np.maximum(squares, floor)
