"""A board's packed records: what comes back, what damage costs, and the outbox on real littlefs."""

import json
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.link import frames, packing, records
from enose_host import boards
from enose_host.deployment import resolution, tree
from enose_host.deployment.target import prepare
from support import littlefs
from support.rigs import simulated, take

FLOATS = st.none() | st.floats(width=32)
FIELDS = st.recursive(
    FLOATS | st.floats() | st.integers() | st.decimals(-9, 9, places=4).map(float) | st.text(':,.-01}"\0é'),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(":1.", max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)


def written(items, per_frame=10):
    writer = frames.Writer()
    return b"".join(writer.encode(items[at : at + per_frame]) for at in range(0, len(items), per_frame))


def read(data, start=records.NOWHERE):
    return list(frames.Cursor().items(BytesIO(data), len(data), start))


def messages(items):
    return [(item[1][1], *records.message(item)) for item in items]


def readings(rows, channels, bits):
    context = records.context(1, "boot", None, None, channels, bits)
    return [
        context.reading(records.rank(0, seq), seq, at_ms, phase, values)
        for seq, (values, phase, at_ms) in enumerate(rows)
    ]


def values_of(items):
    return np.array([list(json.loads(text)["values"].values()) for _, _, text in messages(items)], float)


@given(st.lists(st.tuples(st.integers(0, 2**32 - 1), st.integers(0, 2**40), FLOATS, FIELDS), max_size=12))
def test_with_all_its_bits_any_record_comes_back_the_same(rows):
    context, items = records.context(1, "boot", 5, "model", ["a"], [23]), []
    for seq, at_ms, value, field in rows:
        items.append(context.reading(records.rank(records.READING, seq), seq, at_ms, "purge", [value]))
        items.append(context.result(records.rank(records.VERDICT, seq), seq, at_ms, {"a": field}, "other"))
    assert messages(read(written(items, 3))) == messages(items)


@given(st.floats(2.0**-100, 2.0**100, width=32), st.sampled_from([1, -1]), st.integers(7, 23))
def test_a_value_is_rounded_by_at_most_half_a_step_and_only_once(size, sign, bits):
    once = read(written(readings([([sign * size], "rest", 0), ([None], "rest", 1)], ["a"], [bits])))
    value, missing = values_of(once)[:, 0]
    assert value == pytest.approx(sign * size, rel=2 ** -(bits + 1) + 1e-6, abs=0) and np.isnan(missing)
    assert messages(read(written(once))) == messages(once)


@pytest.mark.parametrize(("board", "step_volts"), [("pico-w", 4.096 / 2**15), ("pico2-w", 3.3 / 2**12)])
def test_each_code_of_the_adc_can_be_found_again_from_what_is_stored(board, step_volts):
    config = boards.load(board)
    volts = np.arange(20, int(2.4 / step_volts), 23) * step_volts * 2
    rows = [([9.4 * (5.5 - v) / v], "rest", 0) for v in volts]
    stored = values_of(read(written(readings(rows, ["tgs822"], resolution.bits(config)[1:2]))))
    assert np.abs(5.5 / (1 + stored[:, 0] / 9.4) - volts).max() / 2 < step_volts / 2


def test_a_mean_of_several_readings_keeps_more_bits_and_an_unknown_sensor_keeps_all():
    config = boards.load("pico-w")
    assert resolution.bits(config | {"period_ms": 4000}) == [bits + 2 for bits in resolution.bits(config)]
    assert set(resolution.bits(boards.load("bme688-pico"))) == {23}


def test_a_result_at_each_row_takes_a_few_bytes():
    context, odours = (
        records.context(1, "boot", 5, "model", [], [23]),
        np.random.default_rng(0).normal(0, 0.01, 1000),
    )
    results = [{"odour": round(odour, 4), "smoke": False, "quality": "good"} for odour in odours]
    items = [
        context.result(records.INTERIM, seq, seq * 1000, one, "model") for seq, one in enumerate(results)
    ]
    assert len(written(items)) < 4 * len(items)


def test_a_flipped_bit_costs_at_most_one_chain_and_a_torn_write_only_its_frame(monkeypatch):
    monkeypatch.setattr(packing, "CHAIN_RECORDS", 4)
    items = readings([([seq], "rest", seq) for seq in range(8)], ["a"], [12])
    data, whole = written(items, 2), messages(items)
    for at in range(len(data)):
        found = messages(read(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]))
        assert len(found) >= 4 and set(found) <= set(whole)
        count = max(count for count in range(0, 8, 2) if len(written(items[:count], 2)) <= at)
        assert messages(read(data[:at])) == whole[:count]


def test_reading_from_a_position_unpacks_only_one_chain_before_it():
    data = written(readings([([seq], "rest", seq) for seq in range(1100)], ["a"], [12]))
    for seq in (0, 127, 128, 1000, 5000):
        first = min(seq, 1099) // 128 * 128
        assert [records.position(item)[1] for item in read(data, (1, seq))] == list(range(first, 1100))
    assert records.position(read(bytes(1000) + data[1000:])[0])[1] == 7 * 128  # the context comes again


LIFE = """
with open("rows.json") as file:
    ROWS = json.load(file)

def live(board, seconds, online):
    board.wire.online = online
    for _ in range(seconds):
        board.row(*ROWS[board.journal.seq % len(ROWS)][:2])
    return board

def stored(board):
    from enose.link import boots, records, segment
    later = Board()
    items = (item for name in boots.stored(later.store) for item in segment.read(later.store, name))
    seqs = [records.position(item)[1] for item in items if item[0].boot == board.journal.boot]
    assert seqs == list(range(len(seqs)))
    return len(seqs)

lost = {}
for online, offline in [(0, n) for n in range(20, 32)] + [(135, n) for n in range(0, 24, 2)] + [(119, 0)]:
    board = live(live(Board(), online, True), offline, False)
    delivered = board.outbox.delivered[1] + 1 if online else 0
    count = stored(board)
    lost["undelivered"] = max(lost.get("undelivered", 0), board.journal.seq - max(count, delivered))
    lost["delivered"] = max(lost.get("delivered", 0), delivered - count)
board = live(Board(), 120, True)
before = sum(flash.erases)
erases = live(board, 1200, True) and sum(flash.erases) - before
before = sum(one.size for one in live(board, 10, False).outbox.segments)
size = sum(one.size for one in live(board, 720, False).outbox.segments) - before
with open("/flash/owners-file", "wb") as file:
    for _ in range(board.store.free_bytes() // 4096 - 8):
        file.write(ERASED)
board = Board()
while not board.outbox.dropped:
    assert not live(board, 10, False).store.fault
print(json.dumps([lost, erases, size / 720, config["outbox"]["max_bytes"], board.outbox.full]))
"""


def test_on_littlefs_a_power_cut_costs_little_and_an_online_node_seldom_erases(tmp_path):
    target = prepare("pico-w", "micropython", [], {"wifi.ssid": "barn", "mqtt.broker": "mqtt://127.0.0.1"})
    tree.write(tree.build(target), tmp_path / "tree")
    (tmp_path / "rows.json").write_text(json.dumps(take(simulated("pico-w"), 360)))
    lost, erases, row_bytes, max_bytes, is_thinning = littlefs.run(tmp_path, LIFE)
    assert 8 < lost["undelivered"] <= 10 and 0 < lost["delivered"] <= 120
    assert erases < 25 and row_bytes < 13 and max_bytes / row_bytes > 8 * 3600
    assert is_thinning  # although another file has taken most of the flash
