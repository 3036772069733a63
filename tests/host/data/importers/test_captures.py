"""Captures of a serial line, and other text that is not a tidy table."""

import json

import numpy as np
import pytest

from enose.errors import EnoseError
from enose_host.data.importers import delimited, quick, text
from support.tables import csv, readings

VALUES = readings()
NAMES = ("g1", "g2", "g3")
BOOT = (
    b'\xff\xfe\x03\x00\x1b"l\xe0|\r\nets Jan  8 2013,rst cause:2, boot mode:(3,6)\r\n'
    b"rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\nload:0x3fff0030,len:1184\r\n"
    b"Calibrating, please wait...\r\nR0 = 9.83\r\n"
)
FORMS = {
    "{a},{b},{c}": None,
    "{a}\t{b}\t{c}\t": None,
    "{a} {b} {c}": None,
    "{a},{b},{c};": None,
    "({a}, {b}, {c})": None,
    "[{a}, {b}, {c}]": None,
    "b'{a},{b},{c}\\r\\n'": None,
    "Data: {a}, {b}, {c}": None,
    "INFO - {a},{b},{c}": None,
    '"{a},{b},{c}";;': None,
    "I (37) nose: g1={a} g2={b} g3={c}": NAMES,
    "g1:{a},g2:{b},g3:{c}": NAMES,
    "g1:{a} g2:{b} g3:{c}": NAMES,
    "g1: {a}\tg2: {b}\tg3: {c}": NAMES,
    "g1={a}ppm; g2={b}ppm; g3={c}V": NAMES,
    "g1: {a} ppm g2: {b} kOhm g3: {c} %": NAMES,
    "Gas one = {a} ppm | Gas two = {b} ppm | Gas (raw) = {c}": ("Gas one", "Gas two", "Gas (raw)"),
    "g1 = {a} KOhms\n{p}g2 = {b} %\n{p}g3 = {c}\n": NAMES,
    ">g1:{a}\n{p}>g2:{b}\n{p}>g3:{c}": NAMES,
    '{{"g1":{a},"g2":{b},"g3":{c}}}': NAMES,
    "{{'g1': {a}, 'g2': {b}, 'g3': {c}}}": NAMES,
    'nose/1 {{"ok":true,"gas":{{"g1":"{a}","g2":{b},"g3":{c}}}}}': NAMES,
    '{{"g1":{a},"g2":{b},"g3":{c},}}': NAMES,
    '{{"g":[{a},{b},{c}]}}': NAMES,
}
PREFIXES = ["", "10:00:{s:02}.250 -> ", "[2026-02-03 10:00:{s:02}.250] ", "10:00:{s:02}.250 > "]


def capture(form, prefix=""):
    stamps = (prefix.format(s=2 * second) for second in range(len(VALUES)))
    return [p + form.format(a=a, b=b, c=c, p=p) + "\n" for p, (a, b, c) in zip(stamps, VALUES, strict=True)]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_line_with_any_prefix_and_any_noise(parse, form):
    for prefix in PREFIXES:
        lines = [line.encode() for line in capture(form, prefix)]
        remark = prefix.format(s=11).encode() + b"Heater check passed\r\n"
        for content in (lines, [BOOT, *lines[:6], remark, BOOT, *lines[6:], b"\0" * 300]):
            found = parse(b"".join(content), "x.txt")
            assert found.channels == (FORMS[form] or ("ch1", "ch2", "ch3")), prefix
            assert found.values.tolist() == VALUES.tolist(), prefix
            assert found.period_ms == (2000 if prefix else None)
        assert "passed over" in found.notes[-1]


@pytest.mark.parametrize(
    "form", [form for form in FORMS if "\n" not in form and form[-3:] == "{c}" or "{{" in form]
)
@pytest.mark.parametrize("padding", ["", "\0" * 40])
def test_a_last_line_that_is_cut_anywhere_gives_no_wrong_value(parse, form, padding):
    *whole, last = capture(form, PREFIXES[1])
    for length in range(1, len(last)):
        found = parse("".join(whole) + last[:length] + padding, "x.log")
        assert found.values[:11].tolist() == VALUES[:11].tolist(), last[:length]
        if len(found.values) > 11 and found.values[11].tolist() != VALUES[11].tolist():
            assert found.values[11] == pytest.approx(VALUES[11], abs=1) and "unfinished" in found.notes[0]


def test_a_whole_last_line_needs_no_line_end(parse):
    for last in ("410,300,150", "410.5,300.5,98.5", "410.5,300.5,1500.5"):
        assert len(parse(csv("a,b,c", VALUES) + last).values) == 13
    labelled = csv("a,b,c,label", VALUES, ["clove"] * 12) + "1,2,3,"
    assert [len(parse(labelled + end).values) for end in ("clove", "mint", "clo")] == [13, 13, 12]


def test_torn_rows_in_a_capture_are_left_out_and_named(parse):
    lines = capture("{a},{b},{c}")
    found = parse("".join([lines[0][2:], *lines[1:5], "411.2,30\n", *lines[5:]]), "x.txt")
    assert found.values.tolist() == VALUES[1:].tolist()
    assert found.notes == (
        "line 1 starts in the middle of a number, and was left out",
        "left out 1 torn row, the first at line 6",
    )


def test_a_header_may_follow_old_rows_or_name_the_stamp(parse):
    rows = "".join(capture("{a},{b},{c}"))
    found = parse("1,2,3\n4,5,6\ng1,g2,g3\n" + rows)
    assert (found.channels, len(found.values)) == (NAMES, 12) and "2 rows of numbers above" in found.notes[0]
    found = parse("time,g1,g2,g3\n" + "".join(capture("{a},{b},{c}", PREFIXES[1])))
    assert (found.channels, found.values.tolist()) == (NAMES, VALUES.tolist())


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["mint", "Mint", "mint.", "ｍｉｎｔ", "mint"], ["mint"] * 5),
        (["mint", "", "tea", "", ""], ["mint"] * 2 + ["tea"] * 3),
        (["mint", "", "mint", "", ""], ["mint", "", "mint", "", ""]),
        (
            ["good", "average", "average", "poor", "average"],
            ["good", "average", "average", "poor", "average"],
        ),
    ],
)
def test_labels_as_people_type_them(parse, cells, labels):
    assert parse(csv("label,a,b,c", cells, VALUES[:5])).row_labels.tolist() == labels


def test_a_date_and_a_space_before_commas(parse):
    found = parse("".join(capture("{a},{b},{c}", "2026-02-03 10:00:{s:02} ")))
    assert (found.values.tolist(), found.period_ms) == (VALUES.tolist(), 2000)


@pytest.mark.parametrize(
    "preamble",
    [
        "warming up,{n} s left\n",
        "warming up, {n} s left\n",
        "warm-up,{n}\n",
        "{n}\n",
        "Gain,{n},1,1\n",
        "# {n}\n",
    ],
)
def test_a_long_preamble(parse, preamble):
    lines = "".join(preamble.format(n=n) for n in range(500, 0, -1))
    found = parse(lines + csv("time,g1,g2,g3", range(12), VALUES))
    assert (found.channels, found.values.tolist()) == (NAMES, VALUES.tolist())


@pytest.mark.parametrize("header", ["", "when,payload\n"])
def test_json_in_a_cell(parse, header):
    cells = (json.dumps(dict(zip(NAMES, row, strict=True))).replace('"', '""') for row in VALUES)
    found = parse(header + "".join(f'2/3/2026 10:{n:02},"{cell}"\n' for n, cell in enumerate(cells)))
    assert (found.channels, found.values.tolist(), found.period_ms) == (NAMES, VALUES.tolist(), 60_000)


def test_pairs_may_hold_a_time_a_label_and_a_gap(parse):
    found = parse("".join(f"millis:{500 * n},label:mint,g1:{n or 'nan'},g2:2\n" for n in range(4)))
    assert (found.channels, found.period_ms, set(found.row_labels)) == (("g1", "g2"), 500, {"mint"})
    assert np.isnan(found.values[:, 0]).tolist() == [True, False, False, False]


def test_index_value_lines(parse):
    found = parse("1;10.5 1:15.5 2:-2 3:4e1 \n1;20 1:16.5 3:41\n2;20 1:9 2:8 3:7\n", "batch1.dat")
    assert found.select(["f1", "f2", "f3"]).values.tolist() == [[15.5, -2, 40], [16.5, 0, 41], [9, 8, 7]]
    assert (found.columns["ppmv"].role, found.column("ppmv").tolist()) == ("target", [10.5, 20, 20])
    assert [one.label for one in found.exposures()] == ["1", "1", "2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("R:1.5kOhm,b:1\nR:1.2MOhm,b:2\n", "'R' comes in several units"),
        ("1 1:2 2:3\n1 1:2 2:x\n1 1:2 2:3\n", "line 2 is not a class"),
        ("1 1:2 999999:3\n", "limit is 5,000"),
        ("a,b,c\n1,2,3\n1,2,3\nc,b,a\n3,2,1\n", "line 4 is a second header"),
        ("a,b,c\n1,2,3\n1,2,3\nday,kg,cost\n3,2,1\n", "line 4 is a second header"),
        ("a,b,c,d\n1,2,3\n1,2,3\n", "line 2 has 3 cells, but the table has 4"),
        ('t,values\n1,"[1.5, 2.5]"\n2,"[1.6, 2.5]"\n', "may hold readings"),
        ("1ppm,2V\n3ppm,4V\n5ppm,6V\n", "its numbers have units"),
        ("a,label\n1,caf\xe9\n".encode("latin-1"), "not UTF-8"),
        ("a,T \xb0C\n1,2\n".encode("latin-1"), "not UTF-8"),
    ],
)
def test_what_would_be_misread_is_refused(parse, content, message):
    with pytest.raises(EnoseError, match=message):
        parse(content)


def test_totals_and_late_remarks_are_no_readings(parse):
    remarks = [""] * 200 + ['"door, open\nagain"'] + [""] * 199
    table = csv(
        "label,a,b,c,remark,TVC", ["mint"] * 400, readings(rows=400), remarks, [""] * 300 + [4.5] + [""] * 99
    )
    found = parse(table + "Total,1,2,3,,\n")
    assert (len(found.values), set(found.row_labels), np.nansum(found.column("TVC"))) == (400, {"mint"}, 4.5)


@pytest.mark.parametrize("large_bytes", [0, 1 << 30], ids=["pyarrow", "numpy"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r\r\n"), (",", "\r")])
def test_a_file_of_many_blocks_reads_as_one(parse, monkeypatch, large_bytes, separator, end):
    monkeypatch.setattr(quick, "LARGE_BYTES", large_bytes)
    monkeypatch.setattr(delimited, "SMALLEST_BLOCK_BYTES", 500)
    monkeypatch.setattr(text, "FIRST_BLOCK_BYTES", 1000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 3000)
    values, stamps = readings(rows=400), np.datetime64("2026-02-03T10:00:00") + np.arange(400)
    values[[50, 333], 1] = np.nan
    labels = ["mint"] * 200 + ['"clove"'] * 200
    lines = (
        csv("time,label,a,b,c", [f"{one}Z" for one in stamps], labels, values).replace("nan", "").split("\n")
    )
    lines[250:250] = ["", "fan on", ",,,,"]

    def saved(lines):
        table = end.join(lines).replace(",", separator)
        return table.replace(".", ",") if separator == ";" else table

    found = parse(saved(lines))
    np.testing.assert_array_equal(found.values, values)
    assert found.time_s.tolist() == stamps.astype(float).tolist() and found.starts() == [0, 200]
    assert found.notes == ("passed over 1 line of text, from line 252: 'fan on'",)
    with pytest.raises(EnoseError, match="line 301 has 4 cells"):
        parse(saved([*lines[:300], lines[300].rpartition(",")[0], *lines[301:]]))
