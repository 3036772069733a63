"""A damaged file of any format is read or refused. It never crashes the reader."""

import io
import json
import os
import random
from contextlib import suppress

import openpyxl
import pytest

from enose.errors import EnoseError
from enose_host.data import dataset
from support.tables import csv, kit, readings

ROUNDS = int(os.environ.get("ENOSE_FUZZ_ROUNDS", 60))
ROWS = list(enumerate(readings(rows=6)))
PIECES = [
    *(bytes([code]) for code in b'\0\xff"\r\n,;:=[]{}#- .09e\t'),
    *(
        b"1e999",
        b"null",
        b"NaN",
        b"[]",
        b"{}",
        b"true",
        b"9" * 30,
        b"time",
        b"label",
        b"phase",
        b"id",
        b"node",
    ),
]


def lines(form):
    return "".join(form.format(n=n, a=a, b=b) + "\n" for n, (a, b, _) in ROWS)


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["time", "a"], [1, 2], [2, 3]]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


SEEDS = {
    "table.csv": csv("Date,time,phase,label,a,b,c", ["3/2/2026,10:00:00,sample,x"] * 6, readings(rows=6)),
    "devices.csv": "hour,minute,node,Gas,a,b\n" + lines("1,{n},p,x,{a},{b}\n1,{n},q,y,{a},{b}"),
    "markers.log": lines("# baseline\n177000000{n}\t{a}\t{b}\n# sample\n177000000{n}\t{a}\t{b}"),
    "arrow.txt": lines("10:00:0{n}.250 -> {a},{b}"),
    "pairs.txt": lines("millis:{n}, a: {a} ppm, b={b}"),
    "lines.jsonl": lines('{{"time":{n},"v":{{"a":{a},"b":[{b}]}}}}'),
    "indexed.dat": lines("{n};10 1:{a} 2:{b}"),
    "history.csv": "entity_id,state,last_changed\n"
    + lines("sensor.a,{a},2026-02-03T10:0{n}:00Z\nsensor.b,{b},2026-02-03T10:0{n}:01Z"),
    "influx.csv": ",result,table,_time,_value,_field\n"
    + lines(",,0,2026-02-03T10:0{n}:00Z,{a},a\n,,1,2026-02-03T10:0{n}:00Z,{b},b"),
    "long.csv": "time,sensor,value\n" + lines("{n},a,{a}\n{n},b,{b}"),
    "kit.bmerawdata": json.dumps(kit([1], ["standard"])),
    "impulse.json": '{"payload":{"interval_ms":5,"sensors":[{"name":"a"},{"name":"b"}],"values":[[1,2]]}}',
    "feed.json": '{"channel":{"field1":"a"},"feeds":[{"created_at":"2026-02-03T10:00:00Z","field1":"1"}]}',
    "book.xlsx": workbook(),
}


@pytest.mark.parametrize("name", SEEDS)
def test_damage_never_crashes_the_reader(tmp_path, name):
    rng, seed = random.Random(name), SEEDS[name]
    whole = seed if isinstance(seed, bytes) else seed.encode()
    (tmp_path / name).write_bytes(whole)
    assert dataset.load([tmp_path]).channels
    for _ in range(ROUNDS):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 4)):
            start = rng.randrange(len(data) + 1)
            data[start : start + rng.choice([0, 1, 1, 3, 20, 9999])] = rng.choice([b"", *PIECES])
        (tmp_path / name).write_bytes(data)
        with suppress(EnoseError):
            assert all(one.values.shape[1] for one in dataset.load([tmp_path]).selected())
