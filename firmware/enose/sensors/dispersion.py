"""Turning IonVision results into rows.

Each row is one separation voltage. Each channel is one polarity at one compensation voltage.
"""

from enose.errors import EnoseError

MAX_RESULT_BYTES = 64 * 1024 * 1024  # a scan of 60 x 180 points takes 1.1 MB
SERIES = ("Usv", "Ucv", "IntensityTop", "IntensityBottom")
POLARITIES = ("pos", "neg")
SUMMARY_UNITS = {"pos_current": "pA", "pos_centre": "V", "neg_current": "pA", "neg_centre": "V"}
LARGEST = 1e30  # float32 must hold every value


def channel_names(ucv: "list[float]", parts: "tuple[str, ...]" = POLARITIES) -> list[str]:
    # The instrument writes four decimals. Round to four first, so that a board's grid gets the same names.
    volts = ["%.3f" % (round(round(value, 4), 3) + 0.0) for value in ucv]
    return ["usv"] + [part + "_" + text for part in parts for text in volts]


def span(volts: "list[float]") -> str:
    return "%d steps from %g to %g V" % (len(volts), volts[0], volts[-1])


def summarise(rows: "list[list[float]]", ucv: "list[float]") -> "dict[str, float]":
    """Return each polarity's mean current and central voltage. Peaks are not used, as they saturate."""
    found = {}
    columns = [sum(column) / len(rows) for column in zip(*rows)]
    for part, start in zip(POLARITIES, (1, 1 + len(ucv))):
        currents = columns[start : start + len(ucv)]
        zero = min(currents) if part == "pos" else max(currents)
        weights = [abs(current - zero) + 1e-9 for current in currents]
        found[part + "_current"] = round(sum(currents) / len(ucv) - zero, 3)
        found[part + "_centre"] = round(sum(w * volts for w, volts in zip(weights, ucv)) / sum(weights), 3)
    return found


def parse(result: object, name: str) -> "tuple[list[float], list[list[float]]]":
    """Return the compensation voltages and the rows of a decoded result, in rising order of voltage."""
    usv, ucv, top, bottom = _series(result, name)
    row_volts, column_volts = sorted(set(usv)), sorted(set(ucv))
    width = len(column_volts)
    if not len(usv) == len(row_volts) * width == len(set(zip(usv, ucv))):
        raise EnoseError(
            f"{name} is not one whole grid: it has {len(usv)} points at {len(row_volts)} separation "
            f"and {width} compensation voltages"
        )
    if len(set(channel_names(column_volts))) != 1 + 2 * width:
        raise EnoseError(f"{name} has a grid whose compensation voltages are less than 1 mV apart")
    rows = {volts: [volts] + [0.0] * (2 * width) for volts in row_volts}
    places = {volts: 1 + index for index, volts in enumerate(column_volts)}
    for row_v, column_v, positive, negative in zip(usv, ucv, top, bottom):
        row, place = rows[row_v], places[column_v]
        row[place], row[place + width] = positive, negative
    return column_volts, [rows[volts] for volts in row_volts]


def _series(result: object, name: str) -> "list[list[float]]":
    data = result.get("MeasurementData") if isinstance(result, dict) else None
    if not isinstance(data, dict):
        raise EnoseError(f"{name} is not an IonVision result: it has no MeasurementData")
    if data.get("DataValid", True) is not True:
        raise EnoseError(f"{name} is marked invalid by the instrument (DataValid is not true): scan again")
    for key in SERIES:
        values = data.get(key)
        if not isinstance(values, list) or not values:
            raise EnoseError(f"{name} has no {key} values")
        if not set(map(type, values)) <= {int, float} or not all(-LARGEST < v < LARGEST for v in values):
            raise EnoseError(f"{name} has something other than a finite number in {key}")
        if len(values) != len(data["Usv"]):
            raise EnoseError(f"{name} has {len(values)} {key} values for {len(data['Usv'])} Usv values")
    count = len(data["Usv"])
    if data.get("DataPoints", count) != count:
        raise EnoseError(f"{name} has a grid of {count} points, not the DataPoints that it declares")
    return [data[key] for key in SERIES]
