"""Dispersion plots saved as tables."""

import numpy as np
import pytest

from enose.errors import EnoseError
from enose_host.data import dataset
from enose_host.data.prediction import Judge
from enose_host.data.reader import read
from support import scans


def table(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def framed(corner):
    return lambda usv, ucv, plot: table([corner, *ucv], *np.column_stack([usv, plot]))


def points(usv, ucv, plot):
    cells = ([a, b, plot[i, j]] for j, b in enumerate(ucv) for i, a in enumerate(usv))
    return table(["Usv (V)", "Ucv (V)", "Current (pA)"], *cells)


WITH_VOLTS = {"empty": framed(""), "zero": framed(0), "named": framed("Usv\\Ucv"), "points": points}
WITH_VOLTS["typeset"] = lambda usv, ucv, plot: framed("Usv")(
    usv, [f"{v} V".replace("-", "−") for v in ucv], plot
)
FORMS = WITH_VOLTS | {
    "top row": lambda usv, ucv, plot: table(ucv, *plot),
    "bare": lambda usv, ucv, plot: table(*plot),
    "lettered": lambda usv, ucv, plot: table([f"V{n}" for n in range(len(ucv))], *plot),
}


def save(path, form, scan, usv=scans.USV, ucv=scans.UCV):
    plot = scan.exposure[: len(usv), 1 : 1 + len(ucv)].round(3)
    return scans.save(path, FORMS[form](usv.round(2), ucv.round(2), plot))


def trained(folder, form):
    for scan in scans.day():
        save(folder / "day" / scan.label / "a.csv", form, scan)
    return Judge(scans.fitted(dataset.load([folder / "day"]).selected()))


@pytest.mark.parametrize("form", FORMS)
def test_each_form_trains_and_is_named(tmp_path, form):
    judge = trained(tmp_path, form)
    for scan in scans.day(each=2)[3:]:
        assert judge(read(save(tmp_path / "new.csv", form, scan)))["label"] == scan.label
    for grid in ({"usv": scans.USV[:-1]}, {"ucv": scans.UCV[:-1]}):
        with pytest.raises(EnoseError, match="other.csv.*(another grid|lacks the channels)"):
            judge(read(save(tmp_path / "other.csv", form, scan, **grid)))


@pytest.mark.parametrize("form", WITH_VOLTS)
def test_voltages_in_a_table_are_its_grid(tmp_path, form):
    judge, scan = trained(tmp_path, form), scans.day()[0]
    found = read(save(tmp_path / "same.csv", form, scan))
    assert found.channels[:3] == ("usv", "ucv_-5.000", "ucv_-4.600")
    assert found.exposure == pytest.approx(scan.exposure[:, :47], abs=0.005)
    for grid in ({"usv": scans.USV * 0.7}, {"ucv": scans.UCV + 2}):
        with pytest.raises(EnoseError, match="other.csv.*another grid"):
            judge(read(save(tmp_path / "other.csv", form, scan, **grid)))


def test_a_list_with_the_instruments_columns_equals_its_result_file(tmp_path):
    result = scans.result()
    columns = {key: value for key, value in result["MeasurementData"].items() if isinstance(value, list)}
    listed = read(scans.save(tmp_path / "a.csv", table(columns, *zip(*columns.values(), strict=True))))
    assert (
        listed.values == read(scans.save(tmp_path / "a.json", result)).select(listed.channels).values
    ).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Usv,Ucv,I\n1,1,5\n1,2,5\n2,1,5\n", "not one whole grid"),
        ("Usv,Ucv,I\n1,1,5\n1,2,\n", "missing value in I$"),
        ("Usv,Ucv,a,b\n1,1,5,5\n", "just one column"),
    ],
)
def test_a_bad_list_is_refused_by_name(tmp_path, text, cause):
    with pytest.raises(EnoseError, match=f"a.csv.*{cause}"):
        read(scans.save(tmp_path / "a.csv", text))


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        ([["time", *range(400, 850, 50)], *np.arange(30).reshape(3, 10) ** 2 / 10], "400"),
        (np.arange(30).reshape(3, 10) + 5, "ch1"),
        ([["", *np.arange(1, 10) ** 2], *np.arange(20).reshape(2, 10) ** 2], "ch1"),
    ],
)
def test_other_tables_are_left_alone(tmp_path, rows, first):
    found = read(scans.save(tmp_path / "a.csv", table(*rows)))
    assert found.channels[0] == first and len(found.values) == 3
