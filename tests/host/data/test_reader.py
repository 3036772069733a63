import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose_host.data.names import climate_channels, smell_channels
from enose_host.data.reader import read

VALUES = [[1.5, -20.25, 300], [2.5, 21, 301], [3.5, 22.75, 302]]
CLEAN = "NO2,VOC,CO\n1.5,-20.25,300\n2.5,21,301\n3.5,22.75,302\n"


@given(
    st.sampled_from([",", ";", "\t", " ", "   ", ", "]),
    st.booleans(),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["", "Barn 7, east wall\n", "Export 2026\n\nRate: 1 Hz\n", "# rig 2\n", "sep=;\n"]),
    st.integers(0, 2),
    st.permutations(range(3)),
    st.sampled_from([str.upper, str.lower]),
)
def test_every_way_of_saving_reads_alike(parse, separator, commas, bom, end, title, trailing, order, case):
    rows = [[line.split(",")[i] for i in order] + [""] * trailing for line in case(CLEAN).splitlines()]
    text = "".join(separator.join(row) + end for row in [*rows[:2], [""] * 3, *rows[2:]])
    if commas and "," not in separator:
        text = text.replace(".", ",")
    assert parse(bom + title + text).select(["NO2", "VOC", "CO"]).values.tolist() == VALUES


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("CO\n", "CO\nppm,ppb,ppm\n"),
        CLEAN.replace("CO\n", "CO\n-,-,-\n"),
        CLEAN.replace("301\n", "301\nNO2,VOC,CO\n"),
        CLEAN.replace("301\n", "301\n# door opened\n"),
        "# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        CLEAN + "4.5,2",
        ",NO2,VOC,CO\n0,1.5,-20.25,300\n1,2.5,21,301\n2,3.5,22.75,302\n",
        'NO2,VOC,CO,remark\n"1,5","-20,25",300,"a, b"\n"2,5",21,301\n"3,5","22,75",302,fine\n',
    ],
)
def test_untidy_tables(parse, text):
    recording = parse(text)
    assert (recording.channels, recording.values.tolist()) == (("NO2", "VOC", "CO"), VALUES)


@pytest.mark.parametrize(
    "text", ["\t1.5\t2\n\t3\t4\n", "1,5;2\n3;4", "A title\n1.5,2\n3,4\n", "1.5,2,,\n3,4,,\n"]
)
def test_without_a_header(parse, text):
    recording = parse(text)
    assert (recording.channels, recording.values.tolist()) == (("ch1", "ch2"), [[1.5, 2], [3, 4]])


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ('a,b\n"1,234.5",7\n', [1234.5, 7]),
        ('a,b\n"1,234",7.5\n', [1234, 7.5]),
        ("a;b\n1.234,5;7\n", [1234.5, 7]),
        ("a;b\n1.234;7,5\n", [1234, 7.5]),
        ("a;b\n1,234;7\n", [1.234, 7]),
        ("a\tb\n1,234\t7,500\n", [1.234, 7.5]),
        ("a,b\n1.234,1e3\n", [1.234, 1000]),
        ('a,b\n(24.1),"(1,234.5)"\n', [-24.1, -1234.5]),
        ("(24.1),7\n", [-24.1, 7]),
        ("a,b,c\n４１．２,－７,−3\n", [41.2, -7, -3]),
    ],
)
def test_decimal_and_thousands_marks(parse, text, row):
    assert parse(text).values.tolist() == [row]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Barn log"])
    book.active.append(["Time", "NO2", "VOC", "CO", "Label"])
    for second, row in enumerate(VALUES):
        book.active.append([datetime.datetime(2026, 7, 1, 0, 0, 2 * second), *row, 7])
    book.save(tmp_path / "x.xlsx")
    recording = read(tmp_path / "x.xlsx")
    assert (recording.values.tolist(), recording.period_ms) == (VALUES, 2000)
    assert recording.exposures()[0].label == "7"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({}, "no rows of numbers"),
        ({"XFD1048576": 1}, "over the limit of 20,000,000 cells"),
        ({"C3": "a", "D3": "b", "C4": 1, "D4": 2, "C5": 3, "D5": "oops"}, "line 5 has the text 'oops'"),
    ],
)
def test_bad_workbooks_name_the_cause(tmp_path, cells, message):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.save(tmp_path / "x.xlsx")
    with pytest.raises(EnoseError, match=message):
        read(tmp_path / "x.xlsx")


def test_an_accent_is_the_same_in_one_character_or_two(parse):
    recording = parse("a,label\n1,caf\xe9\n2,cafe\u0301\n")
    assert [exposure.label for exposure in recording.exposures()] == ["caf\xe9"]


def test_missing_values_are_never_zero(parse):
    recording = parse("a,b,c\n1,,\n2,n/a,4294967295\n3,-200,inf\n4,5,6\n", missing=[-200])
    assert np.isnan(recording.values).sum(axis=0).tolist() == [0, 3, 3]
    assert recording.exposure.tolist() == [[4, 5, 6]]


@pytest.mark.parametrize(
    ("name", "cells", "period_ms"),
    [
        ("time", "0 0.5 1", 500),
        ("Time (ms)", "0 20 40", 20),
        ("step_min", "0 1 2", 60_000),
        ("timestamp", "11454236 11454486 11454736", 250),
        ("timestamp", "1780000000 1780000030 1780000060", 30_000),
        ("time", "1780000000000 1780000001000 1780000002000", 1000),
        ("time", "46200 46200.041666667 46200.083333333", 3_600_000),
        ("time", "23:59:30 00:00:00 00:00:30", 30_000),
        ("time", "2026-07-01T10:00:00Z 2026-07-01T12:00:30+02:00 2026-07-01T10:01:00Z", 30_000),
        ("Date;Time", "01/02/2026;23.00.00 02/02/2026;00.00.00 02/02/2026;01.00.00", 3_600_000),
        ("Date Time", "2/1/26_11:00PM 2/2/26_12:00AM 2/2/26_1:00AM", 3_600_000),
    ],
)
def test_times(parse, name, cells, period_ms):
    recording = parse(f"{name};a;b\n" + "".join(f"{cell};1;2\n" for cell in cells.split()))
    assert (recording.channels, recording.period_ms) == (("a", "b"), period_ms)
    assert np.ptp(np.diff(recording.time_s)) < 0.02


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of numbers"),
        ("a,b\n", "no rows of numbers"),
        ("a,b,c\n1,2,3\n1,2\n1,2,3\n", "line 3 has 2 cells, but the table has 3"),
        ("a,b\n1,2\n1,2,3\n1,2\n", "line 3 has 3 cells"),
        ("a,b\n1,2\n\n1,oops\n3,4\n", "line 4 has the text 'oops' in the number column 'b'"),
        (
            "a,b\n1.5,2.5\n" + "1.5,2.5\n" * 200 + '1.5,"1,23"\n' + "1.5,2.5\n" * 200,
            "line 203 has the text '1,23'",
        ),
        ("a,b,c\n1,2,3 ppm\n1,2,4 ppm\n", "Put the unit in the header"),
        ('a,b\n"1,234",7\n', "decimal comma or a thousands mark"),
        ("phase,a\nsniff,1\n", "line 2 has the phase 'sniff'"),
        ("time,a\n2026-01-01,1\nnoon,2\n", "line 3 has the time 'noon'"),
        ("a,b\n1,2\n".encode("utf-16"), "not UTF-8"),
        ("1," * 600_000, "over the limit"),
        ("1," * 5000 + "1\n", "5,001 columns, and the limit is 5,000"),
        ("a,b\n1,2\n1,(2\n1,2\n", "line 3 has the text"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_tables_name_the_cause(parse, text, message):
    with pytest.raises(EnoseError, match=f"x.csv: .*{message}"):
        parse(text)


@given(
    st.lists(
        st.sampled_from([*'1.,;\t "#-:\n\n\n', "2", "time", "label", "phase", "id", "date", "a"]), max_size=40
    )
)
def test_any_text_is_read_or_refused(parse, pieces):
    try:
        recording = parse("".join(pieces))
    except EnoseError as error:
        assert "x.csv" in str(error)
    else:
        assert recording.values.shape[1] == len(recording.channels) > 0


def test_only_smell_columns_are_channels():
    smells = ["PT08.S1(CO)", "MQ135", "Gas_Resistance", "H2", "pid", "NO2", "TGS2600 (V)", "NO"]
    others = ["T", "RH", "AH", "Temp (°C)", "humd", "pres", "Altitude", "seq", "uptime_ms", "sensor_id"]
    assert smell_channels(others + smells) == smells
    assert climate_channels(smells + others[:3]) == ["T", "RH", "AH"]
    assert smell_channels(list("ABCDEFGH")) == list("ABCDEFGH")


def test_a_chempro_export_gives_its_fourteen_currents():
    names = ["MOS1", *(f"IMS_abs{n}" for n in range(1, 17)), "FET"]
    assert smell_channels(names) == [f"IMS_abs{n}" for n in (*range(1, 8), *range(9, 16))]
